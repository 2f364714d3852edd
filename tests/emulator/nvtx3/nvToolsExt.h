// No profiler watches the emulator.
#pragma once

#define nvtxRangePushA(name) ((void)(name))
#define nvtxRangePop() ((void)0)
