#include "codec/jpeg/repack/coefficients.h"

#include "codec/jpeg/libjpeg.h"

#include <stdlib.h>
#include <turbojpeg.h>

static bool keep(const uint8_t *data, size_t size, ip_arena *arena, ip_bytes *result, ip_error *error) {
    *result = (ip_bytes){ip_arena_copy(arena, data, size), size};
    return result->data || ip_fail_memory(error);
}

static bool apply(ip_bytes file, tjtransform transform, bool progressive, ip_arena *arena, ip_bytes *result,
                  ip_error *error) {
    *result = (ip_bytes){0};
    tjhandle library = tjInitTransform();
    if (!library)
        return ip_fail_memory(error);
    transform.options |= TJXOPT_COPYNONE | (progressive ? TJXOPT_PROGRESSIVE : 0);
    unsigned char *data = NULL;
    unsigned long size = 0;
    bool moved = tjTransform(library, file.data, file.size, 1, &data, &size, &transform, 0) == 0 ||
                 (tjGetErrorCode(library) == TJERR_WARNING && size >= 2 && data[size - 1] == JPEG_EOI);
    // Short memory must not change what is written, and only the message tells of it.
    bool ok = moved ? keep(data, size, arena, result, error)
                    : !strcasestr(tjGetErrorStr2(library), "memory") || ip_fail_memory(error);
    tjFree(data);
    tjDestroy(library);
    return ok;
}

// In two passes, since TurboJPEG 2 holds the crop of a turned picture against the grid of the unturned one.
bool ip_jpeg_move_coefficients(ip_bytes file, ip_jpeg_move move, bool progressive, ip_arena *arena, ip_bytes *result,
                               ip_error *error) {
    static const int OPERATIONS[2][2][2] = {{{TJXOP_NONE, TJXOP_HFLIP}, {TJXOP_VFLIP, TJXOP_ROT180}},
                                            {{TJXOP_TRANSPOSE, TJXOP_ROT270}, {TJXOP_ROT90, TJXOP_TRANSVERSE}}};
    tjtransform crop = {{move.area.x, move.area.y, move.area.width, move.area.height}, TJXOP_NONE, TJXOPT_CROP};
    tjtransform turn = {.op = OPERATIONS[move.transposes][move.mirrors_y][move.mirrors_x], .options = TJXOPT_PERFECT};
    bool turns = turn.op != TJXOP_NONE;
    *result = file;
    return (!move.crops || apply(file, crop, progressive && !turns, arena, result, error)) &&
           (!turns || !result->size || apply(*result, turn, progressive, arena, result, error));
}

typedef struct recoder {
    ip_libjpeg library;
    struct jpeg_decompress_struct source;
    struct jpeg_compress_struct target;
    unsigned char *data;
    unsigned long size;
} recoder;

static void recode(recoder *state, ip_bytes file, bool progressive) {
    jpeg_create_decompress(&state->source);
    ip_libjpeg_use_arena((j_common_ptr)&state->source);
    jpeg_mem_src(&state->source, file.data, file.size);
    jpeg_read_header(&state->source, TRUE);
    jvirt_barray_ptr *coefficients = jpeg_read_coefficients(&state->source);

    jpeg_create_compress(&state->target);
    ip_libjpeg_use_arena((j_common_ptr)&state->target);
    jpeg_copy_critical_parameters(&state->source, &state->target);
    state->target.optimize_coding = TRUE;
    if (progressive)
        jpeg_simple_progression(&state->target);
    jpeg_mem_dest(&state->target, &state->data, &state->size);
    jpeg_write_coefficients(&state->target, coefficients);
    jpeg_finish_compress(&state->target);
}

// Apart from its caller, so that no variable that changes lives in the frame that the jump returns to.
static bool recode_guarded(recoder *state, ip_bytes file, bool progressive) {
    if (setjmp(state->library.escape) != 0)
        return false;
    recode(state, file, progressive);
    return true;
}

bool ip_jpeg_recode_coefficients(ip_bytes file, bool progressive, ip_arena *arena, ip_bytes *result, ip_error *error) {
    *result = (ip_bytes){0};
    recoder state = {0};
    state.source.err = state.target.err = ip_libjpeg_start(&state.library, arena);
    bool recoded = recode_guarded(&state, file, progressive);
    if (!recoded && state.data) // this tells where the buffer has moved to
        state.target.dest->term_destination(&state.target);
    bool ok = recoded ? keep(state.data, state.size, arena, result, error)
                      : state.library.errors.msg_code != JERR_OUT_OF_MEMORY || ip_fail_memory(error);
    free(state.data);
    jpeg_destroy_compress(&state.target);
    jpeg_destroy_decompress(&state.source);
    return ok;
}
