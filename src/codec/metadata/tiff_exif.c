// A TIFF file mixes its EXIF with the tags that store its pixels. This copies the EXIF part into a block of its own.
#include "codec/metadata/directory_copy.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/tiff_tags.h"

static bool describes(void *user, ip_offered_entry *offered) {
    (void)user;
    return offered->parent ||
           ip_tiff_role_of(offered->directory, &offered->entry, offered->is_sound) == IP_TAG_DESCRIBES;
}

bool ip_exif_from_tiff(const ip_directory *first, ip_arena *arena, ip_metadata *metadata, ip_error *error) {
    ip_directory_copy copy = {.wants = describes};
    if (!ip_copy_directories(first, arena, &copy, error))
        return false;
    if (copy.left_out)
        metadata->uncarried = "tags that cannot be read";
    metadata->exif = copy.block;
    return true;
}
