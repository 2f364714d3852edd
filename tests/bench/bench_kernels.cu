// Times stages on a gigabyte of pixels, as a share of a device-to-device copy and beside NPP's nearest function.
//
//   bench_kernels [--quick] [--channels 134] PHOTO [STAGE...]
//
// In a stage's text, 1/N stands for that part of each image's size, and + joins stages. --quick checks
// only one image of the batch.
#include "device_pictures.cuh"
#include "gpu/stages.h"
#include "npp_peers.h"
#include "support/random.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace {

constexpr double PIXEL_BYTES = 1.02e9;
constexpr size_t SOURCE_ROOM = 1200 << 20, TARGET_ROOM = 4 * SOURCE_ROOM, PEER_SCRATCH = 512 << 20;

const std::vector<std::string> USUAL_STAGES = {
    "gray",       "planar",          "invert",
    "gamma:2.2",  "flatten",         "recolor:0.4/0.7/0.2/0.3/0.7/0.2/0.3/0.5/0.1",
    "normalize",  "transpose",       "rotate:90",
    "rotate:180", "flip:horizontal", "flip:vertical",
    "blur:1",     "blur:3",          "blur:50",
    "blur:1000",  "histogram",       "stats",
    "gaussian:1", "sobel",           "erode:1",
    "median:1",   "resize:1/4",      "resize:1/16"};

struct Bench {
    ip_gpu_queue queue;
    ip_image photo;
    DeviceBuffer sources{SOURCE_ROOM}, peer_scratch{PEER_SCRATCH};
    double copy_rate;
    bool quick = false;
};

struct Figures {
    double seconds, share, peer_seconds;
};

std::vector<ip_shape> one_large_image(int channels) {
    int side = static_cast<int>(ip_round_up(static_cast<size_t>(std::sqrt(PIXEL_BYTES / channels)), 64));
    return {{side, side, channels, IP_U8, IP_INTERLEAVED}};
}

std::vector<ip_shape> mixed_odd_sizes(int channels) {
    test_random random = {1};
    int typical = static_cast<int>(std::sqrt(PIXEL_BYTES / channels / (0.8 * IP_MAX_BATCH)));
    auto side = [&] { return random_between(&random, typical / 3, typical * 5 / 3) | 1; };
    std::vector<ip_shape> shapes;
    for (double bytes = 0; bytes < PIXEL_BYTES && shapes.size() < IP_MAX_BATCH; bytes += ip_image_bytes(shapes.back()))
        shapes.push_back({side(), side(), channels, IP_U8, IP_INTERLEAVED});
    return shapes;
}

std::string with_size(std::string stage, ip_shape shape) {
    std::replace(stage.begin(), stage.end(), '+', ' ');
    const std::string word = "resize:1/";
    size_t at = stage.find(word), digits = 0;
    if (at != std::string::npos) {
        int parts = std::stoi(stage.substr(at + word.size()), &digits);
        stage.replace(at, word.size() + digits,
                      "resize:" + std::to_string(shape.width / parts) + "x" + std::to_string(shape.height / parts));
    }
    return stage;
}

double sample_bytes(ip_shape shape) {
    return static_cast<double>(ip_row_bytes(shape)) * ip_row_count(shape);
}

void check(const Bench &bench, const std::vector<ip_gpu_run> &runs) {
    static ip_arena arena;
    constexpr size_t CHECKED_IN_BATCH = 8;
    size_t count = !bench.quick ? ip_min_size(runs.size(), CHECKED_IN_BATCH) : runs.size() > 1 ? 1 : 0;
    for (size_t i = 0; i < count; i++) {
        const ip_gpu_run &run = runs[runs.size() - 1 - i * runs.size() / count];
        ip_arena_reset(&arena);
        ip_image source = download(run.source, &arena);
        ip_image target = run.target.pixels == run.source.pixels ? source : download(run.target, &arena);
        require_cpu_result(*run.plan, source, target, run.measurements);
    }
}

// Not a number where NPP has nothing like the stage, or refuses it.
double time_peer(Bench &bench, const std::string &stage, const std::vector<ip_gpu_run> &runs) {
    bool ran = npp_peer_name(stage.c_str(), runs[0].source.shape.channels) != nullptr;
    double seconds = device_seconds(&bench.queue, [&] {
        for (const ip_gpu_run &run : runs)
            ran = ran && npp_peer_run(stage.c_str(), &run.source, &run.target, bench.peer_scratch.bytes, PEER_SCRATCH,
                                      bench.queue.stream);
    });
    return ran ? seconds : NAN;
}

