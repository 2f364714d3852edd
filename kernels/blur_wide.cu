// Boxes of any size, at a cost that hardly depends on it. A block walks down a band of rows. Its threads keep their
// columns' sums over the window in registers, and for each row put the prefix sums of those into shared memory, where a
// box is the difference of two.
#include "common/scan.cuh"
#include "stencil/column_sums.cuh"
#include "stencil/reflected_sum.cuh"

#include <type_traits>

namespace {

constexpr int CHECKPOINT_ROWS = IP_BLUR_CHECKPOINT_ROWS;
constexpr int CHECKPOINT_THREADS = 128;
constexpr int FEWEST_THREADS = 64;
constexpr int FEWEST_BAND_ROWS = 32, MOST_BAND_ROWS = 256;
constexpr int FEWEST_RESIDENT_THREADS = 512; // left to itself, the compiler takes 200 registers a thread
constexpr int THREADS_TO_FILL_A_MULTIPROCESSOR = 2048;

template <typename Columns>
using Sums = uint32_t[Columns::SUMS];

template <typename Columns>
__device__ __forceinline__ void add_rows(Sums<Columns> &sums, Columns columns, const ip_image &source, int first,
                                         int end, int times) {
#pragma unroll 4
    for (int y = first; y < end; y++) {
        auto samples = columns.load(source, y);
#pragma unroll
        for (int index = 0; index < Columns::SUMS; index++)
            sums[index] += times * columns.lane(samples, index);
    }
}

// Checkpoint n holds the sums of the rows before (n + 1) * CHECKPOINT_ROWS.
template <typename Columns>
struct alignas(16) Checkpoint {
    Sums<Columns> sums;

    static __device__ __forceinline__ Checkpoint *at(const ip_task &task, Columns columns, int number) {
        uint32_t *row = static_cast<uint32_t *>(task.scratch) + number * ip_blur_checkpoint_sums(task.source.shape);
        return reinterpret_cast<Checkpoint *>(row) + columns.x / Columns::PIXELS * Columns::PASSES + columns.pass;
    }
};

template <typename Columns>
__host__ __device__ uint32_t checkpoint_blocks_across(ip_shape shape) {
    return ip_divide_up(ip_divide_up(shape.width, Columns::PIXELS) * Columns::PASSES, CHECKPOINT_THREADS);
}

// Gives each checkpoint its own rows only.
template <typename Columns>
__global__ void __launch_bounds__(CHECKPOINT_THREADS)
    sum_checkpoint_rows(const __grid_constant__ TileMap map, const ip_task *tasks) {
    Tile tile = find_tile(map, blockIdx.x);
    ip_task task = tasks[tile.image];
    uint32_t across = checkpoint_blocks_across<Columns>(task.source.shape);
    int number = static_cast<int>(tile.index / across);
    int slot = static_cast<int>(tile.index % across * CHECKPOINT_THREADS + threadIdx.x);
    Columns columns = {slot / Columns::PASSES * Columns::PIXELS, slot % Columns::PASSES};
    if (columns.x >= task.source.shape.width)
        return;
    Checkpoint<Columns> own = {};
    add_rows(own.sums, columns, task.source, number * CHECKPOINT_ROWS, (number + 1) * CHECKPOINT_ROWS, 1);
    *Checkpoint<Columns>::at(task, columns, number) = own;
}

__global__ void __launch_bounds__(CHECKPOINT_THREADS)
    accumulate_checkpoints(const __grid_constant__ TileMap map, const ip_task *tasks) {
    constexpr int IN_FLIGHT = 16;
    Tile tile = find_tile(map, blockIdx.x);
    ip_task task = tasks[tile.image];
    size_t pitch = ip_blur_checkpoint_sums(task.source.shape), column = tile.index * CHECKPOINT_THREADS + threadIdx.x;
    if (column >= pitch)
        return;
    uint32_t *sums = static_cast<uint32_t *>(task.scratch) + column, total = 0;
    for (int left = task.source.shape.height / CHECKPOINT_ROWS; left > 0; left -= IN_FLIGHT) {
        uint32_t own[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++)
            own[i] = i < left ? sums[i * pitch] : 0;
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            total += own[i];
            if (i < left)
                sums[i * pitch] = total;
        }
        sums += IN_FLIGHT * pitch;
    }
}

