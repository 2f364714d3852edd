#include "shared/measure/side.h"

enum { ISA_baseline = IP_ISA_BASELINE, ISA_v3 = IP_ISA_V3, ISA_v4 = IP_ISA_V4 };

// The call with the last row does it all.
void IP_VARIANT(ip_side_work_rows)(const ip_task *task, int first, int end) {
    (void)first;
    const ip_side_work *work = task->constants;
    for (int i = 0; end == task->source.shape.height && i < work->count; i++) {
        const ip_step *step = work->host_steps[i];
        ip_task side = ip_side_task(task, work, i);
        side.constants = step->constants; // the CPU may keep more behind them than was copied
        step->operation->cpu[IP_VARIANT(ISA)](&side, 0, step->target.height);
    }
}