Figures measure(Bench &bench, const std::string &stage, const std::vector<ip_shape> &shapes, Content content) {
    std::vector<ip_plan> plans(shapes.size());
    std::vector<ip_gpu_run> runs(shapes.size());
    uint8_t *next = bench.sources.bytes;
    for (size_t i = 0; i < shapes.size(); next += ip_gpu_rounded(ip_image_bytes(shapes[i++]))) {
        plans[i] = plan_for(with_size(stage, shapes[i]), shapes[i]);
        runs[i].plan = &plans[i];
        runs[i].source = ip_image_at(next, shapes[i]);
        paint(runs[i].source, content, bench.photo, bench.queue.stream);
    }
    double seconds = stage_seconds(&bench.queue, runs), bytes = 0;
    for (const ip_gpu_run &run : runs)
        bytes += sample_bytes(run.source.shape) +
                 (run.target.pixels == run.source.pixels ? 0 : sample_bytes(run.target.shape));
    check(bench, runs);
    return {seconds, bytes / seconds / bench.copy_rate, time_peer(bench, stage, runs)};
}

void print_figures(Figures figures) {
    printf(" %6.3f ms | %3.0f%% |", 1e3 * figures.seconds, 100 * figures.share);
    if (std::isnan(figures.peer_seconds))
        printf("        |");
    else
        printf(" %5.2f× |", figures.peer_seconds / figures.seconds);
}

void print_rows(Bench &bench, const std::string &stage, int channels) {
    ip_shape large = one_large_image(channels)[0];
    ip_plan plan = plan_for(with_size(stage, large), large);
    if (plan.step_count == 0)
        return;
    std::vector<std::pair<Content, const char *>> contents = {{Content::PHOTO, ""}};
    if (plan.steps[0]->operation->kind == IP_KIND_MEASURE)
        contents.insert(contents.end(), {{Content::NOISE, ", noise"}, {Content::FLAT, ", flat"}});
    auto is = [&](const char *name) { return stage.rfind(name, 0) == 0; };
    if (ip_has_alpha(channels) && (is("blur") || is("gaussian") || is("resize")))
        contents = {{Content::OPAQUE_PHOTO, ", opaque"}, {Content::PHOTO, ", translucent"}};
    for (auto [content, remark] : contents) {
        const char *peer = npp_peer_name(stage.c_str(), channels);
        printf("| %-24s | %d |", ("`" + stage + "`" + remark).c_str(), channels);
        print_figures(measure(bench, stage, {large}, content));
        print_figures(measure(bench, stage, mixed_odd_sizes(channels), content));
        printf(" %s |\n", peer ? peer : "");
        fflush(stdout);
    }
}

double measure_copy_rate(Bench &bench) {
    DeviceBuffer target(SOURCE_ROOM);
    auto *stream = static_cast<cudaStream_t>(bench.queue.stream);
    auto copy = [&] {
        cudaMemcpyAsync(target.bytes, bench.sources.bytes, SOURCE_ROOM, cudaMemcpyDeviceToDevice, stream);
    };
    device_seconds(&bench.queue, copy); // brings the clocks up
    return 2.0 * SOURCE_ROOM / device_seconds(&bench.queue, copy);
}

} // namespace

int main(int argc, char **argv) {
    Bench bench;
    std::string channel_counts = "134";
    std::vector<std::string> words;
    for (int i = 1; i < argc; i++) {
        if (argv[i] == std::string("--quick"))
            bench.quick = true;
        else if (argv[i] == std::string("--channels") && i + 1 < argc)
            channel_counts = argv[++i];
        else
            words.emplace_back(argv[i]);
    }
    if (words.empty())
        give_up("usage: bench_kernels [--quick] [--channels 134] PHOTO [STAGE...]");
    ip_error error;
    require(ip_gpu_queue_open(&bench.queue, 0, &error), error);
    // Growing it later would free memory, which the driver then clears while a stage is being timed.
    require(ip_gpu_reserve_device(&bench.queue, TARGET_ROOM, &error), error);
    bench.photo = upload_photo(words[0]);
    words.erase(words.begin());
    bench.copy_rate = measure_copy_rate(bench);

    printf("A copy reads and writes %.0f GB/s.\n\n", bench.copy_rate / 1e9);
    printf("| Stage | Channels | One image | Of copy | Times NPP | Mixed batch | Of copy | Times NPP | NPP's function "
           "|\n");
    printf("| --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
    for (const std::string &stage : words.empty() ? USUAL_STAGES : words)
        for (char channels : channel_counts)
            print_rows(bench, stage, channels - '0');
}
