#include "bench/decode_workers.cuh"

namespace {

// nvJPEG rounds and upsamples in its own way, so its pixels are only held to be near libjpeg-turbo's.
constexpr double LARGEST_MEAN_DISTANCE = 4;

class NvjpegDecoder : public Worker {
  public:
    NvjpegDecoder(nvjpegHandle_t handle, const JpegSet &set, size_t first, size_t count) : library(handle) {
        require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        size_t total = 0;
        for (size_t i = first; i < first + count; i++)
            total += stride_of(set.shapes[i]) * set.shapes[i].height;
        require(cudaMalloc(&memory, total));
        auto *at = static_cast<uint8_t *>(memory);
        for (size_t i = first; i < first + count; i++) {
            data.push_back(set.files[i].data);
            sizes.push_back(set.files[i].size);
            last = {at, stride_of(set.shapes[i]), set.shapes[i], 0};
            targets.push_back({{at}, {last.stride}});
            at += last.stride * last.shape.height;
        }
    }

    ~NvjpegDecoder() override {
        cudaFree(memory);
        cudaStreamDestroy(stream);
    }

    void check() override {
        if (distance_from_cpu({data.back(), sizes.back()}, last) > LARGEST_MEAN_DISTANCE)
            give_up("nvJPEG's pixels are far from libjpeg-turbo's");
    }

  protected:
    static size_t stride_of(ip_shape shape) {
        return ip_round_up(3 * static_cast<size_t>(shape.width), 256);
    }

    nvjpegHandle_t library;
    cudaStream_t stream = nullptr;
    void *memory = nullptr;
    std::vector<const uint8_t *> data;
    std::vector<size_t> sizes;
    std::vector<nvjpegImage_t> targets;
    ip_image last = {};
};

class BatchDecoder : public NvjpegDecoder {
  public:
    BatchDecoder(nvjpegHandle_t handle, const JpegSet &set, size_t first, size_t count)
        : NvjpegDecoder(handle, set, first, count) {
        require(nvjpegJpegStateCreate(library, &state));
        require(nvjpegDecodeBatchedInitialize(library, state, static_cast<int>(count), 1, NVJPEG_OUTPUT_RGBI));
    }

    ~BatchDecoder() override {
        nvjpegJpegStateDestroy(state);
    }

    size_t run_batch() override {
        require(nvjpegDecodeBatched(library, state, data.data(), sizes.data(), targets.data(), stream));
        require(cudaStreamSynchronize(stream));
        return data.size();
    }

  private:
    nvjpegJpegState_t state = nullptr;
};

// Two lanes take turns, so that one image's host phase overlaps the device phase of the one before.
class PhasedDecoder : public NvjpegDecoder {
  public:
    PhasedDecoder(nvjpegHandle_t handle, nvjpegBackend_t back_end, const JpegSet &set, size_t first, size_t count)
        : NvjpegDecoder(handle, set, first, count) {
        require(nvjpegDecoderCreate(library, back_end, &decoder));
        require(nvjpegDecodeParamsCreate(library, &parameters));
        require(nvjpegDecodeParamsSetOutputFormat(parameters, NVJPEG_OUTPUT_RGBI));
        for (Lane &lane : lanes) {
            require(nvjpegDecoderStateCreate(library, decoder, &lane.state));
            require(nvjpegBufferPinnedCreate(library, nullptr, &lane.pinned));
            require(nvjpegBufferDeviceCreate(library, nullptr, &lane.device));
            require(nvjpegStateAttachPinnedBuffer(lane.state, lane.pinned));
            require(nvjpegStateAttachDeviceBuffer(lane.state, lane.device));
            require(nvjpegJpegStreamCreate(library, &lane.parsed));
            require(cudaEventCreateWithFlags(&lane.done, cudaEventDisableTiming));
        }
    }

    ~PhasedDecoder() override {
        for (Lane &lane : lanes) {
            cudaEventDestroy(lane.done);
            nvjpegJpegStreamDestroy(lane.parsed);
            nvjpegJpegStateDestroy(lane.state);
            nvjpegBufferDeviceDestroy(lane.device);
            nvjpegBufferPinnedDestroy(lane.pinned);
        }
        nvjpegDecodeParamsDestroy(parameters);
        nvjpegDecoderDestroy(decoder);
    }

    size_t run_batch() override {
        for (size_t i = 0; i < data.size(); i++) {
            Lane &lane = lanes[i % 2];
            require(cudaEventSynchronize(lane.done));
            require(nvjpegJpegStreamParse(library, data[i], sizes[i], 0, 0, lane.parsed));
            require(nvjpegDecodeJpegHost(library, decoder, lane.state, parameters, lane.parsed));
            require(nvjpegDecodeJpegTransferToDevice(library, decoder, lane.state, lane.parsed, stream));
            require(nvjpegDecodeJpegDevice(library, decoder, lane.state, &targets[i], stream));
            require(cudaEventRecord(lane.done, stream));
        }
        require(cudaStreamSynchronize(stream));
        return data.size();
    }

  private:
    struct Lane {
        nvjpegJpegState_t state;
        nvjpegBufferPinned_t pinned;
        nvjpegBufferDevice_t device;
        nvjpegJpegStream_t parsed;
        cudaEvent_t done;
    };

    nvjpegJpegDecoder_t decoder = nullptr;
    nvjpegDecodeParams_t parameters = nullptr;
    Lane lanes[2] = {};
};

} // namespace

std::unique_ptr<Worker> nvjpeg_batch_decoder(nvjpegHandle_t library, const JpegSet &set, size_t first, size_t count) {
    return std::make_unique<BatchDecoder>(library, set, first, count);
}

std::unique_ptr<Worker> nvjpeg_phased_decoder(nvjpegHandle_t library, nvjpegBackend_t back_end, const JpegSet &set,
                                              size_t first, size_t count) {
    return std::make_unique<PhasedDecoder>(library, back_end, set, first, count);
}
