// The parsers of `--metadata public`. What they write, they read again without a loss.
#include "fuzz/fuzz.h"

#include "codec/metadata/exif.h"
#include "codec/metadata/public/screen.h"

typedef ip_bytes block_screen(ip_screen *screen, ip_bytes block);

static ip_bytes screen_twice(block_screen *run, ip_bytes block, ip_arena *arena) {
    ip_screen first = {arena}, second = {arena};
    ip_bytes once = run(&first, block);
    run(&second, once);
    require(!first.out_of_memory && !second.unreadable);
    return once;
}

static void check_exif(ip_bytes exif, ip_arena *arena) {
    ip_directory first, details;
    ip_entry entry;
    if (ip_directory_first(exif, &first)) {
        require(!ip_directory_find(&first, IP_TAG_GPS_DIRECTORY, &entry));
        require(!ip_directory_child(&first, IP_TAG_EXIF_DIRECTORY, &details) ||
                !ip_directory_find(&details, 37500, &entry));
    }
    ip_error error;
    require(ip_exif_state_dpi(&exif, 300, arena, &error) && ip_exif_summarise(exif).dpi_x == 300);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_bytes block = {data, size};
    ip_arena arena = {0};
    check_exif(screen_twice(ip_screen_exif, block, &arena), &arena);
    screen_twice(ip_screen_xmp, block, &arena);
    screen_twice(ip_screen_iptc, block, &arena);
    screen_twice(ip_screen_photoshop, block, &arena);

    ip_screen screen = {&arena};
    ip_screen_comment(&screen, block);
    ip_screen_jpeg_remarks(&screen, &(ip_metadata){.xmp = block, .remarks = block});
    ip_screen_png_remarks(&screen, &(ip_metadata){.remarks = block});
    ip_screen_tiff_remarks(&screen, &(ip_metadata){.remarks = block});
    ip_error error;
    require(ip_exif_state_dpi(&block, 300, &arena, &error));
    ip_arena_free(&arena);
    return 0;
}