// The columns' sums over the window around row y.
template <typename Columns>
__device__ __forceinline__ void start_columns(Sums<Columns> &sums, Columns columns, const ip_task &task, int radius,
                                              int y) {
    int height = task.source.shape.height;
    Periods periods = whole_periods(radius, height);
    ReflectedSum window = reflected_sum(y, periods.radius, height);
    int start_mirrors = window.start_mirrors + periods.start_mirrors;
    int end_mirrors = window.end_mirrors + periods.end_mirrors;

    // The window is five prefixes, each some number of times. Between two of their ends, all rows count alike.
    const int ends[] = {window.index[0], window.index[1], 1, height - 1, height};
    const int counts[] = {window.sign[0], window.sign[1], start_mirrors, end_mirrors, end_mirrors};
    for (int first = 0, end; first < height; first = end) {
        int times = 0;
        end = height;
#pragma unroll
        for (int prefix = 0; prefix < 5; prefix++) {
            times += ends[prefix] > first ? counts[prefix] : 0;
            end = ends[prefix] > first ? ip_min(end, ends[prefix]) : end;
        }
        if (times == 0)
            continue;
        int from = first / CHECKPOINT_ROWS, to = end / CHECKPOINT_ROWS;
        if (radius >= IP_BLUR_CHECKPOINT_RADIUS && to > from) {
            if (from > 0 && first % CHECKPOINT_ROWS == 0) {
                auto before = *Checkpoint<Columns>::at(task, columns, from - 1);
                auto after = *Checkpoint<Columns>::at(task, columns, to - 1);
#pragma unroll
                for (int index = 0; index < Columns::SUMS; index++)
                    sums[index] += times * (after.sums[index] - before.sums[index]);
                end = to * CHECKPOINT_ROWS;
                continue;
            }
            end = (from + 1) * CHECKPOINT_ROWS;
        }
        add_rows(sums, columns, task.source, first, end, times);
    }
}

// How blocks of some size share an image. Where one cannot span the width, each also sums a margin on both sides.
template <typename Columns>
struct Layout {
    int margin, pixels; // a block writes `pixels` columns
    uint32_t across;

    __host__ __device__ Layout(int width, int radius, int threads) {
        int span = threads * Columns::PIXELS;
        margin = width <= span ? 0 : static_cast<int>(ip_round_up(radius, 16));
        pixels = span - 2 * margin;
        across = (width + pixels - 1) / pixels;
    }
};

// A block's prefix sums of one row. A thread's sums lie in a column, so that a warp's accesses hit 32 banks.
template <typename Columns>
struct Prefixes {
    static constexpr int LANES = Columns::LANES, PIXELS = Columns::PIXELS;
    uint32_t *table;
    int threads;

    static size_t bytes(int threads) {
        return ((threads + 1) * Columns::SUMS + LANES * WARP) * sizeof(uint32_t);
    }

    // Where the lanes of the sum of the block's first `count` pixels are.
    __device__ __forceinline__ int place(int count) const {
        return (count % PIXELS * (threads + 1) + count / PIXELS) * LANES;
    }

    // Every thread of the block must call it.
    __device__ __forceinline__ void write(const Sums<Columns> &sums) const {
        auto *warp_totals = reinterpret_cast<uint32_t(*)[WARP]>(table + (threads + 1) * Columns::SUMS);
        int thread = static_cast<int>(threadIdx.x), warp = thread / WARP;
        uint32_t running[LANES];
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
            uint32_t own = 0;
#pragma unroll
            for (int pixel = 0; pixel < PIXELS; pixel++)
                own += sums[pixel * LANES + lane];
            uint32_t inclusive = warp_inclusive_sum(own);
            if (thread % WARP == WARP - 1)
                warp_totals[lane][warp] = inclusive;
            running[lane] = inclusive - own;
        }
        __syncthreads();
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
            running[lane] += sum_of_lanes(thread % WARP < warp ? warp_totals[lane][thread % WARP] : 0);
#pragma unroll
            for (int pixel = 0; pixel < PIXELS; pixel++) {
                table[place(pixel) + thread * LANES + lane] = running[lane];
                running[lane] += sums[pixel * LANES + lane];
            }
            if (thread == threads - 1)
                table[threads * LANES + lane] = running[lane];
        }
        __syncthreads();
    }

    static __device__ __forceinline__ uint32_t sum_of_lanes(uint32_t value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        return __reduce_add_sync(ALL_LANES, value);
#else
        return warp_sum(value);
#endif
    }
};

