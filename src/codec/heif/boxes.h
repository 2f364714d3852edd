// The boxes of HEIC and AVIF, as far as libheif does not tell of them or misreads them.
#pragma once

#include "codec/codec.h"

typedef struct ip_heif_boxes {
    bool is_whole;
    bool is_compact;       // one `mini` box stands for all the others
    bool is_gray;          // no picture in it has chroma
    bool has_alpha;        // for any of its pictures
    bool is_rgb;           // and not luma and chroma, as only lossless coding has reason to be
    bool has_other_data;   // in boxes that no output takes over
    int pixels_per_chroma; // of an AVIF in colour
    uint32_t notes;
    ip_bytes meta; // the whole box
    size_t end;    // of the last box
} ip_heif_boxes;

ip_heif_boxes ip_heif_survey(ip_bytes file);

// Whether it has more blocks of metadata than the reader has taken.
bool ip_heif_has_other_blocks(ip_bytes file, int read);

// Replaces `file` by a copy that says the same in words that every libheif reads rightly, where it needs that:
// - Before version 1.18 libheif refuses a reference with two targets, as iOS 18 writes them.
// - It turns and crops alpha only by alpha's own properties, which early writers of AVIF left out.
bool ip_heif_restate(ip_bytes *file, const ip_heif_boxes *boxes, ip_arena *arena, ip_error *error);
