// Ctrl-C, and a scheduler's or a terminal's signal to stop.
#pragma once

#include <imgpipe.h>

void cancel_on_signals(imgpipe_context *context);
// Once the job has returned.
void stop_cancelling(void);
