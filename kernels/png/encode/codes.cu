// Builds each strip's Huffman code. Most of that is serial, so a strip gets one warp, and all strips run at once.
#include "common/scan.cuh"
#include "png/encode/batch.cuh"

namespace png::encode {
namespace {

__global__ void __launch_bounds__(WARP) png_codes(const ip_png_census *censuses, ip_png_code *codes) {
    __shared__ ip_png_tree tree;
    __shared__ ip_png_code code;
    const ip_png_census *census = censuses + blockIdx.x;
    int lane = static_cast<int>(threadIdx.x), reach = ip_png_reach(census), used = 0;
    for (int symbol = lane; symbol < IP_PNG_SYMBOLS; symbol += WARP)
        tree.keys[symbol] = ip_png_symbol_key(census, reach, symbol);
    __syncwarp();
    for (int symbol = lane; symbol < IP_PNG_SYMBOLS; symbol += WARP)
        used += ip_png_place_symbol(&tree, symbol);
    used = warp_sum(used);
    __syncwarp();
    if (lane == 0)
        ip_png_build_code(&tree, used, &code);
    __syncwarp();
    for (unsigned word = lane; word < sizeof code / sizeof(uint32_t); word += WARP)
        reinterpret_cast<uint32_t *>(codes + blockIdx.x)[word] = reinterpret_cast<const uint32_t *>(&code)[word];
}

} // namespace

void enqueue_codes(const Batch &batch, void *stream) {
    enqueue(png_codes, {batch.strips.total(), WARP}, stream, batch.censuses, batch.codes);
}

} // namespace png::encode
