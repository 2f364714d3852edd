#include "job/sink/rows/sheet.h"

#include "cpu/process.h"
#include "job/sink/rows/totals.h"
#include "job/source/archive/names.h"
#include "job/source/members.h"
#include "job/source/peek.h"

enum { CELL = 128, GAP = 16, PAIR = 2 * CELL + GAP, PAIRS_A_ROW = 5, GROUND = 0x80, CHANNELS = 3 };
#define THUMBNAIL "rgb resize:fit=124"

typedef struct painter {
    const ip_sheet *sheet;
    const ip_job_options *options;
    ip_workshop shop;
    ip_image canvas;
    bool tried[2 * IP_SHEET_PAIRS];
} painter;

bool ip_sheet_add(ip_sheet *sheet, const char *dropped, const char *kept, ip_error *error) {
    const char *pair[] = {kept, dropped};
    for (int i = 0; i < 2 && sheet->count < IP_COUNT_OF(sheet->paths); i++, sheet->count++)
        if (pair[i] && !(sheet->paths[sheet->count] = ip_arena_copy_string(&sheet->arena, pair[i])))
            return ip_fail_memory(error);
    return true;
}

static void paste(const painter *self, size_t cell, const ip_work *work) {
    size_t pair = cell / 2, row_bytes = (size_t)work->shape.width * CHANNELS;
    size_t left = GAP + pair % PAIRS_A_ROW * PAIR + cell % 2 * CELL + (size_t)(CELL - work->shape.width) / 2;
    size_t top = GAP + pair / PAIRS_A_ROW * (CELL + GAP) + (size_t)(CELL - work->shape.height) / 2;
    for (size_t y = 0; y < (size_t)work->shape.height; y++)
        memcpy(self->canvas.pixels + (top + y) * self->canvas.stride + left * CHANNELS,
               work->output.body.data + y * row_bytes, row_bytes);
}

// Into every cell that shows it. An input that cannot be read leaves them empty.
static void paint(painter *self, const ip_input *input) {
    ip_work work = {.named_format = input->format, .output_format = IP_FORMAT_SAMPLES};
    bool made = false;
    for (size_t cell = 0; cell < self->sheet->count; cell++) {
        if (self->tried[cell] || !self->sheet->paths[cell] || strcmp(self->sheet->paths[cell], input->path) != 0)
            continue;
        self->tried[cell] = true;
        if (!made && ip_peek_bytes(input, SIZE_MAX, &self->shop.inputs, &work.input) &&
            ip_work_read_header(&self->shop, &work)) {
            ip_cpu_process(&self->shop, &work, self->options->cancelled);
            made = !work.error.kind;
        }
        if (made)
            paste(self, cell, &work);
    }
    ip_workshop_reset(&self->shop);
}

static bool paint_members(void *user, ip_piece *piece) {
    painter *self = user;
    for (size_t i = 0; i < piece->count; i++)
        if (ip_member_needs_work(&piece->members[i]))
            paint(self, &piece->members[i].input);
    bool wanted = false;
    for (size_t cell = 0; cell < self->sheet->count; cell++) {
        const char *path = self->sheet->paths[cell];
        bool waits = !self->tried[cell] && path && ip_lies_in(path, piece->archive->path);
        self->tried[cell] = self->tried[cell] || (waits && piece->is_last);
        wanted = wanted || waits;
    }
    ip_pieces_free(piece);
    return wanted;
}

// A kept one may be another shard's, so only its path tells where it lies.
static bool paint_path(painter *self, const char *path, ip_error *error) {
    char start[2 * PATH_MAX];
    struct stat status;
    *(char *)mempcpy(start, path, strnlen(path, sizeof start - 1)) = '\0';
    for (char *slash; stat(start, &status) != 0 && (slash = strrchr(start, '/'));)
        *slash = '\0';
    ip_input input = {start, start, .format = ip_format_of_path(start), .archive = ip_archive_kind_of(start)};
    if (!input.archive)
        paint(self, &input);
    ip_reading reading = {self->options, &(ip_inputs){0}, IP_GLANCE_BYTES};
    return (!input.archive || ip_read_members(&reading, &input, paint_members, self) || ip_fail_memory(error)) &&
           ip_check_cancelled(self->options, error);
}

static bool paint_all(painter *self, ip_arena *arena, ip_error *error) {
    int pairs = ip_max((int)self->sheet->count / 2, 1), rows = (pairs + PAIRS_A_ROW - 1) / PAIRS_A_ROW;
    ip_shape shape = {GAP + ip_min(pairs, PAIRS_A_ROW) * PAIR, GAP + rows * (CELL + GAP), CHANNELS};
    if (!ip_image_allocate(&self->canvas, shape, arena, error))
        return false;
    memset(self->canvas.pixels, GROUND, self->canvas.stride * (size_t)shape.height);
    for (size_t cell = 0; cell < self->sheet->count; cell++)
        if (self->sheet->paths[cell] && !self->tried[cell] && !paint_path(self, self->sheet->paths[cell], error))
            return false;
    return true;
}

bool ip_sheet_save(ip_sheet *sheet, const ip_setup *setup, ip_error *error) {
    ip_pipeline *pipeline = ip_pipeline_parse(THUMBNAIL, error);
    if (!pipeline)
        return false;
    ip_recipe recipe = ip_default_recipe(pipeline);
    recipe.max_pixels = setup->options->recipe.max_pixels;
    painter self = {sheet, setup->options, ip_workshop_for(&recipe)};
    bool good = paint_all(&self, &sheet->arena, error) &&
                ip_save_picture(setup, setup->sheet, &self.canvas, &sheet->arena, error);
    ip_workshop_free(&self.shop);
    ip_pipeline_free(pipeline);
    return good;
}
