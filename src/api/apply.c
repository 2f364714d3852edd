// Pipelines on the caller's pixels.
#include "api/image.h"
#include "api/options.h"
#include "cpu/executor.h"

typedef struct application {
    ip_api_settings settings;
    ip_plan plan;
    ip_image source, target; // views of the caller's memory; `target.pixels` is NULL to only measure
    bool in_place;           // the source needs no copy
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
        ip_api_begin(context) && ip_api_require(context, target) && plan(context, pipeline, source, options, &work);
    if (planned)
        *target = ip_api_describe_shape(work.plan.target);
    return ip_api_status(context, planned);
}

static bool overlap(const ip_image *a, const ip_image *b) {
    return (uintptr_t)a->pixels < (uintptr_t)b->pixels + b->stride * (size_t)ip_row_count(b->shape) &&
           (uintptr_t)b->pixels < (uintptr_t)a->pixels + a->stride * (size_t)ip_row_count(a->shape);
}

static bool view_images(const imgpipe_image *source, const imgpipe_image *target, application *work, ip_error *error) {
    work->target = (ip_image){0};
    if (!ip_api_view(source, &work->source, error) || (target && !ip_api_view(target, &work->target, error)))
        return false;
    ip_shape result = work->plan.target;
    if (target && !ip_same_shape(work->target.shape, result))
        return ip_fail(error, IP_ERROR_USAGE,
                       "the target is not shaped like the result, which is %dx%dx%d; imgpipe_result_shape describes it",
                       result.width, result.height, result.channels);
    work->in_place =
        ip_api_usable_in_place(source, &work->source) && !(target && overlap(&work->source, &work->target));
    return true;
}

static bool run_on_cpu(imgpipe_context *context, const application *work) {
    ip_image source = work->source, result;
    if (!work->in_place) {
        if (!ip_image_allocate(&source, source.shape, &context->arena, &context->error))
            return false;
        ip_api_copy_rows(&work->source, &source);
    }
    ip_cpu_options cpu = {.isa = work->settings.recipe.isa,
                          .threads = ip_api_threads_for(&work->settings, source.shape)};
    if (!ip_cpu_run(&work->plan, &source, &cpu, &context->arena, &result, context->measurements, &context->error) ||
        !ip_plan_judge(&work->plan, context->measurements, &context->error))
        return false;
    if (work->target.pixels)
        ip_api_copy_rows(&result, &work->target);
    return true;
}

static imgpipe_status finish(imgpipe_context *context, const imgpipe_pipeline *pipeline, bool on_gpu, bool applied) {
    if (applied) {
        context->applied = ip_api_pipeline(pipeline);
        context->applied_on_gpu = on_gpu;
    }
    return ip_api_status(context, applied);
}

imgpipe_status imgpipe_apply(imgpipe_context *context, const imgpipe_pipeline *pipeline, const imgpipe_image *source,
                             const imgpipe_image *target, const imgpipe_options *options) {
    application work;
    bool applied = ip_api_begin(context) && plan(context, pipeline, source, options, &work) &&
                   view_images(source, target, &work, &context->error) && run_on_cpu(context, &work);
    return finish(context, pipeline, false, applied);
}

static bool run_on_gpu(imgpipe_context *context, const application *work, void *stream) {
    ip_gpu_application request = {&work->plan, work->source, work->target, work->in_place, stream};
    return ip_gpu_apply(&context->gpu, &request, context->measurements, &context->error) &&
           (work->plan.condition_count == 0 || (ip_gpu_applier_wait(context->gpu, &context->error) &&
                                                ip_plan_judge(&work->plan, context->measurements, &context->error)));
}

imgpipe_status imgpipe_apply_on_gpu(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                    const imgpipe_image *source, const imgpipe_image *target,
                                    const imgpipe_options *options, void *stream) {
    application work;
    bool applied = ip_api_begin(context) && plan(context, pipeline, source, options, &work) &&
                   view_images(source, target, &work, &context->error) && run_on_gpu(context, &work, stream);
    return finish(context, pipeline, true, applied);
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
