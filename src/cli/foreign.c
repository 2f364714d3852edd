#include "cli/foreign.h"

#include <imgpipe.h>

#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 31 };

// What stands in backquotes is typed as it is; a test runs it. No word may be a short option with a valid value, as
// "fpng" would be.
static const struct {
    const char *words, *advice;
} habits[] = {
    {"resize thumbnail scale sample geometry adaptive-resize size width height",
     "write `-p resize:fit=800` to shrink into a box, `-p resize:800x600` for an exact size, or "
     "`-p resize:scale=0.5` for 50%"},
    {"filter interpolate", "write it into the stage, as in `-p resize:fit=800,filter=bicubic`"},
    {"crop shave chop extract", "write `-p crop:640x480` for the centre, or `-p crop:640x480,x=10,y=20`"},
    {"gravity", "crop and pad work from the centre; place a crop with `-p crop:640x480,x=0,y=0`, and an overlay "
                "with its at="},
    {"extent border bordercolor frame", "write `-p pad:800x600,color=white`, or `-p pad:border=10,color=black`"},
    {"rotate", "write `-p rotate:90`, or any other angle"},
    {"affine shear", "write the matrix, as in `-p affine:1/0.2/0/0/1/0`"},
    {"trim fuzz", "write `-p trim`, or with a tolerance in levels `-p trim:25`"},
    {"deskew", "write `-p deskew`"},
    {"clahe", "write `-p 'gray clahe'`"},
    {"perfect", "write `--lossless`"},
    {"flip vflip", "write `-p flip:vertical` for upside down, or `-p flip:horizontal` for a mirror image"},
    {"flop hflip", "write `-p flip:horizontal`"},
    {"transpose", "write `-p transpose`"},
    {"transverse", "write `-p 'transpose rotate:180'`"},
    {"auto-orient autorotate orient", "pictures are turned upright anyway, unless `--no-orient` is given"},
    {"grayscale greyscale gray grey", "write `-p gray`"},
    {"colorspace type profile intent icc", "write `-p srgb` to convert from the file's profile, `-p gray` or `-p rgb`"},
    {"flatten alpha noalpha blend_alpha", "write `-p flatten`, or with a colour `-p flatten:black`"},
    {"negate", "write `-p invert`"},
    {"gamma", "write `-p gamma:2.2`"},
    {"level normalize auto-level contrast contrast-stretch linear-stretch brightness-contrast",
     "write `-p levels:20/235`, or `-p equalize`"},
    {"modulate", "write `-p 'brightness:1.1 saturation:1.2 hue:0.05'`"},
    {"posterize", "write the bits to keep, as in `-p posterize:4`"},
    {"solarize", "write `-p solarize:128`"},
    {"equalize", "write `-p equalize`"},
    {"threshold auto-threshold monochrome", "write `-p threshold:127`, or `-p threshold:otsu`"},
    {"color-matrix recolor sepia-tone",
     "write the matrix, as for sepia in `-p recolor:0.393/0.769/0.189/0.349/0.686/0.168/0.272/0.534/0.131`"},
    {"blur gaussian-blur gaussian smooth", "write `-p gaussian:2` with the sigma, or `-p blur:3` for a box"},
    {"sharpen unsharp adaptive-sharpen", "write `-p sharpen`, or `-p sharpen:1.5,sigma=2`"},
    {"median despeckle statistic", "write `-p median:1`"},
    {"morphology", "write `-p erode:1` or `-p dilate:1`"},
    {"convolve", "write `-p convolve:1/2/1/2/4/2/1/2/1`"},
    {"edge canny", "write `-p sobel`"},
    {"composite compose watermark dissolve", "write -p overlay:logo.png,at=bottom-right,opacity=0.6"},
    {"identify ping print histogram verbose v", "write `--report -` for a row on each file, and `-p stats` or "
                                                "`-p histogram` to measure"},
    {"strip copy", "EXIF and XMP are left out anyway, except in place; choose with `--metadata none` or "
                   "`--metadata all`"},
    {"interlace", "write `--progressive` for JPEG; there is no interlaced PNG"},
    {"sampling-factor", "write `--subsampling 444`, or 422 or 420"},
    {"define compress m near_lossless preset",
     "the encoders' settings are `-q 85`, `--subsampling 444`, `--lossless` and `--png-level 9`"},
    {"optimise optimized", "write `--optimize`"},
    {"density units resample", "write `--dpi 300`, which leaves the pixels as they are"},
    {"coalesce adjoin", "write `--pages all`, which gives every page, and frames as a browser shows them"},
    {"path outfile outdir out output-dir write", "write `-o out/` for a folder, or `-o out.png` for a file"},
    {"i in input", "name the inputs without an option"},
    {"r R recursive recurse", "folders are read with all that is below them anyway"},
    {"y force clobber", "write `--overwrite`"},
    {"mt parallel jobs workers", "all cores are used anyway; `-j 4` sets their number"},
    {"limit maxmemory", "write `--memory 512M`, `--max-pixels 100M` or `-j 4`"},
    {"monitor progress", "a terminal shows the progress anyway"},
    {"repage page baseline", "leave it out; imgpipe needs nothing of the kind"},
    {"annotate append arithmetic channel charcoal clip clut colorize colors combine comment "
     "dct debug decipher deconstruct delay delete direction display dispose distort dither draw drop "
     "duplicate emboss enhance evaluate exact family fast features fft fill floodfill font function fx "
     "hald-clut highlight-color hint hough-lines implode jpeg_like label layers loop noise opaque "
     "ordered-dither paint pass perceptible pointsize polaroid poly pre precision preview process "
     "psnr qrange qslots qtables quant-table quantize remap restart roll scans segment separate set sharp_yuv "
     "splice stroke swirl tile tint transparent vignette wave",
     "there is none yet; `imgpipe help` lists the options and the stages"},
};

static bool is_same(const char *typed, const char *word) {
    return strcmp(typed, word) == 0;
}

static bool is_slip(const char *typed, const char *word) {
    return strncmp(typed, word, SURE_LETTERS) == 0 && imgpipe_suggest(typed, (const char *[]){word, NULL});
}

static const char *find_advice(const char *argument, bool (*matches)(const char *typed, const char *word)) {
    size_t signs = strspn(argument, "-+");
    char typed[LONGEST_WORD + 2], word[LONGEST_WORD + 1];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(argument + signs, "="), argument + signs);
    for (size_t i = 0; signs && i < sizeof habits / sizeof habits[0]; i++) {
        for (const char *rest = habits[i].words; *rest; rest += strspn(rest, " ")) {
            rest += snprintf(word, sizeof word, "%.*s", (int)strcspn(rest, " "), rest);
            if (matches(typed, word))
                return habits[i].advice;
        }
    }
    return NULL;
}

const char *foreign_advice(const char *argument) {
    return find_advice(argument, is_same);
}

const char *foreign_advice_for_slip(const char *argument) {
    return find_advice(argument, is_slip);
}
