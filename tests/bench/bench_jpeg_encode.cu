// Times JPEG encoding at quality 90 and 4:2:0, from pixels on the device to bytes on the host, for imgpipe and nvJPEG.
//
//     bench_jpeg_encode [--seconds S] FOLDER...
//
// Each encoder runs with several thread counts, and its best one counts. imgpipe also runs with --optimize and with
// --tune perceptual.
#include "bench/codec_bench.cuh"
#include "codec/jpeg/fitted_codes.h"
#include "gpu/gather.h"
#include "support/fill_gpu.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace {

constexpr size_t DISTINCT_FILES = 32;
constexpr double BATCH_PIXELS = 48e6;
constexpr ip_metadata NO_METADATA = {};
constexpr int QUALITY = 90;

enum Mode { DEFAULT, OPTIMIZED, PERCEPTUAL, MODES };
const char *const MODE_NAMES[MODES] = {"imgpipe", "imgpipe --optimize", "imgpipe --tune perceptual"};

// On the CPU the default comes from libjpeg-turbo, and the others from imgpipe's faster encoder.
ip_encode_options options_of(int mode) {
    ip_encode_options options = {};
    options.format = IP_FORMAT_JPEG;
    options.quality = QUALITY;
    options.isa = mode == DEFAULT ? IP_ISA_BASELINE : ip_isa_detect();
    options.optimize = mode != DEFAULT;
    options.perceptual = mode == PERCEPTUAL;
    return options;
}

std::vector<uint8_t> joined(const ip_encoded &file) {
    std::vector<uint8_t> bytes;
    for (ip_bytes part : {file.head, file.body, file.tail})
        bytes.insert(bytes.end(), part.data, part.data + part.size);
    return bytes;
}

struct Source {
    ip_image on_device;
    std::vector<uint8_t> expected[MODES]; // the CPU's files
};

Source upload(const std::vector<uint8_t> &bytes) {
    ip_bytes file = {bytes.data(), bytes.size()};
    ip_decode_options options = {UINT32_MAX, IP_FORMAT_JPEG, false, ip_isa_detect(), false};
    ip_arena arena = {};
    ip_header header;
    ip_image image;
    ip_error error;
    require(ip_read_header(file, &options, &arena, &header, &error) &&
                ip_image_allocate(&image, header.shape, &arena, &error) &&
                ip_decode(file, &options, &arena, &header, &image, &error),
            error);
    if (image.shape.channels != 3)
        give_up("the pictures must be in colour");
    Source source = {image, {}};
    for (int mode = 0; mode < MODES; mode++) {
        ip_encode_options encoding = options_of(mode);
        ip_encoded encoded = {};
        require(ip_encode(&image, &NO_METADATA, &encoding, &arena, &encoded, &error), error);
        source.expected[mode] = joined(encoded);
    }
    size_t size = ip_image_bytes(image.shape);
    require(cudaMalloc(&source.on_device.pixels, size + IP_READ_SLACK));
    require(cudaMemcpy(source.on_device.pixels, image.pixels, size, cudaMemcpyHostToDevice));
    ip_arena_free(&arena);
    return source;
}

using Batch = std::vector<const Source *>;

class ImgpipeEncoder : public Worker {
  public:
    ImgpipeEncoder(const Batch &batch, int chosen)
        : mode(chosen), options(options_of(chosen)), sources(batch), jobs(batch.size()), files(batch.size()) {
        for (const Source *source : sources)
            expected_bytes += ip_gpu_rounded(largest_body(*source));
        require(ip_gpu_queue_open(&queue, 0, &error), error);
    }

    ~ImgpipeEncoder() override {
        ip_gpu_queue_close(&queue);
        ip_arena_free(&arena);
    }

    size_t run_batch() override {
        size_t outcome_bytes = jobs.size() * sizeof(ip_gpu_outcome);
        reserve(ip_gpu_rounded(outcome_bytes));
        auto *device_outcomes = static_cast<ip_gpu_outcome *>(ip_gpu_take(&queue, outcome_bytes));
        auto *outcomes = static_cast<ip_gpu_outcome *>(ip_gpu_take_pinned(&queue, outcome_bytes));
        for (size_t i = 0; i < jobs.size(); i++) {
            jobs[i].body = static_cast<uint8_t *>(ip_gpu_take(&queue, jobs[i].room));
            jobs[i].outcome = device_outcomes + i;
        }
        fill_on_gpu(&queue, device_outcomes, 0, outcome_bytes);
        ip_gpu_jpeg_encoder.enqueue(&queue, &options, jobs.data(), static_cast<int>(jobs.size()));
        ip_gpu_fetch(&queue, outcomes, device_outcomes, outcome_bytes);
        gather(device_outcomes);
        require(ip_gpu_wait(&queue, &error), error);
        fetch_files(outcomes);
        return jobs.size();
    }

    void check() override {
        for (size_t i = 0; i < files.size(); i++)
            if (joined(files[i]) != sources[i]->expected[mode])
                give_up("the GPU's file differs from the CPU's");
    }

