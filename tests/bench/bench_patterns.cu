// Times two ways to do the same work, for each communication pattern, and checks that they give the same result.
//
//   bench_patterns PHOTO
#include "device_pictures.cuh"
#include "pattern_kernels.cuh"
#include "support/fill_gpu.h"

#include <algorithm>
#include <cstdio>

namespace {

// Five times an H100's cache in gray. The kernels rely on its being a multiple of 16 * ROW_THREADS.
constexpr int SIDE = 16384;
constexpr ip_shape GRAY = {SIDE, SIDE, 1, IP_U8, IP_INTERLEAVED}, RGB = {SIDE, SIDE, 3, IP_U8, IP_INTERLEAVED};
constexpr size_t PIXELS = static_cast<size_t>(SIDE) * SIDE;

using Count = unsigned long long;

__global__ void count_differences(ip_image a, ip_image b, Count *differences) {
    auto [x, y] = own_place();
    if (ip_row(&a, y)[x] != ip_row(&b, y)[x])
        atomicAdd(differences, 1ULL);
}

struct Half {
    const char *name;
    double seconds;
};

void print_pair(const char *work, Half slow, Half fast, bool same_result) {
    if (!same_result)
        give_up(std::string(work) + ": '" + slow.name + "' and '" + fast.name + "' give different results");
    printf("| %s | %s | %.2f ms | %s | %.2f ms | %.1f× |\n", work, slow.name, 1e3 * slow.seconds, fast.name,
           1e3 * fast.seconds, slow.seconds / fast.seconds);
    fflush(stdout);
}

class Bench {
  public:
    explicit Bench(const char *photo_path) {
        ip_error error;
        require(ip_gpu_queue_open(&queue, 0, &error), error);
        photo = upload_photo(photo_path);
    }

    ip_image source(ip_shape shape, Content content = Content::PHOTO) {
        ip_image image = ip_image_at(sources.bytes, shape);
        paint(image, content, photo, queue.stream);
        return image;
    }

    // One of two, with nothing left in it from an earlier pair.
    ip_image target(ip_shape shape, int number = 0) {
        fill_on_gpu(&queue, targets[number].bytes, number, ip_image_bytes(shape));
        return ip_image_at(targets[number].bytes, shape);
    }

    template <typename T>
    T *zeroed(size_t count) {
        fill_on_gpu(&queue, sums.bytes, 0, count * sizeof(T));
        return reinterpret_cast<T *>(sums.bytes);
    }

    // What the last kernel left in zeroed<Count>().
    std::vector<uint64_t> counts(size_t count) {
        std::vector<uint64_t> values(count);
        ip_error error;
        ip_gpu_copy_down(&queue, values.data(), sums.bytes, count * sizeof(Count));
        require(ip_gpu_wait(&queue, &error), error);
        return values;
    }

    template <typename Kernel, typename... Arguments>
    void launch(Kernel kernel, int width, int height, Arguments... arguments) {
        dim3 blocks(ip_divide_up(width, ROW_THREADS), height);
        kernel<<<blocks, ROW_THREADS, 0, static_cast<cudaStream_t>(queue.stream)>>>(arguments...);
        require(cudaGetLastError());
    }

    double time(const std::function<void()> &enqueue) {
        return device_seconds(&queue, enqueue);
    }

    // The shipped kernels of a stage. Their result is in `shipped` until the next call.
    double time_stage(const std::string &stage, const ip_image &image) {
        ip_plan plan = plan_for(stage, image.shape);
        std::vector<ip_gpu_run> runs = {{&plan, image, {}, {}}};
        double seconds = stage_seconds(&queue, runs);
        shipped = runs[0];
        return seconds;
    }

    bool same(const ip_image &a, const ip_image &b) {
        launch(count_differences, ip_row_bytes(a.shape), ip_row_count(a.shape), a, b, zeroed<Count>(1));
        return ip_same_shape(a.shape, b.shape) && counts(1)[0] == 0;
    }

    ip_gpu_run shipped = {};

