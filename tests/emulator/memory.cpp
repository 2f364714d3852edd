// Device memory and pinned memory, which are the heap's, with a record of what is which.
#include "device.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace {

struct Piece {
    size_t size;
    cudaPointerAttributes attributes;
};

std::mutex lock;
// Never destroyed, so that memory may be freed while the program ends.
auto &pieces = *new std::map<uintptr_t, Piece>;
auto &bytes_on_device = *new std::map<int, size_t>;

size_t total_memory() {
    return static_cast<size_t>(emulator::setting("EMULATED_GPU_MEMORY", 16384)) << 20;
}

int current_device() {
    int device = 0;
    cudaGetDevice(&device);
    return device;
}

} // namespace

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    std::lock_guard<std::mutex> held(lock);
    *total_bytes = total_memory();
    *free_bytes = *total_bytes - std::min(bytes_on_device[current_device()], *total_bytes);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t size) {
    std::lock_guard<std::mutex> held(lock);
    int device = current_device();
    if (bytes_on_device[device] + size > total_memory() || posix_memalign(memory, 256, size) != 0)
        return emulator::remember(cudaErrorMemoryAllocation);
    pieces[reinterpret_cast<uintptr_t>(*memory)] = {size, {cudaMemoryTypeDevice, device}};
    bytes_on_device[device] += size;
    // Fresh pages are zero, which would hide a kernel that relies on that.
    memset(*memory, 0xCD, std::min<size_t>(size, 8 << 20));
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    if (!memory)
        return cudaSuccess;
    std::lock_guard<std::mutex> held(lock);
    auto piece = pieces.find(reinterpret_cast<uintptr_t>(memory));
    if (piece == pieces.end())
        return emulator::remember(cudaErrorInvalidValue);
    bytes_on_device[piece->second.attributes.device] -= piece->second.size;
    pieces.erase(piece);
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *memory, size_t size, unsigned) {
    std::lock_guard<std::mutex> held(lock);
    pieces[reinterpret_cast<uintptr_t>(memory)] = {size, {cudaMemoryTypeHost, current_device()}};
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *memory) {
    std::lock_guard<std::mutex> held(lock);
    pieces.erase(reinterpret_cast<uintptr_t>(memory));
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned) {
    *device = host;
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int byte, size_t size, cudaStream_t) {
    memset(memory, byte, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind, cudaStream_t) {
    memcpy(to, from, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_stride, const void *from, size_t from_stride, size_t row_bytes,
                              size_t rows, cudaMemcpyKind, cudaStream_t) {
    for (size_t y = 0; y < rows; y++)
        memcpy(static_cast<char *>(to) + y * to_stride, static_cast<const char *>(from) + y * from_stride, row_bytes);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *memory) {
    std::lock_guard<std::mutex> held(lock);
    auto address = reinterpret_cast<uintptr_t>(memory);
    auto piece = pieces.upper_bound(address);
    bool known = piece != pieces.begin() && (--piece, address - piece->first < piece->second.size);
    *attributes = known ? piece->second.attributes : cudaPointerAttributes{cudaMemoryTypeUnregistered, -1};
    return cudaSuccess;
}
