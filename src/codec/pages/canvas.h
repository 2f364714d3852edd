// Draws frames over each other as browsers do: on a clear canvas, whatever background the file names.
#pragma once

#include "codec/pages/list.h"

// A zeroed one is ready.
typedef struct ip_canvas {
    ip_image shown;
    ip_image covered; // by a frame that will be undone
} ip_canvas;

// Frames come in order from the first, which may come again. `patch` holds the frame's own pixels.
bool ip_canvas_draw(ip_canvas *canvas, const ip_page *page, const ip_image *patch, ip_arena *arena, ip_error *error);
