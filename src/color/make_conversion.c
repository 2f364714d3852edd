// Little CMS is asked for its optimised transform as a device link, whose curves, matrix or grid become our tables. A
// sample of colours then shows whether they give its values. If not, as a later version might have it, Little CMS
// converts all 2^24 colours itself.
#include "color/conversion.h"

#ifdef IP_WITH_LCMS
#include "color/transform.h"

#include <math.h>

// A link must have curves on both sides of a grid. Unless they are added, Little CMS samples the grid anew.
// NOLINTNEXTLINE(readability-non-const-parameter)
static cmsBool frame_grid(cmsPipeline **stages, cmsUInt32Number intent, cmsUInt32Number *from, cmsUInt32Number *to,
                          cmsUInt32Number *flags) { // NOLINT(readability-non-const-parameter)
    (void)intent, (void)from, (void)to, (void)flags;
    cmsContext context = cmsGetPipelineContextID(*stages);
    const cmsStage *last = cmsPipelineGetPtrToLastStage(*stages);
    if (!last || cmsStageType(last) != cmsSigCLutElemType)
        return FALSE;
    if (cmsPipelineStageCount(*stages) == 1)
        cmsPipelineInsertStage(*stages, cmsAT_BEGIN, cmsStageAllocToneCurves(context, 3, NULL));
    return cmsPipelineInsertStage(*stages, cmsAT_END, cmsStageAllocToneCurves(context, 3, NULL));
}

static cmsToneCurve *const *curves_of(const cmsStage *stage) {
    return ((const _cmsStageToneCurvesData *)cmsStageData(stage))->TheCurves;
}

static void *take_conversion(ip_conversion_form form, size_t size, ip_arena *arena, ip_bytes *conversion) {
    ip_conversion *head = ip_arena_take_zeroed(arena, size);
    if (head) {
        head->form = form;
        *conversion = (ip_bytes){(const uint8_t *)head, size};
    }
    return head;
}

static void make_curve(const ip_transform *transform, int colors, ip_arena *arena, ip_bytes *conversion) {
    ip_curve_conversion *curve = take_conversion(IP_CONVERT_BY_CURVE, sizeof *curve, arena, conversion);
    if (curve)
        ip_transform_grays(transform, colors, curve->levels);
}

// Written so that NaN is bounded too.
static int32_t fixed(double number) {
    return (int32_t)fmax(fmin(floor(number * IP_FULL_LIGHT + 0.5), INT32_MAX), INT32_MIN);
}

static uint8_t level_of(const cmsToneCurve *curve, int light) {
    double value = cmsEvalToneCurveFloat(curve, (float)light / IP_FULL_LIGHT);
    return (uint8_t)(((uint32_t)(fmax(fmin(value, 1), 0) * 65535 + 0.5) + 128) / 257);
}

// The curve rises, so a stretch with one level at both ends has it throughout.
static void fill_levels(const cmsToneCurve *curve, uint8_t *levels) {
    enum { STRETCH = 8 };
    levels[0] = level_of(curve, 0);
    for (int first = 0; first < IP_FULL_LIGHT; first += STRETCH) {
        levels[first + STRETCH] = level_of(curve, first + STRETCH);
        for (int light = first + 1; light < first + STRETCH; light++)
            levels[light] = levels[light - 1] == levels[first + STRETCH] ? levels[light - 1] : level_of(curve, light);
    }
}

static void make_matrix(cmsStage *const *stages, ip_arena *arena, ip_bytes *conversion) {
    ip_matrix_conversion *matrix = take_conversion(IP_CONVERT_BY_MATRIX, sizeof *matrix, arena, conversion);
    if (!matrix)
        return;
    const _cmsStageMatrixData *numbers = cmsStageData(stages[1]);
    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < 3; i++)
            matrix->rows[c][i] = fixed(numbers->Double[3 * c + i]);
        // Little CMS scales an offset once, not twice like the products that it is added to.
        matrix->rows[c][3] = fixed((numbers->Offset ? numbers->Offset[c] : 0) + 0.5);
        for (int level = 0; level < IP_CURVE_LEVELS; level++)
            matrix->light[c][level] = fixed(cmsEvalToneCurveFloat(curves_of(stages[0])[c], (float)(level / 255.0)));
    }
    fill_levels(curves_of(stages[2])[0], matrix->levels);
}

static ip_grid_conversion *take_grid(uint32_t side, ip_arena *arena, ip_bytes *conversion) {
    size_t size = sizeof(ip_grid_conversion) + (size_t)side * side * side * sizeof(uint64_t);
    ip_grid_conversion *grid = take_conversion(IP_CONVERT_BY_GRID, size, arena, conversion);
    if (grid)
        grid->side = side;
    return grid;
}

static uint64_t node_of(uint64_t red, uint64_t green, uint64_t blue) {
    return red | green << 16 | blue << 32;
}

static void make_grid(cmsStage *const *stages, ip_arena *arena, ip_bytes *conversion) {
    const _cmsStageCLutData *table = cmsStageData(stages[1]);
    uint32_t side = table->Params->nSamples[0];
    if (table->HasFloatValues || side < 2 || side >= IP_CURVE_LEVELS || table->nEntries != 3 * side * side * side)
        return;
    ip_grid_conversion *grid = take_grid(side, arena, conversion);
    if (!grid)
        return;
    for (int c = 0; c < 3; c++) {
        for (int level = 0; level < IP_CURVE_LEVELS; level++) {
            uint32_t scaled = cmsEvalToneCurve16(curves_of(stages[0])[c], (uint16_t)(level * 257)) * (side - 1);
            grid->places[c][level] = scaled + (scaled + 0x7FFF) / 0xFFFF;
        }
    }
    uint64_t *node = (uint64_t *)(grid + 1);
    for (const uint16_t *values = table->Tab.T; values < table->Tab.T + table->nEntries; values += 3)
        *node++ = node_of(values[0], values[1], values[2]);
}

