// Pipelines on the caller's pixels.
#include "api/image.h"
#include "api/options.h"
#include "cpu/executor.h"

typedef struct application {
    ip_api_settings settings;
    ip_plan plan;
    ip_image source, target; // views of the caller's memory; `target.pixels` is NULL to only measure
    bool is_usable_as_is;    // the source needs no copy
} application;

static bool plan(imgpipe_context *context, const imgpipe_pipeline *pipeline, const imgpipe_image *source,
                 const imgpipe_options *options, application *work) {
    ip_error *error = &context->error;
    ip_plan_key key = {.orientation = 1};
    if (!ip_api_read_options(options, pipeline, &work->settings, error) ||
        !ip_api_read_shape(source, &key.shape, error) || !ip_api_check_source(key.shape, error))
        return false;
    const ip_recipe *recipe = &work->settings.recipe;
    return ip_check_size(key.shape.width, key.shape.height, recipe->max_pixels, error) &&
           ip_recipe_plan(recipe, key, &context->arena, &work->plan, error);
}

imgpipe_status imgpipe_result_shape(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                    const imgpipe_image *source, const imgpipe_options *options,
                                    imgpipe_image *target) {
    application work;
    bool planned =
        ip_api_begin(context) && ip_api_require(context, target) && plan(context, pipeline, source, options, &work) &&
        (!work.plan.pause ||
         ip_fail(&context->error, IP_ERROR_USAGE,
                 "the pixels decide this pipeline's result; apply it without a target, and ask imgpipe_applied_shape"));
    if (planned)
        *target = ip_api_describe_shape(work.plan.target);
    return ip_api_status(context, planned);
}

static bool overlap(const ip_image *a, const ip_image *b) {
    return (uintptr_t)a->pixels < (uintptr_t)b->pixels + b->stride * (size_t)ip_row_count(b->shape) &&
           (uintptr_t)b->pixels < (uintptr_t)a->pixels + a->stride * (size_t)ip_row_count(a->shape);
}

// Only once the plan is known to its end.
static bool check_target(const application *work, const char *describer, ip_error *error) {
    ip_shape result = work->plan.target;
    return !work->target.pixels || work->plan.pause || ip_same_shape(work->target.shape, result) ||
           ip_fail(error, IP_ERROR_USAGE,
                   "the target is not shaped like the result, which is %dx%dx%d; %s describes it", result.width,
                   result.height, result.channels, describer);
}

static bool view_images(const imgpipe_image *source, const imgpipe_image *target, application *work, ip_error *error) {
    work->target = (ip_image){0};
    if (!ip_api_view(source, &work->source, error) || (target && !ip_api_view(target, &work->target, error)))
        return false;
    work->is_usable_as_is =
        ip_api_is_usable_as_is(source, &work->source) && !(target && overlap(&work->source, &work->target));
    return check_target(work, "imgpipe_result_shape", error);
}

// After a plan with a pause has run, the next one takes its place.
static bool resume(imgpipe_context *context, application *work) {
    ip_plan paused = work->plan;
    return ip_recipe_resume(&paused, context->measurements, &context->arena, &work->plan, &context->error) &&
           check_target(work, "imgpipe_applied_shape", &context->error);
}

static bool run_on_cpu(imgpipe_context *context, application *work) {
    ip_image image = work->source;
    if (!work->is_usable_as_is) {
        if (!ip_image_allocate(&image, image.shape, &context->arena, &context->error))
            return false;
        ip_image_copy(&work->source, &image);
    }
    ip_cpu_options cpu = {.isa = work->settings.recipe.isa,
                          .threads = ip_api_threads_for(&work->settings, image.shape)};
    for (bool paused = true; paused;) {
        ip_image source = image;
        paused = work->plan.pause;
        if (!ip_cpu_run(&work->plan, &source, &cpu, &context->arena, &image, context->measurements, &context->error) ||
            !ip_plan_judge(&work->plan, context->measurements, &context->error) || (paused && !resume(context, work)))
            return false;
    }
    if (work->target.pixels)
        ip_image_copy(&image, &work->target);
    return true;
}

static imgpipe_status finish(imgpipe_context *context, const application *work, bool on_gpu, bool applied) {
    if (applied) {
        context->applied = work->settings.recipe.pipeline;
        context->applied_shape = work->plan.target;
        context->applied_on_gpu = on_gpu;
    }
    return ip_api_status(context, applied);
}

imgpipe_status imgpipe_apply(imgpipe_context *context, const imgpipe_pipeline *pipeline, const imgpipe_image *source,
                             const imgpipe_image *target, const imgpipe_options *options) {
    application work;
    bool applied = ip_api_begin(context) && plan(context, pipeline, source, options, &work) &&
                   view_images(source, target, &work, &context->error) && run_on_cpu(context, &work);
    return finish(context, &work, false, applied);
}

static bool enqueue(imgpipe_context *context, const application *work, void *stream) {
    const ip_plan *plan = &work->plan;
    ip_gpu_application request = {plan, work->source, plan->pause ? (ip_image){0} : work->target, work->is_usable_as_is,
                                  stream};
    return ip_gpu_apply(&context->gpu, &request, context->measurements, &context->error) &&
           ((plan->condition_count == 0 && !plan->pause) ||
            (ip_gpu_applier_wait(context->gpu, &context->error) &&
             ip_plan_judge(plan, context->measurements, &context->error)));
}

// An application's memory is only lent to the caller's stream, so after a pause the next starts from the source again.
static bool run_on_gpu(imgpipe_context *context, application *work, void *stream) {
    while (work->plan.pause) {
        ip_plan whole = work->plan;
        if (!enqueue(context, work, stream) || !resume(context, work))
            return false;
        if (!ip_plan_append(&whole, &work->plan, &context->arena))
            return ip_fail_memory(&context->error);
        work->plan = whole;
    }
    return enqueue(context, work, stream);
}

imgpipe_status imgpipe_apply_on_gpu(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                    const imgpipe_image *source, const imgpipe_image *target,
                                    const imgpipe_options *options, void *stream) {
    application work;
    bool applied = ip_api_begin(context) && plan(context, pipeline, source, options, &work) &&
                   view_images(source, target, &work, &context->error) && run_on_gpu(context, &work, stream);
    return finish(context, &work, true, applied);
}

// Like imgpipe_measurements, it does not begin a call.
imgpipe_status imgpipe_applied_shape(imgpipe_context *context, imgpipe_image *target) {
    bool known = context && ip_api_require(context, target) &&
                 (context->applied || ip_fail(&context->error, IP_ERROR_USAGE,
                                              "imgpipe_applied_shape must follow a successful imgpipe_apply"));
    if (known)
        *target = ip_api_describe_shape(context->applied_shape);
    return ip_api_status(context, known);
}

static bool write_measurements(imgpipe_context *context, const char **json) {
    const ip_pipeline *pipeline = context->applied;
    if (!pipeline)
        return ip_fail(&context->error, IP_ERROR_USAGE, "imgpipe_measurements must follow a successful imgpipe_apply");
    if (context->applied_on_gpu && !ip_gpu_applier_wait(context->gpu, &context->error))
        return false;
    ip_text text = {0};
    ip_api_write_measurements(pipeline, context->measurements, &text);
    *json = ip_api_keep_text(context, &text);
    return *json != NULL;
}

// It does not begin a call, because the measurements lie in the arena.
imgpipe_status imgpipe_measurements(imgpipe_context *context, const char **json) {
    return ip_api_status(context, context && ip_api_require(context, json) && write_measurements(context, json));
}
