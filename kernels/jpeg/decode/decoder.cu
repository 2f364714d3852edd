// Sorts files into those of one scan and those of several, which take different steps up to the inverse DCT.
#include "jpeg/decode/picture.cuh"

#include <initializer_list>

namespace jpeg_decode {
namespace {

const void *accept_file(ip_bytes file, const ip_header *header, ip_arena *arena, ip_gpu_need *need) {
    if (header->format != IP_FORMAT_JPEG)
        return nullptr;
    ip_jpeg_frame frame;
    const Accepted *accepted = ip_jpeg_parse_frame(file, &frame) ? accept_one_scan(file, frame, arena, need)
                                                                 : accept_scans(file, &frame, arena, need);
    if (!accepted)
        return nullptr;
    ip_shape shape = {frame.width, frame.height, frame.component_count, IP_U8, IP_INTERLEAVED};
    return ip_same_shape(shape, header->shape) ? accepted : nullptr;
}

void enqueue_batch(ip_gpu_queue *queue, const ip_gpu_decoding *images, int count) {
    for (bool several : {false, true}) {
        ip_gpu_decoding alike[IP_MAX_BATCH];
        int found = 0;
        for (int i = 0; i < count; i++)
            if (static_cast<const Accepted *>(images[i].parsed)->has_several_scans == several)
                alike[found++] = images[i];
        if (found > 0)
            (several ? enqueue_scans : enqueue_one_scan)(queue, alike, found);
    }
}

double serial_seconds(const void *parsed) {
    return 1e-9 * static_cast<double>(static_cast<const Accepted *>(parsed)->nanoseconds);
}

} // namespace
} // namespace jpeg_decode

const ip_gpu_decoder ip_gpu_jpeg_decoder = {jpeg_decode::accept_file, jpeg_decode::enqueue_batch, true,
                                            jpeg_decode::serial_seconds};