  private:
    size_t largest_body(const Source &source) const {
        return source.expected[mode].size() + sizeof(ip_jpeg_fitted_codes);
    }

    void reserve(size_t outcome_bytes) {
        ip_gpu_need total = {outcome_bytes, outcome_bytes + expected_bytes};
        for (size_t i = 0; i < jobs.size(); i++) {
            ip_gpu_need need;
            jobs[i].source = sources[i]->on_device;
            if (!ip_gpu_jpeg_encoder.accepts(jobs[i].source.shape, &options, &jobs[i].room, &need))
                give_up("a picture is too large for JPEG");
            total.device_bytes += need.device_bytes + jobs[i].room;
            total.pinned_bytes += need.pinned_bytes;
        }
        require(ip_gpu_reserve(&queue, total, &error), error);
    }

    // As in the executor, a kernel brings small bodies down, and large ones are copied afterwards.
    void gather(const ip_gpu_outcome *device_outcomes) {
        ip_gpu_pieces pieces = {};
        for (const ip_gpu_encoding &job : jobs) {
            pieces.starts[pieces.count] = job.body;
            pieces.sizes[pieces.count++] = IP_SIZE_OF_BODY;
        }
        ip_gpu_gather(&queue, &pieces, device_outcomes, &queue.pinned_memory);
    }

    void fetch_files(const ip_gpu_outcome *outcomes) {
        const ip_gpu_region &pinned = queue.pinned_memory;
        size_t total = 0;
        for (size_t i = 0; i < jobs.size(); i++) {
            size_t size = outcomes[i].body_size;
            if (outcomes[i].encoder_rejected || size > largest_body(*sources[i]))
                give_up("imgpipe rejected a picture, or wrote too much");
            files[i].body = {pinned.base + pinned.used + total, size};
            total += ip_round_up(size, IP_PIECE_ALIGNMENT);
        }
        if (!ip_gpu_are_gathered(static_cast<int>(jobs.size()), total, pinned.capacity - pinned.used)) {
            for (size_t i = 0; i < jobs.size(); i++)
                ip_gpu_copy_down(&queue, const_cast<uint8_t *>(files[i].body.data), jobs[i].body, files[i].body.size);
            require(ip_gpu_wait(&queue, &error), error);
        }
        ip_arena_reset(&arena);
        for (size_t i = 0; i < jobs.size(); i++)
            require(ip_gpu_jpeg_encoder.frame(jobs[i].source.shape, &NO_METADATA, &options, &arena, &files[i], &error),
                    error);
    }

    int mode;
    ip_encode_options options;
    size_t expected_bytes = 0;
    Batch sources;
    std::vector<ip_gpu_encoding> jobs;
    std::vector<ip_encoded> files;
    ip_gpu_queue queue = {};
    ip_arena arena = {};
    ip_error error = {};
};

// nvJPEG takes one picture a call, so a thread keeps several in flight, each with its own stream.
class NvjpegEncoder : public Worker {
  public:
    NvjpegEncoder(nvjpegHandle_t handle, const Batch &batch) : library(handle), sources(batch) {
        for (const Source *source : sources)
            room = std::max(room, 2 * source->expected[DEFAULT].size());
        for (Lane &lane : lanes) {
            require(cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking));
            require(cudaMallocHost(&lane.file, room));
            require(nvjpegEncoderStateCreate(library, &lane.state, lane.stream));
            require(nvjpegEncoderParamsCreate(library, &lane.settings, lane.stream));
            require(nvjpegEncoderParamsSetQuality(lane.settings, QUALITY, lane.stream));
            require(nvjpegEncoderParamsSetOptimizedHuffman(lane.settings, 0, lane.stream));
            require(nvjpegEncoderParamsSetSamplingFactors(lane.settings, NVJPEG_CSS_420, lane.stream));
        }
    }

    ~NvjpegEncoder() override {
        for (Lane &lane : lanes) {
            nvjpegEncoderParamsDestroy(lane.settings);
            nvjpegEncoderStateDestroy(lane.state);
            cudaFreeHost(lane.file);
            cudaStreamDestroy(lane.stream);
        }
    }

    size_t run_batch() override {
        for (size_t i = 0; i < sources.size() + LANES; i++) {
            if (i >= LANES)
                finish(lanes[i % LANES]);
            if (i < sources.size())
                start(lanes[i % LANES], sources[i]);
        }
        for (Lane &lane : lanes)
            require(cudaStreamSynchronize(lane.stream));
        return sources.size();
    }

    // Its bytes are its own, so only their number and their end can be held against libjpeg-turbo's.
    void check() override {
        const Lane &lane = lanes[0];
        double ratio = static_cast<double>(lane.size) / static_cast<double>(lane.source->expected[DEFAULT].size());
        if (ratio < 0.9 || ratio > 1.1 || memcmp(lane.file + lane.size - 2, "\xFF\xD9", 2) != 0)
            give_up("nvJPEG's file is not like libjpeg-turbo's");
    }

  private:
    static constexpr size_t LANES = 2;

    struct Lane {
        cudaStream_t stream;
        nvjpegEncoderState_t state;
        nvjpegEncoderParams_t settings;
        const Source *source;
        uint8_t *file;
        size_t size;
    };

    void start(Lane &lane, const Source *source) {
        const ip_image &image = source->on_device;
        nvjpegImage_t pixels = {{image.pixels}, {image.stride}};
        lane.source = source;
        require(nvjpegEncodeImage(library, lane.state, lane.settings, &pixels, NVJPEG_INPUT_RGBI, image.shape.width,
                                  image.shape.height, lane.stream));
    }

    void finish(Lane &lane) {
        lane.size = room;
        require(cudaStreamSynchronize(lane.stream));
        require(nvjpegEncodeRetrieveBitstream(library, lane.state, lane.file, &lane.size, lane.stream));
    }

    nvjpegHandle_t library;
    Batch sources;
    size_t room = 0;
    Lane lanes[LANES] = {};
};

