// What this process may use of the machine.
#pragma once

#include "core/portable.h"

// OMP_NUM_THREADS, else the cores that affinity and the cgroup's quota allow.
int ip_default_threads(void);

// As many of them as the address-space limit has room for.
int ip_affordable_threads(int wanted);

// How many more files may be opened.
int ip_spare_descriptors(void);

// At most 4 GiB, and half of what the machine, the cgroup and the address-space limit allow.
size_t ip_default_memory(void);

typedef struct ip_cgroup_limits {
    int cores;       // INT_MAX without a limit
    uint64_t memory; // UINT64_MAX without a limit
} ip_cgroup_limits;

// The tightest limits, of version 1 or 2, on the groups that `membership` (/proc/self/cgroup) names below `mount`.
ip_cgroup_limits ip_read_cgroup_limits(const char *membership, const char *mount);
