// The stage descriptor. Each filters/NAME/stage.c defines `const ip_stage ip_stage_NAME`, and the build lists them in
// ip_stages. The parser, the help, the reference page, the parity tests and the benchmark all read it.
#pragma once

#include "core/geometry.h"
#include "core/notes.h"
#include "pipeline/derived.h"
#include "pipeline/operation.h"

IP_BEGIN_C

enum { IP_MAX_PARAMETERS = 16, IP_MAX_EXAMPLES = 12, IP_MOST_DRAWN_STAGES = 16 };

typedef enum ip_parameter_type {
    IP_INTEGER,  // `integer`
    IP_NUMBER,   // `number`
    IP_INTEGERS, // `numbers`, `count`: whole numbers separated by /
    IP_NUMBERS,  // `numbers`, `count`
    IP_SIZE,     // `width`, `height`: WxH, or N, which sets both and `count` to 1
    IP_COLOR,    // `color`: typed in sRGB, and restated for the picture's profile before `plan` sees it
    IP_WORD,     // only one of `words`
    IP_TEXT,     // `text`, such as a file name
} ip_parameter_type;

typedef struct ip_parameter {
    const char *name;
    const char *summary;
    ip_parameter_type type;
    double minimum, maximum;  // of each number
    int fewest, most;         // items of a list
    const char *const *words; // NULL-terminated; beside any other type, these are accepted too
    const char *fallback;     // the default, as a user would type it
    bool required;
    bool is_level;   // in the image's own values, so with --depth keep its maximum is 65535
    bool named_only; // the first parameter takes a value without `name=`, unless this is set
} ip_parameter;

typedef struct ip_value {
    bool given; // typed by the user; otherwise it holds the fallback, or zeros
    int word;   // the index in `words`, or -1
    int integer;
    double number;
    const double *numbers;
    int count;
    int width, height;
    ip_color color;
    const char *text; // as typed, without quotes, for every type; NULL when there is no value
} ip_value;

// One mention of a stage in a pipeline.
typedef struct ip_stage_use {
    const struct ip_stage *stage;
    ip_bytes text;                      // as typed
    ip_value values[IP_MAX_PARAMETERS]; // in the order of the stage's parameters
    ip_bytes asset;                     // what `prepare` loaded or derived
    const char *report_name;            // for a measuring stage: its name, or the value of `as=`
    int report_slot;                    // its index among the measuring stages, or -1
} ip_stage_use;

// A measurement over some images that all had these channels and samples.
typedef struct ip_measurement {
    const uint64_t *words;
    int channels;
    ip_sample sample;
} ip_measurement;

// Only measurements of one kind can be merged. The 8-bit kinds come first, by their channels.
enum { IP_MEASUREMENT_KINDS = 2 * IP_MAX_CHANNELS };

static inline int ip_measurement_kind(ip_measurement measurement) {
    return measurement.channels - 1 + (measurement.sample == IP_U16 ? IP_MAX_CHANNELS : 0);
}

static inline ip_measurement ip_measurement_of_kind(const uint64_t *words, int kind) {
    ip_measurement measurement = {words, kind % IP_MAX_CHANNELS + 1, kind < IP_MAX_CHANNELS ? IP_U8 : IP_U16};
    return measurement;
}

// How a measuring stage's result is shown. The parser gives such a stage an `as=NAME` parameter.
typedef struct ip_reporter {
    const ip_operation *operation;
    void (*write_json)(ip_measurement measurement, ip_text *json);
    // Lines for a person, at most `columns` wide: a chart or table, and the brief form for the closing summary.
    void (*show)(ip_measurement measurement, int columns, ip_text *text);
    void (*summarise)(ip_measurement measurement, ip_text *text); // optional
    // Optional. Draws the whole run's totals for the file named by the stage's parameter `plot_parameter`.
    bool (*plot)(const ip_measurement *totals, int count, ip_arena *arena, ip_image *picture, ip_error *error);
    int plot_parameter;
    const ip_operation *operations_16[IP_MAX_CHANNELS]; // by channels, for a stage that takes 16 bits
} ip_reporter;

// The operation that knows this measurement's size, and how to merge it.
static inline const ip_operation *ip_reported_operation(const ip_reporter *reporter, ip_measurement measurement) {
    bool has_own = measurement.sample == IP_U16 && reporter->operations_16[0];
    return has_own ? reporter->operations_16[measurement.channels - 1] : reporter->operation;
}

typedef enum ip_placement {
    IP_ANYWHERE,
    IP_SETS_COLORS, // converts from the file's profile, so it follows only stages that keep colours or measure
    IP_SETS_SAMPLE, // only a stage that sets the layout may follow
    IP_SETS_LAYOUT, // last
} ip_placement;

typedef struct ip_planner ip_planner;
typedef struct ip_drawing ip_drawing;

