// Times pipelines without any codec: on one core and on all, on the GPU alone, and from host memory to host memory
// through one stream and through several. One thread feeds all streams, so their gain is overlap alone.
//
//   bench_streams PHOTO [PIPELINE...]
#include "core/clock.h"
#include "cpu/executor.h"
#include "device_pictures.cuh"
#include "gpu/stages.h"

#include <cstdio>
#include <thread>

namespace {

constexpr ip_shape SHAPE = {1920, 1080, 3, IP_U8, IP_INTERLEAVED};
constexpr int BATCH = 8, BATCHES = 24, IMAGES = BATCH * BATCHES, STREAMS = 4, RUNS = 3;
// Growing a queue later would free memory, which the driver then clears while a pipeline is being timed.
constexpr size_t QUEUE_BYTES = 256 << 20;

const std::vector<std::string> USUAL_PIPELINES = {"gray",      "blur:3", "histogram",
                                                  "transpose", "planar", "gray blur:3 transpose histogram"};

struct Bench {
    ip_gpu_queue queues[STREAMS];
    ip_gpu_region sources = {}, targets = {};
    DeviceBuffer resident{IMAGES * ip_image_bytes(SHAPE)};
};

ip_image image_in(uint8_t *memory, int index, ip_shape shape) {
    return ip_image_at(memory + index * ip_image_bytes(shape), shape);
}

double images_a_second(int images, const std::function<void()> &work) {
    std::vector<double> seconds;
    for (int run = 0; run < RUNS; run++) {
        double start = ip_now();
        work();
        seconds.push_back(ip_now() - start);
    }
    return images / median(seconds);
}

double cpu_rate(const Bench &bench, const ip_plan &plan, int threads) {
    ip_cpu_options options = {ip_isa_detect(), threads, nullptr};
    ip_arena arena = {};
    int images = threads == 1 ? IMAGES / 4 : IMAGES;
    double rate = images_a_second(images, [&] {
        for (int i = 0; i < images; i++) {
            ip_image source = image_in(bench.sources.base, i, SHAPE), target;
            ip_measurement measurements[IP_MAX_REPORTS];
            ip_error error;
            ip_arena_reset(&arena);
            require(ip_cpu_run(&plan, &source, &options, &arena, &target, measurements, &error), error);
        }
    });
    ip_arena_free(&arena);
    return rate;
}

void enqueue_batch(Bench &bench, ip_gpu_queue *queue, const ip_plan &plan, int first, bool transfers,
                   ip_gpu_run *runs) {
    size_t source_bytes = ip_image_bytes(SHAPE);
    ip_gpu_need need = {ip_gpu_rounded(BATCH * source_bytes), 0};
    for (int i = 0; i < BATCH; i++)
        ip_gpu_add_need(&need, ip_gpu_stages_need(&plan));
    ip_error error;
    require(ip_gpu_wait(queue, &error) && ip_gpu_reserve(queue, need, &error), error);

    uint8_t *sources = bench.resident.bytes + first * source_bytes;
    if (transfers) {
        sources = static_cast<uint8_t *>(ip_gpu_take(queue, BATCH * source_bytes));
        ip_gpu_copy_up(queue, sources, bench.sources.base + first * source_bytes, BATCH * source_bytes);
    }
    for (int i = 0; i < BATCH; i++)
        runs[i] = {&plan, image_in(sources, i, SHAPE), {}, {}};
    ip_gpu_run_stages(queue, runs, BATCH, nullptr);
    for (int i = 0; i < BATCH && transfers && runs[i].target.pixels != runs[i].source.pixels; i++)
        ip_gpu_copy_down(queue, image_in(bench.targets.base, first + i, plan.target).pixels, runs[i].target.pixels,
                         ip_image_bytes(plan.target));
}

double gpu_rate(Bench &bench, const ip_plan &plan, int streams, bool transfers) {
    ip_gpu_run runs[BATCH];
    double rate = images_a_second(IMAGES, [&] {
        for (int batch = 0; batch < BATCHES; batch++)
            enqueue_batch(bench, &bench.queues[batch % streams], plan, batch * BATCH, transfers, runs);
        ip_error error;
        for (ip_gpu_queue &queue : bench.queues)
            require(ip_gpu_wait(&queue, &error), error);
    });
    if (transfers) {
        const ip_gpu_run &last = runs[BATCH - 1];
        uint8_t *results = last.target.pixels == last.source.pixels ? bench.sources.base : bench.targets.base;
        require_cpu_result(plan, image_in(bench.sources.base, IMAGES - 1, SHAPE),
                           image_in(results, IMAGES - 1, plan.target), last.measurements);
    }
    return rate;
}

// What the bus carries with no kernel in between, in images a second. It bounds what streams can gain.
double bus_rate(Bench &bench, bool up, bool down) {
    size_t bytes = IMAGES / 2 * ip_image_bytes(SHAPE);
    return images_a_second(IMAGES / 2, [&] {
        ip_gpu_copy_up(&bench.queues[0], bench.resident.bytes, bench.sources.base, up ? bytes : 0);
        ip_gpu_copy_down(&bench.queues[1], bench.targets.base, bench.resident.bytes + bytes, down ? bytes : 0);
        ip_error error;
        require(ip_gpu_wait(&bench.queues[0], &error) && ip_gpu_wait(&bench.queues[1], &error), error);
    });
}

void print_row(Bench &bench, const std::string &pipeline) {
    ip_plan plan = plan_for(pipeline, SHAPE);
    if (IMAGES * ip_image_bytes(plan.target) > bench.targets.capacity)
        give_up(pipeline + " makes the image larger");
    double serial = cpu_rate(bench, plan, 1);
    double parallel = cpu_rate(bench, plan, static_cast<int>(std::thread::hardware_concurrency()));
    double resident = gpu_rate(bench, plan, STREAMS, false);
    double one = gpu_rate(bench, plan, 1, true), several = gpu_rate(bench, plan, STREAMS, true);
    printf("| `%s` | %.0f | %.0f | %.0f | %.0f | %.0f | %.2f× |\n", pipeline.c_str(), serial, parallel, resident, one,
           several, several / one);
    fflush(stdout);
}

} // namespace

