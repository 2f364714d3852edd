// Times JPEG decoding from bytes on the host to pixels on the device, for imgpipe and each back end of nvJPEG.
//
//     bench_jpeg_decode [--seconds S] [--only TEXT] [--threads N] [--batch FILES] FOLDER...
//
// Each decoder runs with several thread counts, and its best one counts. --only keeps those whose name holds the text.
#include "bench/decode_workers.cuh"

#include <algorithm>
#include <cstdio>

namespace {

constexpr size_t LARGEST_BATCH = 256, DISTINCT_FILES = 256;
constexpr double PIXELS_IN_FLIGHT = 4e9; // keeps nvJPEG's buffers within the device's memory

enum class Interface { IMGPIPE, BATCHED, PHASED };

struct Contestant {
    const char *name;
    Interface interface;
    nvjpegBackend_t back_end;
    std::vector<int> threads;
    double batch_bytes;
    size_t fewest_files; // nvJPEG's batches use the GPU for Huffman decoding only above 100 files
    Task task = Task::TO_RGB;
};

struct Settings {
    double seconds = 0.2;
    std::string only;
    int threads = 0;
    size_t batch = 0;
};

std::vector<Contestant> contestants() {
    return {
        {"imgpipe RGB", Interface::IMGPIPE, NVJPEG_BACKEND_DEFAULT, {1, 4, 16}, 12e6, 1},
        {"imgpipe gray", Interface::IMGPIPE, NVJPEG_BACKEND_DEFAULT, {16}, 12e6, 1, Task::TO_GRAY},
        {"imgpipe without the upload", Interface::IMGPIPE, NVJPEG_BACKEND_DEFAULT, {16}, 12e6, 1, Task::WITHOUT_UPLOAD},
        {"imgpipe's upload alone", Interface::IMGPIPE, NVJPEG_BACKEND_DEFAULT, {16}, 12e6, 1, Task::UPLOAD_ALONE},
        {"nvJPEG hardware", Interface::BATCHED, NVJPEG_BACKEND_HARDWARE, {1, 4, 16}, 12e6, 28},
        {"nvJPEG GPU Huffman, batched", Interface::BATCHED, NVJPEG_BACKEND_GPU_HYBRID, {1, 4, 16}, 12e6, 104},
        {"nvJPEG GPU Huffman, phased", Interface::PHASED, NVJPEG_BACKEND_GPU_HYBRID, {4, 16}, 4e6, 4},
        {"nvJPEG CPU Huffman, phased", Interface::PHASED, NVJPEG_BACKEND_HYBRID, {16}, 1e6, 2},
    };
}

bool is_nvjpeg(const Contestant &contestant) {
    return contestant.interface == Interface::BATCHED || contestant.interface == Interface::PHASED;
}

double time_setting(const Contestant &contestant, nvjpegHandle_t library, const JpegSet &set, int threads, size_t batch,
                    double seconds) {
    return measure_rate(threads, seconds, [&](int thread) {
        size_t first = thread * batch % (set.files.size() - batch + 1);
        if (contestant.interface == Interface::BATCHED)
            return nvjpeg_batch_decoder(library, set, first, batch);
        if (contestant.interface == Interface::PHASED)
            return nvjpeg_phased_decoder(library, contestant.back_end, set, first, batch);
        return imgpipe_decoder(set, first, batch, contestant.task);
    });
}

double best_rate(const Contestant &contestant, const JpegSet &set, const Settings &settings) {
    nvjpegHandle_t library = nullptr;
    if (is_nvjpeg(contestant)) {
        nvjpegStatus_t status = nvjpegCreateEx(contestant.back_end, nullptr, nullptr, 0, &library);
        if (status != NVJPEG_STATUS_SUCCESS) {
            printf("| %s | not available: status %d | | | | |\n", contestant.name, status);
            return 0;
        }
    }
    size_t usual = std::max(static_cast<size_t>(contestant.batch_bytes / set.mean_bytes), contestant.fewest_files);
    size_t batch = std::min(settings.batch ? settings.batch : usual, set.files.size());
    int most_threads = static_cast<int>(PIXELS_IN_FLIGHT / set.mean_pixels / static_cast<double>(batch));
    double best = 0;
    for (int wanted : settings.threads ? std::vector<int>{settings.threads} : contestant.threads) {
        int threads = std::clamp(most_threads, 1, wanted);
        double rate = time_setting(contestant, library, set, threads, batch, settings.seconds);
        printf("| %s | %d | %zu | %.0f | %.1f | %.1f |\n", contestant.name, threads, batch, rate,
               rate * set.mean_pixels / 1e9, rate * set.mean_bytes / 1e9);
        fflush(stdout);
        best = std::max(best, rate);
        if (threads < wanted)
            break;
    }
    if (library)
        nvjpegDestroy(library);
    return best;
}

void time_folder(const std::string &folder, const Settings &settings) {
    std::vector<std::vector<uint8_t>> files = read_folder(folder, DISTINCT_FILES);
    JpegSet set(files, files[0].size() > 1000000 ? LARGEST_BATCH / 2 : LARGEST_BATCH);
    printf("\n%s: %.2f megapixels and %.0f kB a file\n\n", folder.c_str(), set.mean_pixels / 1e6, set.mean_bytes / 1e3);
    printf(
        "| Decoder | Threads | Batch | Files/s | Gpixels/s | GB/s of JPEG |\n| --- | --- | --- | --- | --- | --- |\n");
    double ours = 0, theirs = 0;
    for (const Contestant &contestant : contestants()) {
        if (std::string(contestant.name).find(settings.only) == std::string::npos)
            continue;
        double rate = best_rate(contestant, set, settings);
        ours = !is_nvjpeg(contestant) && contestant.task == Task::TO_RGB ? rate : ours;
        theirs = is_nvjpeg(contestant) ? std::max(theirs, rate) : theirs;
    }
    if (ours > 0 && theirs > 0)
        printf("\nimgpipe is %.2f times as fast as nvJPEG's best.\n", ours / theirs);
}

} // namespace

int main(int argc, char **argv) {
    Settings settings;
    int next = 1;
    for (; next + 1 < argc && argv[next][0] == '-'; next += 2) {
        std::string option = argv[next];
        if (option == "--seconds")
            settings.seconds = strtod(argv[next + 1], nullptr);
        else if (option == "--only")
            settings.only = argv[next + 1];
        else if (option == "--threads")
            settings.threads = static_cast<int>(strtol(argv[next + 1], nullptr, 10));
        else if (option == "--batch")
            settings.batch = strtoul(argv[next + 1], nullptr, 10);
        else
            break;
    }
    if (next == argc || argv[next][0] == '-')
        give_up("usage: bench_jpeg_decode [--seconds S] [--only TEXT] [--threads N] [--batch FILES] FOLDER...");
    for (; next < argc; next++)
        time_folder(argv[next], settings);
    return 0;
}
