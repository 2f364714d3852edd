// A caller's batch is one feed of the engine.
#include "api/batch_sink.h"
#include "api/batch_source.h"
#include "api/engine.h"
#include "api/options.h"

#include <stdlib.h>
#include <unistd.h>

struct imgpipe_batch {
    imgpipe_engine *owner; // once it is submitted
    ip_running_engine running;
    ip_batch_source source;
    ip_batch_sink sink;
    ip_feed feed;
    atomic_bool cancelled;
    bool complete;
};

static bool choose_format(const ip_recipe *recipe, const imgpipe_request *request, ip_format *format, ip_error *error) {
    if ((unsigned)request->delivery > IMGPIPE_INTO_GPU_TENSOR)
        return ip_fail(error, IP_ERROR_USAGE, "%d is no imgpipe_delivery", (int)request->delivery);
    *format = request->delivery == IMGPIPE_AS_FILES ? recipe->encode.format : IP_FORMAT_SAMPLES;
    if (*format == IP_FORMAT_NONE)
        return ip_fail(error, IP_ERROR_USAGE, "files need a format in the engine's options");
    if (request->delivery == IMGPIPE_AS_FILES && recipe->pipeline->makes_floats && *format != IP_FORMAT_NPY)
        return ip_fail(error, IP_ERROR_USAGE, "only the format npy holds floats");
    return true;
}

static bool prepare(imgpipe_batch *batch, imgpipe_engine *engine, const imgpipe_request *given, ip_error *error) {
    imgpipe_request request;
    ip_format format;
    if (!ip_api_copy_sized(&request, sizeof request, given, "imgpipe_request", error) ||
        !choose_format(&engine->recipe, &request, &format, error))
        return false;
    const ip_running_engine *running = ip_api_running_engine(engine, error);
    if (!running || !ip_batch_source_open(&batch->source, &request, &engine->recipe, format, error) ||
        !ip_batch_sink_open(&batch->sink, &request, &engine->recipe, running->gpu, error))
        return false;
    batch->running = *running;
    batch->feed.count = request.count;
    batch->feed.source = ip_batch_source_for_engine(&batch->source);
    batch->feed.sink = ip_batch_sink_for_engine(&batch->sink);
    batch->feed.even_shares = true;
    batch->feed.cancelled = &batch->cancelled;
    return true;
}

static bool submit(imgpipe_context *context, imgpipe_engine *engine, const imgpipe_request *request,
                   imgpipe_batch **batch) {
    if (!ip_api_require(context, engine) || !ip_api_require(context, request) || !ip_api_require(context, batch))
        return false;
    imgpipe_batch *made = calloc(1, sizeof *made);
    if (!(made ? prepare(made, engine, request, &context->error) : ip_fail_memory(&context->error))) {
        imgpipe_batch_free(made);
        return false;
    }
    made->owner = engine;
    engine->holders++;
    ip_engine_submit(made->running.engine, &made->feed);
    context->error.kind = IP_ERROR_NONE;
    *batch = made;
    return true;
}

imgpipe_status imgpipe_submit(imgpipe_context *context, imgpipe_engine *engine, const imgpipe_request *request,
                              imgpipe_batch **batch) {
    if (batch)
        *batch = NULL;
    return IP_API_CALL(context, submit(context, engine, request, batch));
}

bool imgpipe_batch_is_ready(imgpipe_batch *batch, int milliseconds) {
    return !batch || batch->running.process != getpid() || batch->feed.stopped ||
           ip_batch_sink_wait(&batch->sink, milliseconds);
}

static bool wait_for(imgpipe_batch *batch, void *stream, ip_error *error) {
    if (batch->running.process != getpid())
        return ip_fail(error, IP_ERROR_USAGE, "this batch was submitted before a fork, and belongs to the parent");
    batch->complete = ip_engine_wait(batch->running.engine, &batch->feed, error);
    return batch->complete && (!batch->sink.on_gpu || ip_gpu_tensor_hand_back(batch->sink.on_gpu, stream, error));
}

imgpipe_status imgpipe_batch_wait(imgpipe_context *context, imgpipe_batch *batch, void *stream) {
    return IP_API_CALL(context, ip_api_require(context, batch) && wait_for(batch, stream, &context->error));
}

const imgpipe_result *imgpipe_batch_result(const imgpipe_batch *batch, size_t index) {
    return batch && batch->complete ? ip_batch_sink_result(&batch->sink, index) : NULL;
}

void imgpipe_batch_free(imgpipe_batch *batch) {
    if (!batch)
        return;
    ip_error ignored;
    batch->cancelled = true;
    if (batch->owner && batch->running.process == getpid())
        ip_engine_wait(batch->running.engine, &batch->feed, &ignored);
    else if (batch->owner)
        batch->sink.on_gpu = NULL; // the parent's
    ip_batch_sink_close(&batch->sink);
    ip_arena_free(&batch->source.arena);
    imgpipe_engine_close(batch->owner);
    free(batch);
}
