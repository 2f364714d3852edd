// Runs a block's threads as fibers. A fiber runs until it must wait for its warp or its block.
#include "device.h"

#include <cstdio>
#include <memory>
#include <sys/mman.h>

__thread uint3 threadIdx, blockIdx, blockDim, gridDim;

// swapcontext makes a system call, which is a hundred times slower than this.
extern "C" void emulator_switch(void **saved_stack, void *next_stack);
asm(R"(
    .text
    .type emulator_switch, @function
emulator_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
)");

namespace emulator {
namespace {

constexpr int WARP = 32, MOST_THREADS = 1024, SAVED_REGISTERS = 6;
constexpr size_t STACK_BYTES = (128 << 10) + 320; // the odd part spreads the stacks over the cache's sets

enum class State { Ready, AtWarp, AtBlock, Done };

struct Fiber {
    void *stack;
    State state;
    uint3 index;
    uint32_t mask;
    uint64_t value;
};

[[noreturn]] void fail(const char *why) {
    fprintf(stderr, "emulated GPU, block %u: %s\n", blockIdx.x, why);
    abort();
}

struct Block {
    Fiber fibers[MOST_THREADS];
    uint64_t exchanged[WARP];
    void *scheduler_stack;
    int thread_count, current;
    Votes votes, counted;
    void (*body)(const void *);
    const void *closure;
    void *shared;
    char *stacks = static_cast<char *>(mmap(nullptr, MOST_THREADS *STACK_BYTES, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    ~Block() {
        munmap(stacks, MOST_THREADS * STACK_BYTES);
    }
};

thread_local std::unique_ptr<Block> owned_block;
__thread Block *block;

void pause_fiber(State state) {
    Fiber &fiber = block->fibers[block->current];
    fiber.state = state;
    emulator_switch(&fiber.stack, block->scheduler_stack);
}

// A fiber outlives its CUDA thread, and starts the next one when it is resumed.
void fiber_main() {
    for (;;) {
        block->body(block->closure);
        pause_fiber(State::Done);
    }
}

void make_fibers() {
    owned_block = std::make_unique<Block>();
    block = owned_block.get();
    if (block->stacks == MAP_FAILED)
        fail("no memory for the stacks");
}

void resume(int thread) {
    Fiber &fiber = block->fibers[thread];
    if (!fiber.stack) {
        void **top = reinterpret_cast<void **>(block->stacks + (thread + 1) * STACK_BYTES);
        top[-2] = reinterpret_cast<void *>(fiber_main);
        fiber.stack = top - 2 - SAVED_REGISTERS;
    }
    block->current = thread;
    threadIdx = fiber.index;
    emulator_switch(&block->scheduler_stack, fiber.stack);
}

// Releases the first group of lanes that have all arrived at their meeting.
bool release_lanes(Fiber *lanes, int count) {
    for (int first = 0; first < count; first++) {
        if (lanes[first].state != State::AtWarp)
            continue;
        uint32_t mask = lanes[first].mask, arrived = 0, live = 0;
        for (int i = 0; i < count; i++) {
            live |= static_cast<uint32_t>(lanes[i].state != State::Done) << i;
            arrived |= static_cast<uint32_t>(lanes[i].state == State::AtWarp && lanes[i].mask == mask) << i;
        }
        if (arrived != (mask & live))
            continue;
        for (int i = 0; i < count; i++) {
            if (arrived >> i & 1) {
                block->exchanged[i] = lanes[i].value;
                lanes[i].mask = arrived;
                lanes[i].state = State::Ready;
            }
        }
        return true;
    }
    return false;
}

// Odd blocks take their warps and lanes backwards, so that a missing barrier shows whichever way the data flows.
int in_order(int position, int count) {
    return blockIdx.x % 2 ? count - 1 - position : position;
}

void run_warp(int first) {
    int count = min(WARP, block->thread_count - first);
    do {
        for (int i = 0; i < count; i++) {
            int thread = first + in_order(i, count);
            if (block->fibers[thread].state == State::Ready)
                resume(thread);
        }
    } while (release_lanes(block->fibers + first, count));
}

void run_block() {
    int warps = (block->thread_count + WARP - 1) / WARP;
    for (int thread = 0; thread < block->thread_count; thread++)
        block->fibers[thread].state = State::Ready;
    do {
        block->counted = {0, 0};
        for (int warp = 0; warp < warps; warp++)
            run_warp(WARP * in_order(warp, warps));
        block->votes = block->counted;
        for (int thread = 0; thread < block->thread_count; thread++) {
            State &state = block->fibers[thread].state;
            if (state == State::AtWarp)
                fail("a lane waits for one of its mask that never comes");
            if (state == State::AtBlock)
                state = State::Ready;
        }
    } while (block->votes.all > 0);
}

} // namespace

void run_blocks(unsigned blocks, dim3 threads, size_t shared_bytes, void (*body)(const void *), const void *closure) {
    if (!block)
        make_fibers();
    block->thread_count = static_cast<int>(threads.x * threads.y * threads.z);
    if (posix_memalign(&block->shared, 16, shared_bytes) != 0)
        fail("no memory to share");
    block->body = body;
    block->closure = closure;
    for (unsigned thread = 0; thread < static_cast<unsigned>(block->thread_count); thread++)
        block->fibers[thread].index = {thread % threads.x, thread / threads.x % threads.y,
                                       thread / (threads.x * threads.y)};
    blockDim = {threads.x, threads.y, threads.z};
    gridDim = {blocks, 1, 1};
    for (unsigned index = 0; index < blocks; index++) {
        blockIdx = {index, 0, 0};
        memset(block->shared, 0xCD, shared_bytes);
        run_block();
    }
    free(block->shared);
}

void *dynamic_shared() {
    return block->shared;
}

int lane() {
    return block->current % WARP;
}

Votes meet_block(bool vote) {
    block->counted.yes += vote;
    block->counted.all++;
    pause_fiber(State::AtBlock);
    return block->votes;
}

Exchange meet_warp(uint32_t mask, uint64_t value) {
    Fiber &fiber = block->fibers[block->current];
    if (!(mask >> lane() & 1))
        fail("a lane is missing from its own mask");
    fiber.mask = mask;
    fiber.value = value;
    pause_fiber(State::AtWarp);
    return {block->exchanged, fiber.mask};
}

} // namespace emulator
