#include "cli/request.h"
#include "cli/terminal.h"

static const double GIB = 1 << 30;

int run_devices(imgpipe_context *context) {
    const imgpipe_cpu *cpu;
    imgpipe_status status = imgpipe_describe_cpu(context, &cpu);
    if (status != IMGPIPE_OK)
        return report_failure(context, status);
    printf("cpu    %s, %s, %.1f GiB for work in flight\n", cpu->instruction_set,
           count_of((uint64_t)cpu->threads, "thread").text, (double)cpu->memory / GIB);

    const imgpipe_gpu *const *gpus;
    if (imgpipe_list_gpus(context, &gpus) != IMGPIPE_OK) {
        printf("gpu    none: %s\n", imgpipe_message(context));
        return EXIT_DONE;
    }
    for (int i = 0; gpus[i]; i++) {
        const imgpipe_gpu *gpu = gpus[i];
        print_line(stdout, "gpu:%-2d %s, compute capability %d.%d, %s, %.1f GiB%s%s", i, gpu->name, gpu->major,
                   gpu->minor, count_of((uint64_t)gpu->multiprocessors, "multiprocessor").text,
                   (double)gpu->memory / GIB, gpu->problem ? "; unusable: " : "", gpu->problem ? gpu->problem : "");
    }
    return EXIT_DONE;
}
