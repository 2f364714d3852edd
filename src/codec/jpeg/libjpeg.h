// What the reader and the writer share of libjpeg: errors that jump back, and large buffers from the arena.
#pragma once

#include "codec/formats.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

// Only now, since its codes depend on the version that jpeglib.h defines.
#include <jerror.h>

typedef struct ip_libjpeg {
    struct jpeg_error_mgr errors; // first, so that a callback finds the rest through `err`
    jmp_buf escape;
    ip_arena *arena;
} ip_libjpeg;

// An error jumps to `escape`. Warnings are ignored, unless the caller sets `emit_message`.
struct jpeg_error_mgr *ip_libjpeg_start(ip_libjpeg *library, ip_arena *arena);

// Makes a created instance take its sample rows and coefficient arrays from the arena, whose pages stay mapped from one
// file to the next.
void ip_libjpeg_use_arena(j_common_ptr instance);

// Jumps when memory runs out.
void *ip_libjpeg_take(j_common_ptr instance, size_t size);

// After a jump: sets the error to `context` and libjpeg's message. Returns false.
bool ip_libjpeg_fail(j_common_ptr instance, const char *context, ip_error *error);
