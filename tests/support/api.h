// For tests of the public library. The macros use a variable named `context`.
#pragma once

#include "support/test.h"

#include <imgpipe.h>

#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        if ((call) != IMGPIPE_OK)                                                                                      \
            fail_msg("%s: %s", #call, imgpipe_message(context));                                                       \
    } while (0)

#define assert_refused(call, status, words)                                                                            \
    do {                                                                                                               \
        assert_int_equal(call, status);                                                                                \
        assert_non_null(strstr(imgpipe_message(context), words));                                                      \
    } while (0)
