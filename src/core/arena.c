#include "core/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Under AddressSanitizer every allocation is a chunk of its own, so that an overrun meets a red zone.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define EXACT_CHUNKS true
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) && !defined(EXACT_CHUNKS)
#define EXACT_CHUNKS true
#endif
#ifndef EXACT_CHUNKS
#define EXACT_CHUNKS false
#endif

enum { SMALLEST_CHUNK = 64 << 10, SMALLEST_MAPPING = 256 << 10, HUGE_PAGE = 2 << 20 };

// The header takes the first IP_ALIGNMENT bytes of its own allocation.
typedef struct ip_arena_chunk {
    struct ip_arena_chunk *older;
    size_t capacity;
    size_t used;
    size_t mapped_size; // 0 when it came from the heap
} ip_arena_chunk;

static ip_arena_chunk *new_chunk(size_t capacity) {
    size_t size = IP_ALIGNMENT + capacity + IP_READ_SLACK;
    size_t mapped_size = 0;
    void *memory = NULL;
    if (size >= SMALLEST_MAPPING && !EXACT_CHUNKS) {
        // Mapped directly, because the heap would hold on to freed chunks and break the memory limit.
        mapped_size = size = ip_round_up(size, size >= HUGE_PAGE ? HUGE_PAGE : SMALLEST_CHUNK);
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return NULL;
        if (size >= HUGE_PAGE)
            madvise(memory, size, MADV_HUGEPAGE);
    } else if (posix_memalign(&memory, IP_ALIGNMENT, size) != 0) {
        return NULL;
    }
    ip_arena_chunk *chunk = memory;
    *chunk = (ip_arena_chunk){.capacity = size - IP_ALIGNMENT - IP_READ_SLACK, .mapped_size = mapped_size};
    return chunk;
}

void *ip_arena_take(ip_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t padded = EXACT_CHUNKS ? size : ip_round_up(size, IP_ALIGNMENT);
    ip_arena_chunk *chunk = arena->chunks;
    if (EXACT_CHUNKS || !chunk || padded > chunk->capacity - chunk->used) {
        size_t wanted = ip_max_size(arena->next_chunk_size, SMALLEST_CHUNK);
        chunk = new_chunk(EXACT_CHUNKS ? padded : ip_max_size(padded, wanted));
        if (!chunk)
            return NULL;
        chunk->older = arena->chunks;
        arena->chunks = chunk;
        arena->next_chunk_size = 0;
    }
    void *memory = (uint8_t *)chunk + IP_ALIGNMENT + chunk->used;
    chunk->used += padded;
    return memory;
}

void *ip_arena_take_zeroed(ip_arena *arena, size_t size) {
    void *memory = ip_arena_take(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *ip_arena_copy(ip_arena *arena, const void *data, size_t size) {
    void *memory = ip_arena_take(arena, size);
    return memory && size ? memcpy(memory, data, size) : memory;
}

char *ip_arena_copy_string(ip_arena *arena, const char *string) {
    return ip_arena_copy(arena, string, strlen(string) + 1);
}

size_t ip_arena_used(const ip_arena *arena) {
    size_t used = 0;
    for (const ip_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->older)
        used += chunk->used;
    return used;
}

size_t ip_arena_footprint(size_t used) {
    return used + (used + used / 4 >= HUGE_PAGE ? HUGE_PAGE : 0);
}

void ip_arena_reset(ip_arena *arena) {
    if (!arena->chunks)
        return;
    if (!EXACT_CHUNKS && !arena->chunks->older) {
        arena->chunks->used = 0;
        return;
    }
    // One chunk with some headroom replaces the many; pages that are never touched cost nothing.
    size_t used = ip_arena_used(arena);
    ip_arena_free(arena);
    arena->next_chunk_size = used + used / 4;
}

void ip_arena_free(ip_arena *arena) {
    while (arena->chunks) {
        ip_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        if (chunk->mapped_size)
            munmap(chunk, chunk->mapped_size);
        else
            free(chunk);
    }
    arena->next_chunk_size = 0;
}
