// A thread runs a sum down a piece of a column into the scratch memory; then one runs along a piece of a row. A piece
// is at least as long as the radius, so that starting its sum never costs much more than the piece itself.
#include "blur/blur_16.h"
#include "common/launch.cuh"

namespace {

constexpr int THREADS = 256;

__host__ __device__ int piece_length(int radius, bool down) {
    return ip_max(radius, down ? 32 : 4);
}

// The threads of an image, as a grid of pieces.
struct Pieces {
    uint32_t across;
    uint64_t count;

    __host__ __device__ Pieces(ip_shape shape, int radius, bool down) {
        int length = piece_length(radius, down);
        across = down ? shape.width : (shape.width + length - 1) / length;
        count = uint64_t{across} * (down ? (shape.height + length - 1) / length : shape.height);
    }
};

template <int Channels>
__device__ __forceinline__ void run_down(const ip_task &task, int radius, int x, int first, int end) {
    const uint16_t black[Channels] = {};
    const ip_shape shape = task.source.shape;
    auto pixel = [&](int y) { return ip_pixel_16(&task.source, x, ip_reflect(y, shape.height), Channels); };
    uint64_t sums[IP_MOST_BOX_SUMS] = {};
    for (int y = first - radius; y <= first + radius; y++)
        ip_slide_box(sums, pixel(y), black, Channels);
    for (int y = first; y < end; y++) {
        uint64_t *stored =
            static_cast<uint64_t *>(task.scratch) + (static_cast<size_t>(y) * shape.width + x) * ip_box_sums(Channels);
        for (int i = 0; i < ip_box_sums(Channels); i++)
            stored[i] = sums[i];
        ip_slide_box(sums, pixel(y + radius + 1), pixel(y - radius), Channels);
    }
}

template <int Channels, bool Down>
__global__ void __launch_bounds__(THREADS)
    run_sums(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const ip_shape shape = task.source.shape;
    int radius = ip_stencil_radius(task.constants), length = piece_length(radius, Down);
    Pieces pieces(shape, radius, Down);
    uint64_t piece = uint64_t{tile.index} * THREADS + threadIdx.x;
    if (piece >= pieces.count)
        return;
    int column = static_cast<int>(piece % pieces.across), row = static_cast<int>(piece / pieces.across);
    if (Down) {
        run_down<Channels>(task, radius, column, row * length, min((row + 1) * length, shape.height));
        return;
    }
    const uint64_t *columns =
        static_cast<const uint64_t *>(task.scratch) + static_cast<size_t>(row) * shape.width * ip_box_sums(Channels);
    ip_blur_along_16(columns, shape.width, radius, column * length, min((column + 1) * length, shape.width),
                     ip_row_16(&task.target, row), Channels);
}

template <bool Down>
void launch_sums(const ip_launch *launch) {
    TileMap map = map_tiles(launch->count, [&](int i) {
        const ip_step *step = launch->steps[i];
        return ip_divide_up(Pieces(step->source, ip_stencil_radius(step->constants), Down).count, THREADS);
    });
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        enqueue(run_sums<decltype(channels)::value, Down>, {map.total(), THREADS}, launch->stream, launch->tasks, map);
    });
}

} // namespace

void ip_blur_16_launch(const ip_launch *launch) {
    launch_sums<true>(launch);
    launch_sums<false>(launch);
}
