#include "api/context.h"

#include <stdlib.h>
#include <string.h>

const char *imgpipe_version(void) {
    return IMGPIPE_VERSION;
}

imgpipe_context *imgpipe_context_new(void) {
    return calloc(1, sizeof(imgpipe_context));
}

void imgpipe_context_free(imgpipe_context *context) {
    if (!context)
        return;
    ip_gpu_applier_free(context->gpu);
    ip_arena_free(&context->arena);
    free(context);
}

const char *imgpipe_message(const imgpipe_context *context) {
    if (!context)
        return "out of memory";
    return context->error.kind == IP_ERROR_NONE ? "" : context->error.message;
}

void imgpipe_free(void *memory) {
    free(memory);
}

bool ip_api_begin(imgpipe_context *context) {
    if (!context)
        return false;
    context->error.kind = IP_ERROR_NONE;
    context->applied = NULL;
    ip_arena_reset(&context->arena);
    return true;
}

imgpipe_status ip_api_status_of(ip_error_kind kind) {
    static const imgpipe_status statuses[] = {
        [IP_ERROR_USAGE] = IMGPIPE_ERROR_USAGE,   [IP_ERROR_INPUT] = IMGPIPE_ERROR_INPUT,
        [IP_ERROR_MEMORY] = IMGPIPE_ERROR_MEMORY, [IP_ERROR_OUTPUT] = IMGPIPE_ERROR_OUTPUT,
        [IP_ERROR_DEVICE] = IMGPIPE_ERROR_DEVICE, [IP_ERROR_CANCELLED] = IMGPIPE_ERROR_CANCELLED,
        [IP_ERROR_DROPPED] = IMGPIPE_DROPPED,
    };
    return statuses[kind];
}

imgpipe_status ip_api_status(const imgpipe_context *context, bool succeeded) {
    if (!context)
        return IMGPIPE_ERROR_MEMORY;
    return succeeded ? IMGPIPE_OK : ip_api_status_of(context->error.kind);
}

void *ip_api_take(imgpipe_context *context, size_t size) {
    void *memory = ip_arena_take_zeroed(&context->arena, size);
    if (!memory)
        (void)ip_fail_memory(&context->error);
    return memory;
}

const char *ip_api_keep_text(imgpipe_context *context, ip_text *text) {
    const char *kept = text->failed ? NULL : ip_arena_copy(&context->arena, ip_text_string(text), text->length + 1);
    if (!kept)
        (void)ip_fail_memory(&context->error);
    ip_text_free(text);
    return kept;
}

void ip_api_write_measurements(const ip_pipeline *pipeline, const ip_measurement *measurements, ip_text *json) {
    ip_text_add(json, "{");
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        ip_text_add(json, slot ? "," : "");
        ip_text_add_json(json, pipeline->reports[slot]->report_name);
        ip_text_add(json, ":");
        pipeline->reports[slot]->stage->reporter->write_json(measurements[slot], json);
    }
    ip_text_add(json, "}");
}
