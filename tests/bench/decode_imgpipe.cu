#include "bench/decode_workers.cuh"

#include "gpu/codecs.h"
#include "support/fill_gpu.h"

#include <cstring>

namespace {

constexpr ip_decode_options OPTIONS = {UINT32_MAX, IP_FORMAT_JPEG, false, {}};

ip_header header_of(ip_bytes file, ip_arena *arena) {
    ip_header header;
    ip_error error;
    require(ip_read_header(file, &OPTIONS, arena, &header, &error), error);
    return header;
}

class ImgpipeDecoder : public Worker {
  public:
    ImgpipeDecoder(const ip_bytes *batch, size_t count, Task wanted) : files(batch), decodings(count), task(wanted) {
        require(ip_gpu_queue_open(&queue, 0, &error), error);
    }

    ~ImgpipeDecoder() override {
        ip_gpu_queue_close(&queue);
        ip_arena_free(&arena);
    }

    size_t run_batch() override {
        size_t count = decodings.size(), outcome_bytes = count * sizeof(ip_gpu_outcome);
        size_t file_bytes = files[count - 1].data + files[count - 1].size - files[0].data;
        ip_gpu_need need = parse_headers();
        need.device_bytes += ip_gpu_rounded(file_bytes) + ip_gpu_rounded(outcome_bytes);
        need.pinned_bytes += ip_gpu_rounded(outcome_bytes);
        require(ip_gpu_reserve(&queue, need, &error), error);
        auto *device_files = static_cast<uint8_t *>(ip_gpu_take(&queue, file_bytes));
        auto *device_outcomes = static_cast<ip_gpu_outcome *>(ip_gpu_take(&queue, outcome_bytes));
        auto *outcomes = static_cast<ip_gpu_outcome *>(ip_gpu_take_pinned(&queue, outcome_bytes));
        for (size_t i = 0; i < count; i++) {
            ip_gpu_decoding &decoding = decodings[i];
            decoding.device_file = device_files + (files[i].data - files[0].data);
            decoding.target.pixels = static_cast<uint8_t *>(ip_gpu_take(&queue, ip_image_bytes(decoding.target.shape)));
            decoding.outcome = device_outcomes + i;
        }
        if (task != Task::WITHOUT_UPLOAD || !warm)
            ip_gpu_copy_up(&queue, device_files, files[0].data, file_bytes);
        fill_on_gpu(&queue, device_outcomes, 0, outcome_bytes);
        if (task != Task::UPLOAD_ALONE || !warm)
            ip_gpu_jpeg_decoder.enqueue(&queue, decodings.data(), static_cast<int>(count));
        warm = true;
        ip_gpu_copy_down(&queue, outcomes, device_outcomes, outcome_bytes);
        require(ip_gpu_wait(&queue, &error), error);
        for (size_t i = 0; i < count; i++)
            if (outcomes[i].decoder_rejected)
                give_up("imgpipe rejected a file");
        return count;
    }

    void check() override {
        if (distance_from_cpu(files[decodings.size() - 1], decodings.back().target) != 0)
            give_up("imgpipe's pixels differ from libjpeg-turbo's");
    }

  private:
    ip_gpu_need parse_headers() {
        ip_arena_reset(&arena);
        ip_gpu_need total = {0, 0};
        for (size_t i = 0; i < decodings.size(); i++) {
            ip_header header = header_of(files[i], &arena);
            ip_gpu_need need;
            decodings[i].parsed = ip_gpu_jpeg_decoder.accepts(files[i], &header, &arena, &need);
            if (!decodings[i].parsed)
                give_up("a file is not of a kind that the GPU decodes");
            header.shape.channels = task == Task::TO_GRAY ? 1 : header.shape.channels;
            decodings[i].target = ip_image_at(nullptr, header.shape);
            total.device_bytes += need.device_bytes + ip_gpu_rounded(ip_image_bytes(header.shape));
            total.pinned_bytes += need.pinned_bytes;
        }
        return total;
    }

    const ip_bytes *files;
    std::vector<ip_gpu_decoding> decodings;
    Task task;
    bool warm = false;
    ip_gpu_queue queue = {};
    ip_arena arena = {};
    ip_error error = {};
};

} // namespace

JpegSet::JpegSet(const std::vector<std::vector<uint8_t>> &distinct, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += ip_gpu_rounded(distinct[i % distinct.size()].size());
    require(cudaMallocHost(reinterpret_cast<void **>(&memory), size));
    ip_arena arena = {};
    uint8_t *at = memory;
    for (size_t i = 0; i < count; i++) {
        const std::vector<uint8_t> &file = distinct[i % distinct.size()];
        memcpy(at, file.data(), file.size());
        files.push_back({at, file.size()});
        shapes.push_back(header_of(files.back(), &arena).shape);
        at += ip_gpu_rounded(file.size());
        mean_bytes += static_cast<double>(file.size()) / static_cast<double>(count);
        mean_pixels += 1.0 * shapes.back().width * shapes.back().height / static_cast<double>(count);
    }
    ip_arena_free(&arena);
}

JpegSet::~JpegSet() {
    cudaFreeHost(memory);
}

double distance_from_cpu(ip_bytes file, const ip_image &on_device) {
    ip_arena arena = {};
    ip_error error;
    ip_header header = header_of(file, &arena);
    ip_image expected, found = on_device;
    require(ip_image_allocate(&expected, header.shape, &arena, &error), error);
    require(ip_decode(file, &OPTIONS, &arena, &header, &expected, &error), error);
    std::vector<uint8_t> copy(found.stride * found.shape.height);
    found.pixels = copy.data();
    require(cudaMemcpy(found.pixels, on_device.pixels, copy.size(), cudaMemcpyDeviceToHost));
    size_t distance = 0, samples = ip_row_bytes(found.shape);
    bool to_gray = found.shape.channels != expected.shape.channels;
    for (int y = 0; y < found.shape.height; y++) {
        const uint8_t *row = ip_row(&expected, y);
        for (size_t i = 0; i < samples; i++) {
            int sample =
                to_gray ? (19595 * row[3 * i] + 38470 * row[3 * i + 1] + 7471 * row[3 * i + 2] + 32768) >> 16 : row[i];
            distance += abs(sample - ip_row(&found, y)[i]);
        }
    }
    ip_arena_free(&arena);
    return static_cast<double>(distance) / static_cast<double>(samples * found.shape.height);
}

std::unique_ptr<Worker> imgpipe_decoder(const JpegSet &set, size_t first, size_t count, Task task) {
    return std::make_unique<ImgpipeDecoder>(&set.files[first], count, task);
}