struct Folder {
    std::vector<Source> sources;
    double mean_pixels = 0, mean_bytes[MODES] = {};
};

double best_rate(const char *name, int mode, const Folder &folder, size_t batch_size, double seconds,
                 const std::function<std::unique_ptr<Worker>(const Batch &)> &make_worker) {
    double best = 0;
    for (int threads : {1, 4, 16}) {
        double rate = measure_rate(threads, seconds, [&](int thread) {
            Batch batch;
            for (size_t i = 0; i < batch_size; i++)
                batch.push_back(&folder.sources[(thread * batch_size + i) % folder.sources.size()]);
            return make_worker(batch);
        });
        printf("| %s | %d | %.0f | %.1f | %.1f |\n", name, threads, rate, rate * folder.mean_pixels / 1e9,
               rate * folder.mean_bytes[mode] / 1e9);
        fflush(stdout);
        best = std::max(best, rate);
    }
    return best;
}

void time_folder(const char *path, nvjpegHandle_t library, double seconds) {
    std::vector<std::vector<uint8_t>> files = read_folder(path, DISTINCT_FILES);
    Folder folder;
    // Small pictures are repeated, each in its own memory, so that the cache does not serve them.
    while (folder.sources.size() < files.size() || folder.mean_pixels < BATCH_PIXELS) {
        const Source &source = folder.sources.emplace_back(upload(files[folder.sources.size() % files.size()]));
        ip_shape shape = source.on_device.shape;
        folder.mean_pixels += 1.0 * shape.width * shape.height;
        for (int mode = 0; mode < MODES; mode++)
            folder.mean_bytes[mode] += static_cast<double>(source.expected[mode].size());
    }
    folder.mean_pixels /= static_cast<double>(folder.sources.size());
    for (double &bytes : folder.mean_bytes)
        bytes /= static_cast<double>(folder.sources.size());
    size_t batch = std::clamp<size_t>(static_cast<size_t>(BATCH_PIXELS / folder.mean_pixels), 1, IP_MAX_BATCH);

    printf("\n%s: %.2f megapixels a file, %zu a batch\n\n", path, folder.mean_pixels / 1e6, batch);
    printf("| Encoder | Threads | Files/s | Gpixels/s | GB/s of JPEG |\n| --- | --- | --- | --- | --- |\n");
    double ours[MODES];
    for (int mode = 0; mode < MODES; mode++)
        ours[mode] = best_rate(MODE_NAMES[mode], mode, folder, batch, seconds,
                               [&](const Batch &sources) { return std::make_unique<ImgpipeEncoder>(sources, mode); });
    double theirs = best_rate("nvJPEG", DEFAULT, folder, batch, seconds,
                              [&](const Batch &sources) { return std::make_unique<NvjpegEncoder>(library, sources); });
    printf("\nimgpipe is %.2f times as fast as nvJPEG.\n", ours[DEFAULT] / theirs);
    printf("--optimize has %.0f%% of its rate, and --tune perceptual %.0f%%.\n", 100 * ours[OPTIMIZED] / ours[DEFAULT],
           100 * ours[PERCEPTUAL] / ours[DEFAULT]);
    for (Source &source : folder.sources)
        cudaFree(source.on_device.pixels);
}

} // namespace

int main(int argc, char **argv) {
    bool has_seconds = argc > 2 && strcmp(argv[1], "--seconds") == 0;
    int first = has_seconds ? 3 : 1;
    if (first >= argc || argv[first][0] == '-')
        give_up("usage: bench_jpeg_encode [--seconds S] FOLDER...");
    nvjpegHandle_t library;
    require(nvjpegCreateSimple(&library));
    for (int i = first; i < argc; i++)
        time_folder(argv[i], library, has_seconds ? strtod(argv[2], nullptr) : 0.2);
    nvjpegDestroy(library);
    return 0;
}
