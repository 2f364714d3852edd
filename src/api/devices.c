#include "api/context.h"

#include "gpu/devices.h"
#include "os/machine.h"

static bool describe_cpu(imgpipe_context *context, const imgpipe_cpu **cpu) {
    ip_isa isa;
    imgpipe_cpu *described = ip_api_take(context, sizeof *described);
    if (!described || !ip_api_require(context, cpu) || !ip_isa_choose(&isa, &context->error))
        return false;
    *described = (imgpipe_cpu){ip_isa_name(isa), ip_default_threads(), ip_default_memory()};
    *cpu = described;
    return true;
}

imgpipe_status imgpipe_describe_cpu(imgpipe_context *context, const imgpipe_cpu **cpu) {
    return IP_API_CALL(context, describe_cpu(context, cpu));
}

static const imgpipe_gpu *describe_gpu(imgpipe_context *context, int device) {
    struct {
        imgpipe_gpu gpu;
        ip_gpu_description found;
        ip_error problem;
    } *described = ip_api_take(context, sizeof *described);
    if (!described)
        return NULL;
    const ip_gpu_description *found = &described->found;
    bool usable = ip_gpu_describe(device, &described->found, &described->problem) &&
                  ip_gpu_check_usable(device, &described->problem);
    described->gpu = (imgpipe_gpu){.name = found->name,
                                   .problem = usable ? NULL : described->problem.message,
                                   .major = found->major,
                                   .minor = found->minor,
                                   .multiprocessors = found->multiprocessors,
                                   .memory = found->memory};
    return &described->gpu;
}

static bool list_gpus(imgpipe_context *context, const imgpipe_gpu *const **gpus) {
    if (!ip_api_require(context, gpus))
        return false;
    int count = ip_gpu_count(&context->error);
    const imgpipe_gpu **list = count ? ip_api_take(context, (size_t)(count + 1) * sizeof(void *)) : NULL;
    if (!list)
        return false;
    for (int device = 0; device < count; device++) {
        list[device] = describe_gpu(context, device);
        if (!list[device])
            return false;
    }
    *gpus = list;
    return true;
}

imgpipe_status imgpipe_list_gpus(imgpipe_context *context, const imgpipe_gpu *const **gpus) {
    return IP_API_CALL(context, list_gpus(context, gpus));
}
