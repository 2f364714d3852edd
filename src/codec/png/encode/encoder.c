#include "codec/png/encode/encoder.h"

#include "codec/png/chunks.h"
#include "os/threads.h"

#include <libdeflate.h>
#include <omp.h>

typedef struct worker {
    ip_png_strip strip;
    uint8_t *chunk; // where a strip waits for its turn, when there are several workers
    ip_adler_share adler;
} worker;

static size_t store_strip(const ip_png_strip *strip, uint8_t *target) {
    for (int done = 0; done < strip->size; done += IP_PNG_STORED_BLOCK) {
        int size = ip_min(IP_PNG_STORED_BLOCK, strip->size - done);
        ip_png_put_stored_head(target, size);
        target = mempcpy(target + IP_PNG_STORED_HEAD, strip->residuals + done, (size_t)size);
    }
    return ip_png_stored_bytes((size_t)strip->size);
}

// Returns the chunk's size.
static size_t encode_strip(const ip_image *image, size_t index, ip_isa isa, worker *self, uint8_t *chunk) {
    static ip_png_strip_preparer *const prepare[] = IP_VARIANTS(ip_png_prepare_strip);
    static ip_png_strip_packer *const pack[] = IP_VARIANTS(ip_png_pack_strip);
    ip_png_strip *strip = &self->strip;
    size_t stream_bytes = ip_png_stream_bytes(image->shape), offset = index * IP_PNG_STRIP;
    strip->size = ip_png_strip_bytes(stream_bytes, index);
    prepare[isa](image, offset, strip);

    size_t size = (size_t)strip->size;
    uint32_t sums = libdeflate_adler32(0, strip->residuals, size);
    ip_adler_share share = ip_adler_share_of(sums & 0xFFFF, sums >> 16, stream_bytes - offset - size);
    self->adler.sum += share.sum;
    self->adler.weighted += share.weighted;

    size_t packed = pack[isa](strip, chunk + IP_PNG_CHUNK_HEAD);
    if (packed > ip_png_stored_bytes(size))
        packed = store_strip(strip, chunk + IP_PNG_CHUNK_HEAD);
    return (size_t)(ip_png_seal_chunk(chunk, "IDAT", packed) - chunk);
}

typedef struct encoding {
    const ip_image *image;
    ip_isa isa;
    worker *workers;
    uint8_t *end;
} encoding;

static void encode_strips(void *user, int threads) {
    encoding *all = user;
    size_t strips = ip_png_strip_count(ip_png_stream_bytes(all->image->shape));
    if (threads == 1) {
        for (size_t index = 0; index < strips; index++)
            all->end += encode_strip(all->image, index, all->isa, all->workers, all->end);
        return;
    }
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
    for (size_t index = 0; index < strips; index++) {
        worker *self = &all->workers[omp_get_thread_num()];
        size_t size = encode_strip(all->image, index, all->isa, self, self->chunk);
        uint8_t *place = NULL;
#pragma omp ordered
        {
            place = all->end;
            all->end += size;
        }
        memcpy(place, self->chunk, size);
    }
}

static worker *hire_workers(int count, size_t strip_bytes, ip_arena *arena) {
    worker *workers = ip_arena_take(arena, (size_t)count * sizeof *workers);
    for (int i = 0; workers && i < count; i++) {
        workers[i].adler = (ip_adler_share){0, 0};
        workers[i].strip.residuals = ip_arena_take(arena, strip_bytes + IP_PNG_SPAN);
        workers[i].chunk = ip_arena_take(arena, count > 1 ? ip_png_packing_room(strip_bytes) : 1);
        if (!workers[i].strip.residuals || !workers[i].chunk)
            return NULL;
    }
    return workers;
}

bool ip_png_encode_fast(const ip_image *image, const ip_encode_options *options, ip_arena *arena, ip_bytes *body,
                        ip_error *error) {
    size_t stream_bytes = ip_png_stream_bytes(image->shape), strips = ip_png_strip_count(stream_bytes);
    size_t strip_bytes = (size_t)ip_png_strip_bytes(stream_bytes, 0);
    int threads = (int)ip_min_size((size_t)ip_max(options->threads, 1), strips);
    worker *workers = hire_workers(threads, strip_bytes, arena);
    uint8_t *start =
        ip_arena_take(arena, ip_png_body_bound(stream_bytes) + ip_png_packing_room(strip_bytes) - strip_bytes);
    if (!workers || !start)
        return ip_fail_memory(error);

    ip_png_put_opening(start + IP_PNG_CHUNK_HEAD);
    uint8_t *end = ip_png_seal_chunk(start, "IDAT", IP_PNG_OPENING_BYTES - IP_PNG_CHUNK_OVERHEAD);
    encoding all = {image, options->isa, workers, end};
    ip_with_team(threads, encode_strips, &all);
    end = all.end;

    ip_adler_share total = {0, 0};
    for (int i = 0; i < threads; i++) {
        total.sum += workers[i].adler.sum;
        total.weighted += workers[i].adler.weighted;
    }
    ip_png_put_closing(end + IP_PNG_CHUNK_HEAD, total, stream_bytes);
    end = ip_png_seal_chunk(end, "IDAT", IP_PNG_CLOSING_BYTES - IP_PNG_CHUNK_OVERHEAD);
    *body = (ip_bytes){start, (size_t)(end - start)};
    return true;
}
