// An empty current folder for a test, and files in it. Any failure aborts.
#pragma once

#include "core/text.h"

// A set-up and a tear-down for cmocka.
int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

// Makes the folders on the way.
void scratch_write(const char *path, ip_bytes content);
void scratch_write_text(const char *path, const char *text);

// False when there is no such file.
bool scratch_read(const char *path, ip_text *content);

// A file or a whole folder, if it exists.
void scratch_remove(const char *path);
