#include "api/engine.h"

#include "api/options.h"
#include "gpu/devices.h"
#include "os/machine.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_GPU_MEMORY ((size_t)1 << 30)

static void stop(ip_running_engine *running) {
    // Another process's threads and GPU do not exist here, and its locks may be held for good.
    if (running && running->process == getpid())
        ip_engine_close(running->engine, NULL);
    free(running);
}

static ip_running_engine *start(const ip_engine_options *options, ip_error *error) {
    ip_running_engine *running = malloc(sizeof *running);
    if (!running) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    *running = (ip_running_engine){ip_engine_open(options, error), getpid(), -1};
    if (running->engine)
        running->gpu = ip_engine_gpu(running->engine, error);
    if (running->engine && (running->gpu >= 0 || options->device.mode != IP_DEVICE_GPU))
        return running;
    stop(running);
    return NULL;
}

const ip_running_engine *ip_api_running_engine(imgpipe_engine *engine, ip_error *error) {
    ip_running_engine *inherited = engine->running;
    if (inherited->process == getpid())
        return inherited;
    ip_engine_options options = engine->options;
    options.device.mode = IP_DEVICE_CPU;
    ip_running_engine *own = start(&options, error);
    if (!own || atomic_compare_exchange_strong(&engine->running, &inherited, own))
        return own;
    stop(own);
    return inherited; // which another thread has just made
}

static bool read_engine_options(const imgpipe_engine_options *given, const ip_api_settings *settings,
                                ip_engine_options *options, ip_error *error) {
    imgpipe_engine_options known;
    if (!ip_api_copy_sized(&known, sizeof known, given, "imgpipe_engine_options", error) ||
        !ip_api_read_device(known.device, &options->device, error))
        return false;
    ip_device_choice *device = &options->device;
    if (device->gpu_count > 1)
        return ip_fail(error, IP_ERROR_USAGE, "an engine works on one GPU; open one for each");
    if (device->mode != IP_DEVICE_CPU && device->gpu_count == 0)
        device->gpus[device->gpu_count++] = ip_max(ip_gpu_current(), 0);
    options->threads = ip_affordable_threads(settings->threads ? settings->threads : ip_default_threads());
    options->memory = known.memory ? known.memory : ip_default_memory();
    options->gpu_memory = known.gpu_memory ? known.gpu_memory : DEFAULT_GPU_MEMORY;
    return true;
}

static bool open_engine(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                        const imgpipe_engine_options *engine_options, const imgpipe_options *options,
                        imgpipe_engine **engine) {
    ip_error *error = &context->error;
    ip_api_settings settings;
    if (!ip_api_require(context, engine) || !ip_api_read_options(options, pipeline, &settings, error))
        return false;
    imgpipe_engine *made = calloc(1, sizeof *made);
    if (!made)
        return ip_fail_memory(error);
    made->recipe = settings.recipe;
    made->options.recipe = &made->recipe;
    made->holders = 1;
    ip_running_engine *running =
        read_engine_options(engine_options, &settings, &made->options, error) ? start(&made->options, error) : NULL;
    if (!running) {
        free(made);
        return false;
    }
    made->running = running;
    error->kind = IP_ERROR_NONE;
    *engine = made;
    return true;
}

imgpipe_status imgpipe_engine_open(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                   const imgpipe_engine_options *engine_options, const imgpipe_options *options,
                                   imgpipe_engine **engine) {
    if (engine)
        *engine = NULL;
    return IP_API_CALL(context, open_engine(context, pipeline, engine_options, options, engine));
}

void imgpipe_engine_close(imgpipe_engine *engine) {
    if (!engine || --engine->holders > 0)
        return;
    stop(engine->running);
    free(engine);
}

int imgpipe_engine_gpu(const imgpipe_engine *engine) {
    const ip_running_engine *running = engine ? engine->running : NULL;
    return running && running->process == getpid() ? running->gpu : -1;
}
