// A plan as --dry-run shows it.
#include "core/describe.h"
#include "pipeline/plan.h"

#include <string.h>

static void describe_step(const ip_step *step, ip_text *text) {
    ip_text_add(text, step->label);
    if (strcmp(step->label, step->operation->name) != 0)
        ip_text_format(text, " (%s)", step->operation->name);
    ip_text_add(text, ": ");
    ip_describe_shape(step->source, text);
    if (step->operation->kind != IP_KIND_MEASURE) {
        ip_text_add(text, " -> ");
        ip_describe_shape(step->target, text);
    }
}

static void describe(const ip_plan *plan, int indent, ip_text *text) {
    if (plan->drawn && !plan->branches) {
        ip_text_format(text, "%*sone of many draws: ", indent, "");
        ip_text_add_printable(text, *plan->drawn ? plan->drawn : "no stage");
        ip_text_add(text, "\n");
    }
    for (int i = 0; i < plan->step_count; i++) {
        ip_text_format(text, "%*s", indent, "");
        describe_step(plan->steps[i], text);
        ip_text_add(text, "\n");
    }
    for (const ip_plan *branch = plan->branches; branch; branch = branch->sibling) {
        ip_text_format(text, "%*s", indent, "");
        ip_text_add_printable(text, branch->name);
        ip_text_add(text, ":");
        if (branch->failure) {
            ip_text_add(text, " it would fail: ");
            ip_text_add_printable(text, branch->failure->message);
        } else if (branch->step_count == 0 && !branch->branches) {
            ip_text_add(text, " ");
            ip_describe_shape(branch->target, text);
        }
        ip_text_add(text, "\n");
        describe(branch, indent + 2, text);
    }
}

void ip_plan_describe(const ip_plan *plan, ip_text *text) {
    describe(plan, 0, text);
}