// The boxes of a thread's pixels as ReflectedSums of the block's prefixes. They are the same in every row.
template <typename Columns>
struct Boxes {
    static constexpr int LANES = Columns::LANES, PIXELS = Columns::PIXELS;
    uint32_t places[PIXELS];       // two byte offsets
    uint32_t coefficients[PIXELS]; // four signed bytes
    int start_place, end_places[2];
    Periods periods;
    bool reflects = false;

    __device__ __forceinline__ Boxes(Prefixes<Columns> prefixes, int origin, int x, int width, int radius) {
        auto place = [&](int index) { return prefixes.place(ip_clamp(index - origin, 0, prefixes.threads * PIXELS)); };
        periods = whole_periods(radius, width);
        reflects = __any_sync(ALL_LANES, x < radius || x + PIXELS + radius > width);
        start_place = place(1);
        end_places[0] = place(width);
        end_places[1] = place(width - 1);
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            ReflectedSum sum = reflected_sum(ip_min(x + pixel, width - 1), periods.radius, width);
            places[pixel] = (place(sum.index[0]) + (place(sum.index[1]) << 16)) * sizeof(uint32_t);
            coefficients[pixel] = pack_bytes<0>(sum.sign[0], sum.sign[1], sum.start_mirrors, sum.end_mirrors);
        }
    }

    template <bool Reflects>
    __device__ __forceinline__ void read(const uint32_t *table, Sums<Columns> &boxes) const {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
            const auto *bytes = reinterpret_cast<const uint8_t *>(table + lane);
            uint32_t start = table[start_place + lane], end = table[end_places[0] + lane] + table[end_places[1] + lane];
            uint32_t whole = periods.start_mirrors * start + periods.end_mirrors * end;
#pragma unroll
            for (int pixel = 0; pixel < PIXELS; pixel++) {
                uint32_t after = *reinterpret_cast<const uint32_t *>(bytes + (places[pixel] & 0xFFFF));
                uint32_t before = *reinterpret_cast<const uint32_t *>(bytes + (places[pixel] >> 16));
                uint32_t packed = coefficients[pixel];
                // Unpacked once before the rows, the coefficients would take 64 registers.
                if (Reflects && LANES == 1)
                    asm volatile("" : "+r"(packed));
                auto times = [&](int term) { return static_cast<int8_t>(packed >> 8 * term); };
                boxes[pixel * LANES + lane] =
                    Reflects ? whole + times(0) * after + times(1) * before + times(2) * start + times(3) * end
                             : after - before;
            }
        }
    }
};

template <typename Columns>
__global__ void __launch_bounds__(Columns::MAX_THREADS, (FEWEST_RESIDENT_THREADS - 1) / Columns::MAX_THREADS + 1)
    blur_wide(const __grid_constant__ TileMap map, const ip_task *tasks, ip_blur blur, int band_rows) {
    Tile tile = find_tile(map, blockIdx.x);
    ip_task task = tasks[tile.image];
    int width = task.source.shape.width, height = task.source.shape.height, threads = static_cast<int>(blockDim.x);
    Layout<Columns> layout(width, blur.radius, threads);
    uint32_t block = tile.index / Columns::PASSES;
    int left = static_cast<int>(block % layout.across) * layout.pixels, origin = ip_max(left - layout.margin, 0);
    int top = static_cast<int>(block / layout.across) * band_rows, bottom = ip_min(top + band_rows, height);
    Columns columns = {origin + static_cast<int>(threadIdx.x) * Columns::PIXELS,
                       static_cast<int>(tile.index % Columns::PASSES)};
    // No box needs the sums of a warp that starts beyond the row's end, and a barrier does not wait for one that has
    // left.
    if (origin + static_cast<int>(threadIdx.x / WARP) * WARP * Columns::PIXELS > width)
        return;
    bool reads = columns.x < width, writes = reads && columns.x >= left && columns.x < left + layout.pixels;

    Sums<Columns> sums = {};
    if (reads)
        start_columns(sums, columns, task, blur.radius, top);
    Prefixes<Columns> prefixes = {dynamic_shared<uint32_t>(), threads};
    Boxes<Columns> boxes(prefixes, origin, columns.x, width, blur.radius);
    for (int y = top; y < bottom; y++) {
        typename Columns::Samples entering = {}, leaving = {};
        if (reads) {
            entering = columns.load(task.source, ip_reflect(y + blur.radius + 1, height));
            leaving = columns.load(task.source, ip_reflect(y - blur.radius, height));
        }
        prefixes.write(sums);
        if (writes) {
            Sums<Columns> totals;
            if (boxes.reflects)
                boxes.template read<true>(prefixes.table, totals);
            else
                boxes.template read<false>(prefixes.table, totals);
            columns.store(task.target, y, totals, blur.area);
        }
#pragma unroll
        for (int index = 0; index < Columns::SUMS; index++)
            sums[index] += columns.lane(entering, index) - columns.lane(leaving, index);
    }
}

