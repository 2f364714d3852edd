#include "os/machine.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_THREADS = 1024 };

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

// The positive number at `position` on a control file's line, or 0: "max" and -1 both mean no limit.
static uint64_t read_number(const char *folder, const char *name, int position) {
    char path[PATH_MAX], line[64] = "";
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    const char *word = fgets(line, sizeof line, file);
    fclose(file);
    if (word && position > 0)
        word = strchr(word, ' ');
    long long number = word ? strtoll(word, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static void limit_cores(ip_cgroup_limits *limits, uint64_t quota, uint64_t period) {
    if (quota && period)
        limits->cores = (int)smaller((uint64_t)limits->cores, ip_divide_up(quota, period));
}

static void limit_memory(ip_cgroup_limits *limits, uint64_t bytes) {
    if (bytes)
        limits->memory = smaller(limits->memory, bytes);
}

static void read_group(ip_cgroup_limits *limits, const char *folder, const char *controllers) {
    if (!*controllers) {
        limit_cores(limits, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
        limit_memory(limits, read_number(folder, "memory.max", 0));
        limit_memory(limits, read_number(folder, "memory.high", 0));
    } else if (strstr(controllers, "memory")) {
        limit_memory(limits, read_number(folder, "memory.limit_in_bytes", 0));
    } else if (strstr(controllers, "cpu")) {
        limit_cores(limits, read_number(folder, "cpu.cfs_quota_us", 0), read_number(folder, "cpu.cfs_period_us", 0));
    }
}

// A limit on any group above this one holds too, and a container sees its own group as the top one.
static void read_group_and_parents(ip_cgroup_limits *limits, const char *mount, const char *controllers, char *group) {
    for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
        *cut = '\0';
        char folder[PATH_MAX];
        if (snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group) < PATH_MAX)
            read_group(limits, folder, controllers);
    }
}

ip_cgroup_limits ip_read_cgroup_limits(const char *membership, const char *mount) {
    ip_cgroup_limits limits = {INT_MAX, UINT64_MAX};
    FILE *file = fopen(membership, "re");
    if (!file)
        return limits;
    char line[PATH_MAX]; // ID:CONTROLLERS:GROUP
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        read_group_and_parents(&limits, mount, controllers, group);
    }
    fclose(file);
    return limits;
}

static ip_cgroup_limits own_limits(void) {
    return ip_read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
}

int ip_default_threads(void) {
    const char *requested = getenv("OMP_NUM_THREADS");
    long threads = requested ? strtol(requested, NULL, 10) : 0;
    if (threads <= 0) {
        cpu_set_t allowed;
        threads =
            sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
        threads = ip_clamp((int)threads, 1, own_limits().cores);
    }
    return (int)smaller((uint64_t)threads, MOST_THREADS);
}

int ip_affordable_threads(int wanted) {
    enum { RESERVED_A_THREAD = 72 << 20 }; // its stack, and its own heap
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0)
        return wanted;
    return ip_max((int)smaller((uint64_t)wanted, limit.rlim_cur / 2 / RESERVED_A_THREAD), 1);
}

int ip_spare_descriptors(void) {
    struct rlimit limit;
    int spare = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (int)smaller(limit.rlim_cur, INT_MAX) : INT_MAX;
    DIR *open_ones = opendir("/proc/self/fd");
    if (!open_ones)
        return spare;
    for (const struct dirent *entry; (entry = readdir(open_ones));)
        spare -= entry->d_name[0] != '.';
    closedir(open_ones);
    return spare + 1;
}

size_t ip_default_memory(void) {
    uint64_t usable = own_limits().memory;
    long pages = sysconf(_SC_PHYS_PAGES);
    if (pages > 0)
        usable = smaller(usable, (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        usable = smaller(usable, limit.rlim_cur);
    return (size_t)smaller(usable / 2, smaller(4ULL << 30, SIZE_MAX / 2));
}