int main(int argc, char **argv) {
    if (argc < 2)
        give_up("usage: bench_streams PHOTO [PIPELINE...]");
    Bench bench;
    ip_error error;
    size_t bytes = IMAGES * ip_image_bytes(SHAPE);
    for (ip_gpu_queue &queue : bench.queues)
        require(ip_gpu_queue_open(&queue, 0, &error) && ip_gpu_reserve_device(&queue, QUEUE_BYTES, &error), error);
    size_t with_other_padding = bytes + bytes / 16;
    require(ip_gpu_pin(&bench.sources, bytes, &error) && ip_gpu_pin(&bench.targets, with_other_padding, &error), error);
    ip_shape all = SHAPE;
    all.height *= IMAGES;
    paint(ip_image_at(bench.resident.bytes, all), Content::PHOTO, upload_photo(argv[1]), nullptr);
    require(cudaMemcpy(bench.sources.base, bench.resident.bytes, bytes, cudaMemcpyDeviceToHost));

    printf("RGB images of %d×%d a second. The bus alone carries %.0f up, %.0f down, or %.0f each way at once.\n\n",
           SHAPE.width, SHAPE.height, bus_rate(bench, true, false), bus_rate(bench, false, true),
           bus_rate(bench, true, true));
    printf("| Pipeline | Serial | OpenMP | CUDA, no transfers | One stream | %d streams | Gain |\n", STREAMS);
    printf("| --- | --- | --- | --- | --- | --- | --- |\n");
    for (const std::string &pipeline : argc > 2 ? std::vector<std::string>(argv + 2, argv + argc) : USUAL_PIPELINES)
        print_row(bench, pipeline);
}
