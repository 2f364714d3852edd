// What a format's walk over a file finds, behind the functions of pages.h.
#pragma once

#include "codec/formats.h"

typedef struct ip_pages ip_pages;

// What becomes of a frame's area before the next one is drawn.
typedef enum ip_disposal { IP_FRAME_STAYS, IP_FRAME_IS_CLEARED, IP_FRAME_IS_UNDONE } ip_disposal;

typedef struct ip_frame {
    ip_bytes coded;
    ip_rect area; // it may stick out of the canvas
    int delay;
    ip_disposal disposal;
    bool has_alpha, blends; // else it replaces what is below it

    // GIF's.
    ip_bytes colors;
    int transparent; // an index, or -1
    bool interlaced;
} ip_frame;

typedef struct ip_tiff_page {
    uint64_t directory_at;
    uint64_t shift; // of its pixels, for a slice without a directory of its own
    bool has_mask;
} ip_tiff_page;

typedef struct ip_page {
    ip_pages *all;
    int number;
    union {
        ip_frame frame;
        ip_tiff_page tiff;
    };
} ip_page;

struct ip_pages {
    ip_bytes file;
    const struct ip_mapping *mapping; // that holds it, or NULL
    ip_format format;
    ip_page *list;
    int count; // 0 for a file that is read like any other
    int loops;
    const char *uncarried; // as in ip_metadata

    // Of a TIFF.
    ip_bytes trailer;
    bool is_stack; // its first page describes them all

    // Of an animation.
    ip_bytes coding;          // what its frames share
    bool has_color, is_lossy; // in any frame
    ip_header header;
    ip_arena arena;
    struct ip_player *player;
};

bool ip_pages_add(ip_pages *pages, ip_page page, ip_error *error);

// Puts the page's number in front of the message. Returns false.
bool ip_blame_page(int number, ip_error *error);
