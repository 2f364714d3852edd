// What a row's `notes` can say.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

// The resume journal stores these bits, so their values never change.
typedef enum ip_note {
    IP_NOTE_REDUCED_DEPTH = 1 << 0,
    IP_NOTE_FIRST_FRAME = 1 << 1,
    IP_NOTE_DAMAGED_EXIF = 1 << 2,
    IP_NOTE_NO_END_MARKER = 1 << 3,
    IP_NOTE_BLACK_PADDING = 1 << 4,
    IP_NOTE_EXTRA_CHANNELS = 1 << 5,
    IP_NOTE_GAIN_MAP = 1 << 6,
    IP_NOTE_DATA_LEFT_OUT = 1 << 7,
    IP_NOTE_PLACEMENT_LEFT_OUT = 1 << 8,
    IP_NOTE_PALETTE_EXPANDED = 1 << 9,
    IP_NOTE_BECAME_RGB = 1 << 10,
    IP_NOTE_LOWER_QUALITY = 1 << 11,
    IP_NOTE_HIGH_DYNAMIC_RANGE = 1 << 12,
    IP_NOTE_OTHER_KIND_OF_PNM = 1 << 13,
    IP_NOTE_PALETTE_LEFT_OUT = 1 << 14,
    IP_NOTE_INDICES_CHANGED = 1 << 15,
    IP_NOTE_UNCHECKED_LEFT_OUT = 1 << 20,
    IP_NOTE_NOT_LOSSLESS = 1 << 21,
    IP_NOTE_MAXIMUM_LEFT_OUT = 1 << 22,
} ip_note;

// NULL for a bit that is no note.
const char *ip_note_text(ip_note note);

// Whether the note says that the output lacks something that the input has.
bool ip_note_is_loss(ip_note note);

IP_END_C
