// Threads that the machine may refuse. OpenMP would end the process over one, and hangs after a fork.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

typedef void ip_team_work(void *user, int threads);

// Calls `work` once, where it is safe to open OpenMP regions of `threads`, which is from 1 to `wanted`.
void ip_with_team(int wanted, ip_team_work *work, void *user);

IP_END_C
