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
    }
    return NULL;
}

bool ip_note_is_loss(ip_note note) {
    return note & (IP_NOTE_REDUCED_DEPTH | IP_NOTE_FIRST_FRAME);
}