template <typename Columns>
void enqueue_checkpoints(const ip_launch *launch) {
    auto shape_of = [&](int image) { return launch->host_tasks[image].source.shape; };
    TileMap rows = map_tiles(launch->count, [&](int image) {
        return checkpoint_blocks_across<Columns>(shape_of(image)) * (shape_of(image).height / CHECKPOINT_ROWS);
    });
    TileMap columns = map_tiles(launch->count, [&](int image) {
        return ip_divide_up(ip_blur_checkpoint_sums(shape_of(image)), CHECKPOINT_THREADS);
    });
    enqueue(sum_checkpoint_rows<Columns>, {rows.total(), CHECKPOINT_THREADS}, launch->stream, rows, launch->tasks);
    enqueue(accumulate_checkpoints, {columns.total(), CHECKPOINT_THREADS}, launch->stream, columns, launch->tasks);
}

// The smallest block that spans the image, or of which the margins take little.
template <typename Columns>
int threads_for(int width, int radius) {
    int threads = FEWEST_THREADS;
    while (threads * Columns::PIXELS < ip_min(width, 16 * radius) && threads < Columns::MAX_THREADS)
        threads = ip_min(2 * threads, Columns::MAX_THREADS);
    return threads;
}

// Launches the images that want blocks of this size. Bands are as tall as still fills the device.
template <typename Columns>
void enqueue_bands(const ip_launch *launch, const ip_blur &blur, int threads) {
    for (int band_rows = MOST_BAND_ROWS;; band_rows /= 2) {
        TileMap map = map_tiles(launch->count, [&](int image) -> size_t {
            ip_shape shape = launch->host_tasks[image].source.shape;
            if (threads_for<Columns>(shape.width, blur.radius) != threads)
                return 0;
            return Layout<Columns>(shape.width, blur.radius, threads).across * Columns::PASSES *
                   ip_divide_up(shape.height, band_rows);
        });
        int enough = launch->multiprocessors * THREADS_TO_FILL_A_MULTIPROCESSOR / threads;
        if (map.total() >= static_cast<uint32_t>(enough) || band_rows == FEWEST_BAND_ROWS) {
            Grid grid = {map.total(), dim3(threads), Prefixes<Columns>::bytes(threads)};
            enqueue(blur_wide<Columns>, grid, launch->stream, map, launch->tasks, blur, band_rows);
            return;
        }
    }
}

} // namespace

void ip_blur_launch_wide(const ip_launch *launch) {
    const auto &blur = *static_cast<const ip_blur *>(launch->steps[0]->constants);
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        using Columns = std::conditional_t<CHANNELS % 2 == 0, AlphaColumns<CHANNELS>, OpaqueColumns<CHANNELS>>;
        if (blur.radius >= IP_BLUR_CHECKPOINT_RADIUS)
            enqueue_checkpoints<Columns>(launch);
        for (int threads = FEWEST_THREADS; threads < 2 * Columns::MAX_THREADS; threads *= 2)
            enqueue_bands<Columns>(launch, blur, ip_min(threads, Columns::MAX_THREADS));
    });
}
