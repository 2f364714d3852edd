#include "parity/jpeg_scripts.h"

#include "codec/jpeg/script.h"

#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

enum { LAST = DCTSIZE2 - 1, LAST_SMOOTHED = 9, NOT_SENT = -1 };

typedef struct writer {
    jpeg_scan_info *scans;
    int count, components;
    bool has_coarse_quantisers; // with which a DC value that lacks bits is beyond what a picture can have
    int lowest_bits[IP_JPEG_MAX_COMPONENTS][DCTSIZE2];
} writer;

// `members` has a bit for each component. It refines what has been sent, by one bit, and sends the rest down to
// `shift`.
static void add_scan(writer *script, int members, int first, int last, int shift) {
    jpeg_scan_info *scan = &script->scans[script->count++];
    *scan = (jpeg_scan_info){.Ss = first, .Se = last, .Al = shift};
    for (int component = 0; component < script->components; component++) {
        if (!(members >> component & 1))
            continue;
        int *bits = script->lowest_bits[component];
        scan->component_index[scan->comps_in_scan++] = component;
        if (bits[first] != NOT_SENT) {
            scan->Ah = bits[first];
            scan->Al = bits[first] - 1;
        }
        for (int k = first; k <= last; k++)
            bits[k] = scan->Al;
    }
}

// It picks among such scans by their size: DC whole, and AC in two bands with up to three bits held back.
static void like_mozjpeg(writer *script, test_random *random) {
    add_scan(script, random_between(random, 0, 1) ? 1 : 7, 0, 0, 0);
    for (int component = 0; component < script->components; component++) {
        int split = random_between(random, 2, 18), shift = random_between(random, 0, component ? 2 : 3);
        if (script->lowest_bits[component][0] == NOT_SENT)
            add_scan(script, 1 << component, 0, 0, 0);
        add_scan(script, 1 << component, 1, split, shift);
        add_scan(script, 1 << component, split + 1, LAST, shift);
        while (script->lowest_bits[component][1] > 0)
            add_scan(script, 1 << component, 1, LAST, 0);
    }
}

static void add_random_dc_scan(writer *script, test_random *random, int component) {
    int members = 1 << component;
    for (int other = 0; other < script->components; other++)
        if (script->lowest_bits[other][0] == script->lowest_bits[component][0] && random_between(random, 0, 1))
            members |= 1 << other;
    // The blocks that only fill up an MCU miss the bits of scans with one component.
    add_scan(script, members, 0, 0, random_between(random, 0, script->has_coarse_quantisers ? 1 : 4));
}

// The widest band around `k`, within the bounds, whose coefficients are equally far.
static void add_band_around(writer *script, int component, int k, int lowest, int highest, int shift) {
    const int *bits = script->lowest_bits[component];
    int first = k, last = k;
    while (first > lowest && bits[first - 1] == bits[k])
        first--;
    while (last < highest && bits[last + 1] == bits[k])
        last++;
    add_scan(script, 1 << component, first, last, shift);
}

static void add_random_scans(writer *script, test_random *random) {
    for (int left = random_between(random, 0, 14); left > 0; left--) {
        int component = random_between(random, 0, script->components - 1);
        int k = script->lowest_bits[component][0] == NOT_SENT ? 0 : ip_max(random_between(random, -8, LAST), 0);
        if (script->lowest_bits[component][k] == 0)
            continue;
        if (k == 0)
            add_random_dc_scan(script, random, component);
        else
            add_band_around(script, component, k, ip_max(random_between(random, -40, k), 1),
                            ip_min(random_between(random, k, 2 * LAST), LAST), random_between(random, 0, 3));
    }
    for (int component = 0; component < script->components; component++) {
        while (script->lowest_bits[component][0] == NOT_SENT ||
               (script->has_coarse_quantisers && script->lowest_bits[component][0] > 0))
            add_random_dc_scan(script, random, component);
        for (int k = 1; k <= LAST_SMOOTHED; k++)
            while (script->lowest_bits[component][k] != 0)
                add_band_around(script, component, k, 1, LAST, random_between(random, 0, 2));
    }
}

static void add_sequential_scans(writer *script, test_random *random) {
    int first = script->components == 1 ? 1 : random_between(random, 1, 6),
        rest = (1 << script->components) - 1 - first;
    int second = rest & random_between(random, 0, 7);
    const int groups[] = {first, second, rest - second};
    for (size_t i = 0; i < IP_COUNT_OF(groups); i++)
        if (groups[i])
            add_scan(script, groups[i], 0, LAST, 0);
}

void apply_script(struct jpeg_compress_struct *codec, const jpeg_recipe *recipe) {
    if (recipe->script == SCRIPT_ONE_SCAN)
        return;
    if (recipe->script == SCRIPT_LIBJPEG || recipe->script == SCRIPT_UNFINISHED) {
        jpeg_simple_progression(codec);
        codec->num_scans -= recipe->script == SCRIPT_UNFINISHED;
        return;
    }
    size_t bytes = 2 * sizeof(jpeg_scan_info) * IP_JPEG_MOST_SCANS;
    writer script = {codec->mem->alloc_small((j_common_ptr)codec, JPOOL_PERMANENT, bytes), 0, codec->num_components,
                     recipe->quality < 50};
    memset(script.lowest_bits, NOT_SENT, sizeof script.lowest_bits);
    test_random random = {recipe->script_seed};
    if (recipe->script == SCRIPT_MOZJPEG)
        like_mozjpeg(&script, &random);
    else if (recipe->script == SCRIPT_RANDOM)
        add_random_scans(&script, &random);
    else
        add_sequential_scans(&script, &random);
    codec->scan_info = script.scans;
    codec->num_scans = script.count;
}
