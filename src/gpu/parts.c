// What is to be done for an image of a lane, and the memory that this takes.
#include "gpu/batch.h"
#include "work/outputs.h"

static const ip_gpu_encoder *choose_encoder(const ip_lane *lane, const ip_work *work, size_t *room,
                                            ip_gpu_need *total) {
    ip_gpu_need need = {0, 0};
    const ip_gpu_encoder *encoder = ip_gpu_encoder_for(lane->options.shop, work, room, &need);
    need.device_bytes += ip_gpu_rounded(*room);
    if (encoder)
        ip_gpu_add_need(total, need);
    return encoder;
}

static void guess_need(const ip_lane *lane, ip_lane_image *image, const ip_plan *plan) {
    ip_gpu_add_need(&image->guessed, ip_gpu_stages_need(plan));
    for (const ip_plan *branch = plan->branches; branch; branch = branch->sibling)
        guess_need(lane, image, branch);
    if (plan->branches || plan->failure)
        return;
    ip_work guess = *ip_outputs_first(&image->work, plan);
    guess.shape = plan->target;
    choose_encoder(lane, &guess, &(size_t){0}, &image->guessed);
}

static void end_in(const ip_lane *lane, ip_lane_image *image, const ip_lane_part *last) {
    ip_lane_output *output = image->outputs;
    while (output->work != ip_outputs_first(&image->work, last->run.plan))
        output++;
    output->result = &last->run.target;
    output->encoder = choose_encoder(lane, output->work, &output->room, &image->need);
}

// A plan and its branches, as far as their pauses. Where `shared`, another image of their wave has them too.
static bool add_parts(ip_lane *lane, ip_lane_image *image, const ip_lane_part *parent, const ip_plan *plan,
                      bool shared) {
    ip_lane_part *part = ip_arena_take(&lane->options.shop->inputs, sizeof *part), **link = &image->parts;
    if (!part)
        return false;
    *part = (ip_lane_part){.run.plan = plan, .parent = parent, .waits = plan->pause != NULL};
    while (*link)
        link = &(*link)->next;
    *link = part;
    ip_gpu_add_need(&image->need, shared ? ip_gpu_stages_need_again(plan) : ip_gpu_stages_need(plan));
    if (!plan->branches)
        end_in(lane, image, part);
    for (const ip_plan *branch = plan->branches; branch; branch = branch->sibling) {
        if (plan->pause)
            guess_need(lane, image, branch);
        else if (!branch->failure && !add_parts(lane, image, part, branch, shared))
            return false;
    }
    return true;
}

bool ip_lane_plan_image(ip_lane *lane, ip_lane_image *image, const ip_plan *plan) {
    ip_workshop *shop = lane->options.shop;
    if (!ip_outputs_list(shop->recipe, &image->work, &shop->inputs, &image->work.error))
        return false;
    ip_outputs_expect(shop->recipe, &image->work, plan);
    image->outputs = &lane->outputs[lane->output_count];
    for (ip_work *work = &image->work; work; work = work->next_output)
        image->outputs[image->output_count++] = (ip_lane_output){work};
    image->shares_plans = image > lane->images && image[-1].parts->run.plan == plan;
    return add_parts(lane, image, NULL, plan, image->shares_plans);
}

// The parts before it come first, since it has their conditions too.
static bool judge_up_to(ip_lane_image *image, const ip_lane_part *part) {
    return (!part->parent || judge_up_to(image, part->parent)) &&
           ip_outputs_judge(&image->work, part->run.plan, part->run.measurements);
}

void ip_lane_resume_part(ip_lane *lane, ip_lane_image *image, ip_lane_part *paused) {
    const ip_plan *plan = paused->run.plan;
    ip_workshop *shop = lane->options.shop;
    paused->waits = false;
    const ip_plan *rest =
        judge_up_to(image, paused) ? ip_outputs_resume(shop->recipe, &image->work, plan, &shop->plans.arena) : NULL;
    if (rest && !add_parts(lane, image, paused, rest, false)) {
        ip_error error;
        (void)ip_fail_memory(&error);
        ip_outputs_fail(&image->work, plan, &error);
    }
}
