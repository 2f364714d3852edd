#include "codec/jpeg/libjpeg.h"

// libjpeg leaves this type to its memory manager.
struct jvirt_barray_control {
    JBLOCKARRAY rows;
    size_t row_bytes;
    JDIMENSION row_count, cleared_rows;
};

static void escape(j_common_ptr instance) {
    longjmp(((ip_libjpeg *)instance->err)->escape, 1);
}

static void ignore_message(j_common_ptr instance, int level) {
    (void)instance, (void)level;
}

struct jpeg_error_mgr *ip_libjpeg_start(ip_libjpeg *library, ip_arena *arena) {
    jpeg_std_error(&library->errors);
    library->errors.error_exit = escape;
    library->errors.emit_message = ignore_message;
    library->arena = arena;
    return &library->errors;
}

void *ip_libjpeg_take(j_common_ptr instance, size_t size) {
    void *memory = ip_arena_take(((ip_libjpeg *)instance->err)->arena, size);
    if (!memory) {
        instance->err->msg_code = JERR_OUT_OF_MEMORY;
        escape(instance);
    }
    return memory;
}

static JSAMPARRAY take_sample_rows(j_common_ptr instance, int pool, JDIMENSION width, JDIMENSION height) {
    (void)pool;
    size_t stride = ip_round_up(width, IP_ALIGNMENT); // the SIMD code runs past a row's end
    JSAMPARRAY rows = ip_libjpeg_take(instance, height * sizeof *rows);
    JSAMPLE *samples = ip_libjpeg_take(instance, height * stride);
    for (size_t y = 0; y < height; y++)
        rows[y] = samples + y * stride;
    return rows;
}

static jvirt_barray_ptr request_blocks(j_common_ptr instance, int pool, boolean zeroed, JDIMENSION width,
                                       JDIMENSION height, JDIMENSION rows_at_once) {
    (void)pool, (void)zeroed, (void)rows_at_once;
    jvirt_barray_ptr array = ip_libjpeg_take(instance, sizeof *array);
    *array = (struct jvirt_barray_control){ip_libjpeg_take(instance, height * sizeof(JBLOCKROW)),
                                           width * sizeof(JBLOCK), height, 0};
    JBLOCKROW blocks = ip_libjpeg_take(instance, height * array->row_bytes);
    for (size_t y = 0; y < height; y++)
        array->rows[y] = blocks + y * width;
    return array;
}

// Rows are cleared when they are first used, so a file that only claims to be large touches no memory.
static JBLOCKARRAY access_blocks(j_common_ptr instance, jvirt_barray_ptr array, JDIMENSION first, JDIMENSION count,
                                 boolean writable) {
    (void)writable;
    if (first + count > array->row_count)
        ERREXIT(instance, JERR_BAD_VIRTUAL_ACCESS);
    for (; array->cleared_rows < first + count; array->cleared_rows++)
        memset(array->rows[array->cleared_rows], 0, array->row_bytes);
    return array->rows + first;
}

void ip_libjpeg_use_arena(j_common_ptr instance) {
    instance->mem->alloc_sarray = take_sample_rows;
    instance->mem->request_virt_barray = request_blocks;
    instance->mem->access_virt_barray = access_blocks;
}

bool ip_libjpeg_fail(j_common_ptr instance, const char *context, ip_error *error) {
    if (instance->err->msg_code == JERR_OUT_OF_MEMORY)
        return ip_fail_memory(error);
    char message[JMSG_LENGTH_MAX];
    instance->err->format_message(instance, message);
    return ip_fail_input(error, "%s: %s", context, message);
}