typedef struct ip_stage {
    const char *name;
    const char *summary;     // one line, no full stop
    const char *description; // the result, exactly, in a few sentences
    const char *pattern;     // map, gather, stencil...
    const char *equal_to;    // the library function that gives the same pixels, if any
    ip_parameter parameters[IP_MAX_PARAMETERS];
    const char *examples[IP_MAX_EXAMPLES]; // the first is pictured in the reference; tests and benchmarks run them all
    ip_placement placement;
    bool keeps_colors;  // it only moves, mixes or adds pixels, which are still in the file's colours afterwards
    bool takes_16_bits; // any other stage fails an image of IP_U16 before it is planned
    bool may_drop;      // some images, which then have no output
    bool converts_inks; // it asks for RGB, so a CMYK or Lab file cannot keep its coded pixels
    const ip_reporter *reporter;

    // Optional, once for a pipeline: checks values against each other and loads `asset`. Fails with IP_ERROR_USAGE.
    bool (*prepare)(ip_stage_use *use, ip_arena *arena, ip_error *error);

    // Adds no, one or several steps for an image of the shape `source`. Pure. Fails with IP_ERROR_INPUT, or
    // with IP_ERROR_DROPPED to leave the image out.
    bool (*plan)(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error);

    // For a stage whose steps depend on the pixels. Its `plan` ends with a measuring step, and planning pauses until
    // that has run. This then adds the rest. Until then, estimates assume that it adds nothing.
    bool (*plan_measured)(const ip_stage_use *use, ip_measurement measurement, ip_planner *planner, ip_error *error);

    // A random stage has this in place of `plan`. It writes up to IP_MOST_DRAWN_STAGES plain stages, with the means of
    // pipeline/draw.h, and those are planned.
    bool (*draw)(const ip_stage_use *use, ip_shape source, ip_drawing *drawing, ip_error *error);
} ip_stage;

// In alphabetical order.
extern const ip_stage *const ip_stages[];
extern const size_t ip_stage_count;

// Appends a step from the current shape to `target`, with `constants_size` zeroed bytes at `constants`. NULL, with
// `error` set, when `target` is over the size limit or memory runs out.
ip_step *ip_add_step(ip_planner *planner, const ip_operation *operation, ip_shape target, size_t constants_size,
                     ip_error *error);

// Tells where the stage puts the points of its source.
void ip_planner_move(ip_planner *planner, ip_geometry move);

// The image is dropped unless `holds`, which fails with IP_ERROR_DROPPED, accepts the last step's measurement.
typedef bool ip_judge(ip_measurement measurement, double limit, ip_error *error);
bool ip_planner_require(ip_planner *planner, ip_judge *holds, double limit, ip_error *error);

// Fails, and names `depth:8`, if the picture so far has 16 bits. The planner asks it for a stage without
// `takes_16_bits`.
bool ip_planner_check_8_bits(const ip_planner *planner, ip_error *error);

// The level that stands for white in a 16-bit picture: its file's, such as 4095, until a stage has made new tones.
int ip_planner_white(const ip_planner *planner);

// For the image's row.
void ip_planner_note(ip_planner *planner, ip_note note);

// For a size that may not fit an int yet: call this before making a shape of it.
bool ip_planner_check_size(const ip_planner *planner, int64_t width, int64_t height, ip_error *error);

// The shape after the steps so far, --background, and memory that lives as long as the plan.
ip_shape ip_planner_shape(const ip_planner *planner);
ip_color ip_planner_background(const ip_planner *planner);
bool ip_planner_background_was_given(const ip_planner *planner);
ip_arena *ip_planner_arena(ip_planner *planner);

// The profile under which pixels of 1 or 3 colours belong to the picture so far. It has no bytes for sRGB, for what
// is as good as sRGB, and for a profile that cannot be used.
bool ip_planner_profile(ip_planner *planner, int colors, ip_bytes *profile, ip_error *error);

// For a conversion: the file's own profile, which may be damaged, until it is forgotten; and whether the picture so far
// is gray or RGB as the file is.
ip_bytes ip_planner_file_profile(const ip_planner *planner);
bool ip_planner_fits_file_profile(const ip_planner *planner);
void ip_planner_forget_profile(ip_planner *planner);

// The result lives at least as long as the plan, and may be a step's asset.
bool ip_planner_derive(ip_planner *planner, const ip_derivation *derivation, ip_bytes *result, ip_error *error);

typedef struct ip_picture {
    ip_image image;
    int orientation;      // as in EXIF
    ip_bytes rgb_profile; // as ip_planner_profile gives it for 3 colours
} ip_picture;

// For `prepare`: reads and decodes a file.
bool ip_load_picture(const char *path, ip_arena *arena, ip_picture *picture, ip_error *error);

IP_END_C
