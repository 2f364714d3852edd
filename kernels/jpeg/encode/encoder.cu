// The host side of the JPEG encoder: which images it takes, their memory, and the order of the steps.
#include "codec/jpeg/choose_coding.h"
#include "codec/jpeg/head.h"
#include "codec/jpeg/segments.h"
#include "jpeg/encode/steps.cuh"

namespace jpeg_encode {
namespace {

// Black and white noise, the dearest content short of patterns made for the purpose, takes 122 at quality 100.
constexpr size_t ROOM_PER_BLOCK = 136;

// With tables of its own, a body starts with them, and `frame` moves them to the head.
size_t scan_start(int channels, const ip_encode_options *options) {
    return !options->optimize ? 0 : sizeof(ip_jpeg_fitted_codes) / (channels == 1 ? 2 : 1);
}

Picture measure(ip_shape shape, Sampling sampling) {
    Picture picture = {};
    picture.width = shape.width;
    picture.height = shape.height;
    picture.mcus_across = static_cast<uint32_t>(ip_divide_up(shape.width, 8 * sampling.across));
    picture.mcus = picture.mcus_across * static_cast<uint32_t>(ip_divide_up(shape.height, 8 * sampling.down));
    picture.tiles = static_cast<uint32_t>(ip_divide_up(picture.mcus, sampling.tile_mcus()));
    return picture;
}

struct OwnCodes {
    SymbolCounts counts;
    CodeTables codes;
};

size_t scratch_bytes(const Picture &picture) {
    return ip_gpu_rounded(picture.tiles * (sizeof(TileData) + sizeof(TileSpan)));
}

bool accepts(ip_shape shape, const ip_encode_options *options, size_t *room, ip_gpu_need *need) {
    if (options->progressive || shape.sample != IP_U8 || ip_has_alpha(shape.channels) ||
        ip_max(shape.width, shape.height) > IP_JPEG_MAX_SIDE)
        return false;
    ip_jpeg_coding coding;
    ip_jpeg_choose_coding(shape.channels, options, &coding);
    if (!ip_jpeg_coding_is_common(&coding))
        return false;
    Sampling sampling = {coding.across, coding.down, shape.channels - 1};
    Picture picture = measure(shape, sampling);
    *room = ip_gpu_rounded(scan_start(shape.channels, options) + ROOM_PER_BLOCK * picture.mcus * sampling.mcu_blocks());
    size_t record = ip_gpu_rounded(sizeof(CodeTables) + sizeof(Picture));
    *need = {scratch_bytes(picture) + record + (options->optimize ? ip_gpu_rounded(sizeof(OwnCodes)) : 0), record};
    return true;
}

bool describe(ip_gpu_queue *queue, const ip_gpu_encoding &image, Sampling sampling, Picture &picture) {
    picture = measure(image.source.shape, sampling);
    picture.data = static_cast<TileData *>(ip_gpu_take(queue, scratch_bytes(picture)));
    if (!picture.data)
        return false;
    picture.spans = reinterpret_cast<TileSpan *>(picture.data + picture.tiles);
    picture.pixels = image.source.pixels;
    picture.stride = image.source.stride;
    picture.body = image.body;
    picture.room = image.room;
    picture.outcome = image.outcome;
    return true;
}

bool take_own_codes(ip_gpu_queue *queue, Picture *pictures, int count, size_t start) {
    auto *own = static_cast<OwnCodes *>(ip_gpu_take(queue, count * sizeof(OwnCodes)));
    if (!own)
        return false;
    ip_gpu_clear(queue, own, count * sizeof(OwnCodes));
    for (int i = 0; i < count; i++) {
        pictures[i].counts = &own[i].counts;
        pictures[i].codes = &own[i].codes;
        pictures[i].scan_start = start;
    }
    return true;
}

void enqueue_with_channels(ip_gpu_queue *queue, const ip_encode_options *options, const ip_gpu_encoding *images,
                           int count, int channels) {
    const ip_gpu_encoding *chosen[IP_MAX_BATCH];
    int chosen_count = 0;
    for (int i = 0; i < count; i++)
        if (images[i].source.shape.channels == channels)
            chosen[chosen_count++] = &images[i];
    if (chosen_count == 0)
        return;

    size_t size = sizeof(CodeTables) + chosen_count * sizeof(Picture);
    auto *codes = static_cast<CodeTables *>(ip_gpu_take_pinned(queue, size));
    auto *device_codes = static_cast<CodeTables *>(ip_gpu_take(queue, size));
    if (!codes || !device_codes)
        return;
    *codes = standard_code_tables();
    auto *pictures = reinterpret_cast<Picture *>(codes + 1);
    ip_jpeg_coding coding;
    ip_jpeg_choose_coding(channels, options, &coding);
    Sampling sampling = {coding.across, coding.down, channels - 1};
    for (int i = 0; i < chosen_count; i++) {
        if (!describe(queue, *chosen[i], sampling, pictures[i]))
            return;
        pictures[i].codes = device_codes;
    }
    if (options->optimize && !take_own_codes(queue, pictures, chosen_count, scan_start(channels, options)))
        return;
    ip_gpu_send(queue, device_codes, codes, size);

    Batch batch = {reinterpret_cast<Picture *>(device_codes + 1),
                   map_tiles(chosen_count, [&](int i) { return pictures[i].tiles; }), sampling, queue->stream};
    transform(batch, coding);
    if (options->optimize) {
        count_symbols(batch);
        fit_codes(batch);
    }
    pack(batch);
    place_bits(batch);
    count_bytes(batch);
    place_bytes(batch);
    stuff(batch);
}

void enqueue_images(ip_gpu_queue *queue, const ip_encode_options *options, const ip_gpu_encoding *images, int count) {
    enqueue_with_channels(queue, options, images, count, 1);
    enqueue_with_channels(queue, options, images, count, 3);
}

bool frame(ip_shape shape, const ip_metadata *metadata, const ip_encode_options *options, ip_arena *arena,
           ip_encoded *file, ip_error *error) {
    static const uint8_t END_OF_IMAGE[] = {0xFF, 0xD9};
    file->tail = {END_OF_IMAGE, sizeof END_OF_IMAGE};
    const auto *fitted = options->optimize ? reinterpret_cast<const ip_jpeg_fitted_codes *>(file->body.data) : nullptr;
    file->body = ip_bytes_from(file->body, scan_start(shape.channels, options));
    ip_jpeg_coding coding;
    ip_jpeg_choose_coding(shape.channels, options, &coding);
    return ip_jpeg_write_head(shape, metadata, &coding, fitted, arena, &file->head, error);
}

} // namespace
} // namespace jpeg_encode

const ip_gpu_encoder ip_gpu_jpeg_encoder = {jpeg_encode::accepts, jpeg_encode::enqueue_images, jpeg_encode::frame};