  private:
    ip_gpu_queue queue = {};
    ip_image photo;
    DeviceBuffer sources{3 * PIXELS}, sums{PIXELS * sizeof(uint32_t)};
    DeviceBuffer targets[2] = {DeviceBuffer(3 * PIXELS), DeviceBuffer(PIXELS)};
};

void map(Bench &bench) {
    ip_image source = bench.source(RGB), target = bench.target(GRAY);
    Half slow = {"a pixel a thread", bench.time([&] { bench.launch(gray_by_bytes, SIDE, SIDE, source, target); })};
    Half fast = {"16-byte accesses", bench.time_stage("gray", source)};
    print_pair("`gray`", slow, fast, bench.same(target, bench.shipped.target));
}

void transpose(Bench &bench) {
    ip_image source = bench.source(GRAY), target = bench.target(GRAY);
    Half slow = {"naive", bench.time([&] { bench.launch(transpose_without_tiles, SIDE, SIDE, source, target); })};
    Half fast = {"tiled", bench.time_stage("transpose", source)};
    print_pair("`transpose`", slow, fast, bench.same(target, bench.shipped.target));
}

void atomics(Bench &bench, const char *work, Content content) {
    ip_image source = bench.source(GRAY, content);
    auto count = [&] { bench.launch(count_in_global_memory, SIDE, SIDE, source, bench.zeroed<Count>(IP_LEVELS)); };
    Half slow = {"global atomics", bench.time(count)};
    std::vector<uint64_t> counts = bench.counts(IP_LEVELS);
    Half fast = {"shared atomics", bench.time_stage("histogram", source)};
    print_pair(work, slow, fast, std::equal(counts.begin(), counts.end(), bench.shipped.measurements[0].words));
}

template <int Radius>
void blur(Bench &bench) {
    std::string stage = "blur:" + std::to_string(Radius), work = "`" + stage + "`";
    ip_image source = bench.source(GRAY), scattered = bench.target(GRAY), gathered = bench.target(GRAY, 1);
    auto scatter = [&] {
        auto *sums = bench.zeroed<uint32_t>(PIXELS);
        bench.launch(scatter_into_boxes<Radius>, SIDE + 2 * Radius, SIDE + 2 * Radius, source, sums);
        bench.launch(divide_boxes<Radius>, SIDE, SIDE, sums, scattered);
    };
    auto gather = [&] { bench.launch(gather_without_tiles<Radius>, SIDE, SIDE, source, gathered); };
    Half scattering = {"scatter", bench.time(scatter)}, gathering = {"naive gather", bench.time(gather)};
    Half fast = {"tiled gather", bench.time_stage(stage, source)};
    print_pair(work.c_str(), scattering, fast, bench.same(scattered, bench.shipped.target));
    print_pair(work.c_str(), gathering, fast, bench.same(gathered, bench.shipped.target));
}

template <int Channels>
double time_channel_sum(Bench &bench, const ip_image &image) {
    return bench.time([&] {
        bench.launch(sum_first_channel<Channels>, SIDE / VECTOR, SIDE / SUMMED_ROWS, image, bench.zeroed<Count>(1));
    });
}

void layouts(Bench &bench) {
    ip_image source = bench.source(RGB), planes = bench.target({SIDE, SIDE, 3, IP_U8, IP_PLANAR});
    Half slow = {"strided bytes", bench.time([&] { bench.launch(planar_by_bytes, SIDE, 3 * SIDE, source, planes); })};
    Half fast = {"sorted in registers", bench.time_stage("planar", source)};
    print_pair("`planar`", slow, fast, bench.same(planes, bench.shipped.target));

    Half interleaved = {"AOS", time_channel_sum<3>(bench, source)};
    std::vector<uint64_t> sum = bench.counts(1);
    Half planar = {"SOA", time_channel_sum<1>(bench, planes)};
    print_pair("sum of red", interleaved, planar, sum == bench.counts(1));
}

void branches(Bench &bench) {
    ip_image source = bench.source(GRAY), first = bench.target(GRAY), second = bench.target(GRAY, 1);
    auto time = [&](auto kernel, ip_image target) {
        return bench.time([&] { bench.launch(kernel, SIDE / VECTOR, SIDE, source, target); });
    };
    Half slow = {"divergent", time(curve_by_row<WARP / 2>, first)},
         fast = {"uniform", time(curve_by_row<WARP>, second)};
    print_pair("two tone curves", slow, fast, bench.same(first, second));
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 2)
        give_up("usage: bench_patterns PHOTO");
    Bench bench(argv[1]);
    printf("| Work | Slow way | Time | Fast way | Time | Gain |\n| --- | --- | --- | --- | --- | --- |\n");
    map(bench);
    transpose(bench);
    atomics(bench, "`histogram`, photograph", Content::PHOTO);
    atomics(bench, "`histogram`, flat", Content::FLAT);
    blur<1>(bench);
    blur<3>(bench);
    layouts(bench);
    branches(bench);
}
