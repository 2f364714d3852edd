#include "cli/options.h"

#include <string.h>

#define AT(member) offsetof(cli_request, member)
#define WORDS(...)                                                                                                     \
    .words = (const char *const[]) {                                                                                   \
        __VA_ARGS__, NULL                                                                                              \
    }

enum {
    RUN = COMMAND_RUN,
    JOBS = COMMAND_RUN | COMMAND_CHECK,
    READERS = JOBS | COMMAND_COMPARE,
    ALL = READERS | COMMAND_DEVICES | COMMAND_HELP,
};

const cli_option cli_options[] = {
    {"output", 'o', "PATH", OPTION_PATH, AT(job.output), RUN, .heading = "What to do",
     .help = "A folder if it ends in /, is one already or has no image suffix; otherwise a file. - is standard output, "
             "and needs -f. Needed unless a stage measures."},
    {"pipeline", 'p', "STAGES", OPTION_PIPELINE, AT(pipeline), RUN,
     .help = "Stages separated by spaces, such as 'gray blur:3'. May be repeated."},
    {"variant", 0, "NAME=STAGES", OPTION_LIST, AT(variants), RUN,
     .help = "After -p, run these stages and write STEM-NAME.SUFFIX. May be repeated; each input is decoded once."},
    {"seed", 0, "N", OPTION_WHOLE, AT(seed), RUN,
     .help = "For random stages, whose draws follow from it and the input's relative path. Default: 0."},
    {"report", 0, "FILE", OPTION_PATH, AT(job.report), JOBS,
     .help = "Write one line of JSON for each input. - is standard output, the default when a stage measures."},
    {"summary", 0, "FILE", OPTION_PATH, AT(job.summary), JOBS, .help = "Write the closing summary as JSON."},
    {"files-from", 0, "FILE", OPTION_PATH, AT(job.files_from), JOBS,
     .help = "Read the inputs' names from a list, one a line. - is standard input."},
    {"null", '0', NULL, OPTION_FLAG, AT(job.null_separated), JOBS, .help = "That list separates names by NUL."},
    {"keep-order", 0, NULL, OPTION_FLAG, AT(job.keep_order), JOBS,
     .help = "Keep the order of the arguments and the list, repeats included, in the report and a stack."},

    {"format", 'f', "FORMAT", OPTION_TEXT, AT(options.format), RUN, .heading = "Formats",
     WORDS("png", "jpeg", "webp", "avif", "tiff", "pnm", "npy"),
     .help = "png, jpeg, webp, avif, tiff, pnm or npy; into a folder several, as in jpeg,webp. Default: the output's "
             "suffix, or in a folder the input's format."},
    {"quality", 'q', "N", OPTION_TEXT, AT(options.qualities), RUN, WORDS("keep"),
     .help = "JPEG, WebP and AVIF quality, 1 to 100, or by format as in 80,avif=55. keep gives a JPEG its source's "
             "tables and subsampling. Default: 90."},
    {"optimize", 0, NULL, OPTION_FLAG, AT(options.optimize), RUN,
     .help = "Take more time for smaller JPEG, PNG and TIFF files with the same pixels."},
    {"tune", 0, "FOR", OPTION_CHOICE, AT(options.tune), RUN, WORDS("none", "perceptual"),
     .help = "perceptual writes JPEG that looks as good in fewer bytes, and implies --optimize. Default: none."},
    {"subsampling", 0, "S", OPTION_CHOICE, AT(options.subsampling), RUN, WORDS("420", "422", "444"),
     .help = "JPEG and AVIF chroma: 420 (default), 422 or 444."},
    {"progressive", 0, NULL, OPTION_FLAG, AT(options.progressive), RUN, .help = "Write progressive JPEG."},
    {"lossless", 0, NULL, OPTION_FLAG, AT(options.lossless), RUN,
     .help = "Write lossless WebP or AVIF; turn, flip and crop JPEGs without encoding them anew. A lossless WebP stays "
             "so anyway, unless -q is given."},
    {"png-level", 0, "LEVEL", OPTION_NUMBER, AT(options.png_level), RUN, WORDS("fast"), .most = 9,
     .help = "fast (default), or 1 to 9 through libpng; 6 to 9 are usually smaller."},
    {"metadata", 0, "KEPT", OPTION_CHOICE, AT(options.metadata), RUN, WORDS("none", "color", "all", "public"),
     .first_choice = IMGPIPE_METADATA_NONE,
     .help = "color keeps the ICC profile and DPI; all adds EXIF and XMP; public is all less location, serial numbers "
             "and maker notes; none. Default: color, but all where an output replaces its input."},
    {"dpi", 0, "N", OPTION_NUMBER, AT(options.dpi), RUN, .most = 65535,
     .help = "The resolution that outputs state. The pixels stay as they are. Default: the input's."},
    {"no-orient", 0, NULL, OPTION_FLAG, AT(options.keep_orientation), READERS,
     .help = "Leave the pixels as stored, and keep the orientation tag."},
    {"palette", 0, "AS", OPTION_SWITCH, AT(options.palette_indices), JOBS, WORDS("colors", "indices"),
     .help = "Read a palette image as colors (default), or its indices as one channel, as masks need."},
    {"depth", 0, "BITS", OPTION_SWITCH, AT(options.keep_depth), JOBS, WORDS("8", "keep"),
     .help = "Reduce deeper samples to 8 (default), or keep those of 9 to 16 bits, with their stored values."},
    {"pages", 0, "WHICH", OPTION_TEXT, AT(job.pages), JOBS, WORDS("all"),
     .help = "Read all pages or frames, or some, as in 3, 2-5 or 2-. TIFF, WebP and npy hold them together; other "
             "formats give STEM-0001.SUFFIX. Default: the first alone."},
    {"background", 0, "COLOR", OPTION_TEXT, AT(options.background), RUN, WORDS("white", "black", "transparent"),
     .help =
         "What alpha is flattened on: white (default), another CSS colour name, transparent, #rrggbb or #rrggbbaa."},

    {"overwrite", 0, NULL, OPTION_FLAG, AT(job.overwrite), RUN, .heading = "Folders",
     .help = "Allow replacing existing files, the inputs included."},
    {"resume", 0, NULL, OPTION_FLAG, AT(job.resume), RUN,
     .help = "Continue an interrupted job. After a finished one, make only what is missing."},
    {"dry-run", 0, NULL, OPTION_FLAG, AT(dry_run), RUN,
     .help = "Show the inputs, the outputs and the plan, and write nothing."},
    {"fail-fast", 0, NULL, OPTION_FLAG, AT(job.fail_fast), JOBS, .help = "Stop at the first input that fails."},
    {"sync", 0, NULL, OPTION_FLAG, AT(job.sync), RUN, .help = "Flush every output to disk before it gets its name."},
    {"keep-suffix", 0, NULL, OPTION_FLAG, AT(job.keep_suffix), RUN, .help = "Name the PNG of a.jpg a.jpg.png."},
    {"keep-time", 0, NULL, OPTION_FLAG, AT(job.keep_time), RUN,
     .help = "Give each output its input's modification time."},
    {"follow-links", 0, NULL, OPTION_FLAG, AT(job.follow_links), JOBS, .help = "Walk into linked folders, each once."},
    {"shard", 0, "I/N", OPTION_TEXT, AT(job.shard), JOBS, WORDS("auto"),
     .help = "Do only share I of N, counted from 0. auto reads the rank from Slurm or MPI."},

    {"archives", 0, NULL, OPTION_FLAG, AT(job.archives), JOBS, .heading = "Archives and sets",
     .help = "Also read the tars and zips that a walk finds. Those that are named are always read."},
    {"unpack", 0, NULL, OPTION_FLAG, AT(job.unpack), RUN, .help = "Write the members of a.tar as files below a/."},
    {"pack", 0, "N", OPTION_NUMBER, AT(job.pack), RUN, .most = 1000000000,
     .help = "Write 000000.tar and so on, with N samples each, as WebDataset reads them."},
    {"sidecars", 0, "SUFFIXES", OPTION_TEXT, AT(job.sidecars), RUN,
     .help = "Files beside an image with its stem and one of these suffixes, as in txt,json, go where it goes."},
    {"dedupe", 0, "BITS", OPTION_WHOLE, AT(dedupe), RUN, .most = 32,
     .help = "Drop an input whose phash is within so many bits of an earlier one that was kept. Try 4."},
    {"hashes", 0, "REPORT...", OPTION_PATHS, AT(hashes), RUN,
     .help = "Let --dedupe decide by the reports of a first run with phash over the whole set, as shards must."},
    {"sheet", 0, "FILE", OPTION_PATH, AT(job.sheet), RUN,
     .help = "Draw the first 100 dropped inputs, each duplicate beside the one that was kept."},

    {"device", 'd', "DEVICE", OPTION_TEXT, AT(job.device), JOBS, .heading = "Resources", WORDS("auto", "cpu", "gpu"),
     .help = "auto (default), cpu, gpu for all of them, or a list such as gpu:0,2. The files are the same on each."},
    {"threads", 'j', "N", OPTION_NUMBER, AT(options.threads), READERS, .most = 1024,
     .help = "CPU threads. Default: OMP_NUM_THREADS, else the cores that this process may use."},
    {"memory", 0, "BYTES", OPTION_BYTES, AT(job.memory), JOBS,
     .help = "Host memory for work in flight, such as 512M. Default: 4G, or half of what the process may use."},
    {"max-pixels", 0, "N", OPTION_PIXELS, AT(options.max_pixels), READERS,
     .help = "The largest image accepted, before and after any stage. Default: 500M."},

    {"timings", 0, NULL, OPTION_FLAG, AT(job.timings), JOBS, .heading = "Messages",
     .help = "Show the time by phase and stage."},
    {"quiet", 0, NULL, OPTION_FLAG, AT(quiet), READERS,
     .help = "Show no progress and no summary, only failures and losses."},
    {"diff", 0, "PATH", OPTION_PATH, AT(diff), COMMAND_COMPARE,
     .help = "With compare: draw the differences into this picture, or for two folders into this folder."},
    {"json", 0, NULL, OPTION_FLAG, AT(json), COMMAND_HELP, .help = "With help: give all options and stages as JSON."},
    {"help", 'h', NULL, OPTION_FLAG, AT(help), ALL, .help = "Show the usage, the options and the stages."},
    {"version", 0, NULL, OPTION_FLAG, AT(version), ALL, .help = "Show the version."},
    {0},
};

_Static_assert(sizeof cli_options / sizeof cli_options[0] <= MOST_OPTIONS, "raise MOST_OPTIONS");

const cli_option *find_option(const char *spelling) {
    if (spelling[0] != '-' || !spelling[1])
        return NULL;
    const char *name = spelling + 2;
    size_t length = strcspn(name, "=");
    for (const cli_option *option = cli_options; option->name; option++) {
        bool same_name = strlen(option->name) == length && memcmp(option->name, name, length) == 0;
        if (spelling[1] == '-' ? same_name : spelling[1] == option->letter)
            return option;
    }
    return NULL;
}
