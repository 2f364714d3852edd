#include "core/notes.h"

const char *ip_note_text(ip_note note) {
    switch (note) {
    case IP_NOTE_REDUCED_DEPTH:
        return "samples of up to 16 bits were reduced to 8";
    case IP_NOTE_FIRST_FRAME:
        return "only the first frame or page was read";
    case IP_NOTE_DAMAGED_EXIF:
        return "the EXIF data is damaged";
    case IP_NOTE_NO_END_MARKER:
        return "the end marker is missing";
    case IP_NOTE_BLACK_PADDING:
        return "an image without alpha was padded with black; give pad a colour, as in pad:512,color=white";
    case IP_NOTE_EXTRA_CHANNELS:
        return "bands or channels beyond colour and alpha were left out";
    case IP_NOTE_GAIN_MAP:
        return "a gain map for high dynamic range was left out";
    case IP_NOTE_DATA_LEFT_OUT:
        return "data beside the picture that the output cannot carry was left out";
    case IP_NOTE_PLACEMENT_LEFT_OUT:
        return "map coordinates or a calibration were left out";
    case IP_NOTE_PALETTE_EXPANDED:
        return "a palette's indices were replaced by their colours; --palette indices keeps them";
    case IP_NOTE_BECAME_RGB:
        return "CMYK or Lab was replaced by RGB";
    case IP_NOTE_LOWER_QUALITY:
        return "the replacement has a lower quality or coarser chroma than the original; see -q and --subsampling";
    case IP_NOTE_HIGH_DYNAMIC_RANGE:
        return "high dynamic range (HDR) was not tone-mapped; the stage srgb does that";
    case IP_NOTE_OTHER_KIND_OF_PNM:
        return "the picture does not fit .pbm or .pgm and was written as another kind of PNM; gray or threshold makes "
               "it fit";
    case IP_NOTE_PALETTE_LEFT_OUT:
        return "a palette's indices were written as levels, which JPEG and lossy WebP change; PNG and TIFF keep the "
               "palette with one channel";
    case IP_NOTE_INDICES_CHANGED:
        return "a stage blended or changed a palette's indices; resize and rotate keep them with filter=nearest";
    case IP_NOTE_UNCHECKED_LEFT_OUT:
        return "metadata that could not be checked for location and serial numbers was left out";
    case IP_NOTE_NOT_LOSSLESS:
        return "the JPEG was encoded with loss; --lossless only turns, flips and crops a JPEG's whole blocks";
    case IP_NOTE_MAXIMUM_LEFT_OUT:
        return "the samples' maximum is below 65535, and the output does not state it";
    }
    return NULL;
}

bool ip_note_is_loss(ip_note note) {
    return note & (IP_NOTE_REDUCED_DEPTH | IP_NOTE_FIRST_FRAME | IP_NOTE_EXTRA_CHANNELS | IP_NOTE_GAIN_MAP |
                   IP_NOTE_DATA_LEFT_OUT | IP_NOTE_PLACEMENT_LEFT_OUT | IP_NOTE_PALETTE_EXPANDED | IP_NOTE_BECAME_RGB |
                   IP_NOTE_LOWER_QUALITY | IP_NOTE_PALETTE_LEFT_OUT | IP_NOTE_INDICES_CHANGED |
                   IP_NOTE_UNCHECKED_LEFT_OUT | IP_NOTE_NOT_LOSSLESS | IP_NOTE_MAXIMUM_LEFT_OUT);
}
