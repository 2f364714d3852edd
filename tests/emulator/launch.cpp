// Loading kernels, and the limits of a launch. A launch that a real GPU would refuse ends the program, since a fallback
// to the CPU would hide it from the tests.
#include "device.h"

#include <cstdio>
#include <map>
#include <mutex>

namespace emulator {
namespace {

constexpr size_t SHARED_BYTES_UNASKED = 48 << 10;
constexpr size_t MOST_PARAMETER_BYTES = 4096; // more needs CUDA 12.1
constexpr size_t MOST_THREADS = 1024, MOST_DEPTH = 64, MOST_BLOCKS = INT32_MAX;

struct Kernel {
    size_t static_bytes; // as far as its launches have shown
    size_t asked_bytes;  // through cudaFuncSetAttribute
    size_t most_dynamic_bytes;

    size_t allowed_bytes() const {
        return asked_bytes ? asked_bytes : SHARED_BYTES_UNASKED - static_bytes;
    }
};

std::mutex lock;
std::map<std::pair<int, const void *>, Kernel> loaded; // by device and address

// Loads the kernel at its first use, and calls `use` on it.
template <typename Use>
cudaError_t with_kernel(const void *address, Use use) {
    int device = 0;
    cudaGetDevice(&device);
    std::lock_guard<std::mutex> held(lock);
    long first_to_fail = setting("EMULATED_GPU_NO_ROOM_FOR_CODE", 0);
    if (first_to_fail && static_cast<long>(loaded.size()) + 1 >= first_to_fail && !loaded.count({device, address}))
        return remember(cudaErrorMemoryAllocation);
    use(loaded[{device, address}]);
    return cudaSuccess;
}

void require(size_t amount, size_t limit, const char *what) {
    if (amount <= limit)
        return;
    fprintf(stderr, "emulated GPU %d.%d: %zu %s, but the limit is %zu\n", architecture().major, architecture().minor,
            amount, what, limit);
    abort();
}

void require_room(const Kernel &kernel) {
    require(kernel.static_bytes + kernel.asked_bytes, architecture().most_shared_bytes,
            "bytes of static and dynamic shared memory");
}

} // namespace

void launch(const Launch &launch, void (*body)(const void *), const void *closure) {
    bool watched = false;
    auto check = [&](Kernel &kernel) {
        require(launch.shared_bytes, kernel.allowed_bytes(), "bytes of dynamic shared memory");
        // Looking for static shared memory takes time, and nvcc holds that alone to its limit.
        watched = kernel.asked_bytes || launch.shared_bytes > kernel.most_dynamic_bytes;
        kernel.most_dynamic_bytes = std::max(kernel.most_dynamic_bytes, launch.shared_bytes);
    };
    if (with_kernel(launch.kernel, check) != cudaSuccess)
        return;
    require(launch.blocks, MOST_BLOCKS, "blocks");
    require(size_t{launch.threads.x} * launch.threads.y * launch.threads.z, MOST_THREADS, "threads a block");
    require(launch.threads.z, MOST_DEPTH, "threads along z");
    require(launch.parameter_bytes, MOST_PARAMETER_BYTES, "bytes of parameters");

    if (watched)
        mark_static_shared();
    run_blocks(launch.blocks, launch.threads, launch.shared_bytes, body, closure);
    if (watched) {
        size_t written = written_static_shared();
        with_kernel(launch.kernel, [&](Kernel &kernel) {
            kernel.static_bytes = std::max(kernel.static_bytes, written);
            require_room(kernel);
        });
    }
}

} // namespace emulator

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *address) {
    return emulator::with_kernel(address, [&](const emulator::Kernel &kernel) {
        *attributes = {kernel.static_bytes, static_cast<int>(kernel.allowed_bytes())};
    });
}

cudaError_t cudaFuncSetAttribute(const void *address, cudaFuncAttribute, int value) {
    return emulator::with_kernel(address, [&](emulator::Kernel &kernel) {
        kernel.asked_bytes = static_cast<size_t>(value);
        emulator::require_room(kernel);
    });
}
