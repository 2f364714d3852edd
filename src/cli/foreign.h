// The options of ImageMagick, cwebp, cjpeg, jpegtran and the like, which people type out of habit.
#pragma once

// A slip is taken to leave so many of a word's first letters right.
enum { SURE_LETTERS = 3 };

// How imgpipe does what `argument` asks of those programs, or that it cannot. NULL when it is none of their options.
const char *foreign_advice(const char *argument);

// The same for a slip such as -optimze.
const char *foreign_advice_for_slip(const char *argument);