static void make_whole_table(const ip_transform *transform, ip_arena *arena, ip_bytes *conversion) {
    ip_grid_conversion *grid = take_grid(IP_CURVE_LEVELS, arena, conversion);
    if (!grid)
        return;
    for (uint32_t level = 0; level < IP_CURVE_LEVELS; level++)
        grid->places[0][level] = grid->places[1][level] = grid->places[2][level] = level << 16;
    uint64_t *node = (uint64_t *)(grid + 1);
    for (uint32_t line = 0; line < IP_CURVE_LEVELS * IP_CURVE_LEVELS; line++) {
        uint32_t pixels[IP_CURVE_LEVELS];
        for (uint32_t blue = 0; blue < IP_CURVE_LEVELS; blue++)
            pixels[blue] = line >> 8 | (line & 255) << 8 | blue << 16;
        cmsDoTransform(transform->handle, pixels, pixels, IP_CURVE_LEVELS);
        for (int i = 0; i < IP_CURVE_LEVELS; i++)
            *node++ = 257 * node_of(pixels[i] & 255, pixels[i] >> 8 & 255, pixels[i] >> 16 & 255);
    }
}

// Leaves `conversion` empty where the link has no form that we know.
static void read_link(const ip_transform *transform, ip_arena *arena, ip_bytes *conversion) {
    const cmsStageSignature CURVES = cmsSigCurveSetElemType;
    cmsHPROFILE link = cmsTransform2DeviceLink(transform->handle, 4.3, 0);
    if (!link)
        return;
    const cmsPipeline *all = cmsReadTag(link, cmsSigAToB0Tag);
    cmsStage *stages[3];
    if (all &&
        cmsPipelineCheckAndRetreiveStages(all, 3, CURVES, cmsSigMatrixElemType, CURVES, stages, stages + 1, stages + 2))
        make_matrix(stages, arena, conversion);
    else if (all && cmsPipelineCheckAndRetreiveStages(all, 3, CURVES, cmsSigCLutElemType, CURVES, stages, stages + 1,
                                                      stages + 2))
        make_grid(stages, arena, conversion);
    cmsCloseProfile(link);
}

static uint32_t convert(const ip_conversion *conversion, uint32_t pixel) {
    if (conversion->form == IP_CONVERT_BY_GRID)
        return ip_convert_by_grid((const ip_grid_conversion *)conversion, pixel);
    return ip_convert_by_matrix((const ip_matrix_conversion *)conversion, pixel);
}

static bool agrees(const ip_transform *transform, ip_bytes conversion) {
    enum { SAMPLES = 8192 };
    uint32_t expected[SAMPLES];
    for (uint32_t i = 0; i < SAMPLES; i++)
        expected[i] = ip_sample_color(i);
    cmsDoTransform(transform->handle, expected, expected, SAMPLES);
    for (uint32_t i = 0; i < SAMPLES; i++)
        if (convert((const ip_conversion *)conversion.data, ip_sample_color(i)) != expected[i])
            return false;
    return true;
}

// Whether each level has one result, whatever its channel and the pixel's other two, as in profiles of sRGB's
// primaries. The result rises or falls with the others' light, so their darkest and brightest tell.
static bool is_one_curve(const ip_matrix_conversion *matrix) {
    for (uint32_t level = 0; level < IP_CURVE_LEVELS; level++) {
        uint32_t of_gray = convert(&matrix->head, level * 0x010101) & 255;
        for (int c = 0; c < 3; c++) {
            if (level > 0 && matrix->light[c][level] < matrix->light[c][level - 1])
                return false;
            for (uint32_t corner = 0; corner < 8; corner++) {
                uint32_t pixel = (ip_sample_color(corner) & ~(255U << 8 * c)) | level << 8 * c;
                if ((convert(&matrix->head, pixel) >> 8 * c & 255) != of_gray)
                    return false;
            }
        }
    }
    return true;
}

static void make_for_rgb(const ip_transform *transform, ip_arena *arena, ip_bytes *conversion) {
    read_link(transform, arena, conversion);
    const ip_conversion *made = (const ip_conversion *)conversion->data;
    if (!made || !agrees(transform, *conversion)) {
        *conversion = (ip_bytes){0};
        make_whole_table(transform, arena, conversion);
    } else if (made->form == IP_CONVERT_BY_MATRIX && is_one_curve((const ip_matrix_conversion *)made)) {
        make_curve(transform, 3, arena, conversion);
    }
}

bool ip_make_conversion(ip_bytes profile, int colors, ip_arena *arena, ip_bytes *conversion, ip_error *error) {
    cmsPluginOptimization plugin = {{cmsPluginMagicNumber, 2000, cmsPluginOptimizationSig, NULL}, frame_grid};
    // Little CMS would shorten a gray curve to 33 points, which is ten levels off in the shadows.
    cmsUInt32Number flags = colors == 1 ? cmsFLAGS_NOOPTIMIZE : 0;
    ip_transform transform;
    if (!ip_transform_open(&transform, profile, (ip_bytes){0}, colors, flags, &plugin, error))
        return false;
    *conversion = (ip_bytes){0};
    if (colors == 1)
        make_curve(&transform, colors, arena, conversion);
    else
        make_for_rgb(&transform, arena, conversion);
    ip_transform_close(&transform);
    return conversion->size || ip_fail_memory(error);
}

#endif
