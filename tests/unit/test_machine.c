// The limits of control groups, read from trees such as the kernel shows.
#include "os/files.h"
#include "os/machine.h"
#include "support/scratch.h"
#include "support/test.h"

#include <sched.h>
#include <sys/resource.h>

static ip_cgroup_limits limits_of(const char *membership) {
    scratch_write_text("membership", membership);
    return ip_read_cgroup_limits("membership", "mount");
}

static void test_version_2_takes_the_tightest_limit_of_all_levels(void **state) {
    (void)state;
    scratch_write_text("mount/jobs/cpu.max", "250000 100000\n");
    scratch_write_text("mount/jobs/memory.max", "8589934592\n");
    scratch_write_text("mount/jobs/7/cpu.max", "max 100000\n");
    scratch_write_text("mount/jobs/7/memory.max", "max\n");
    scratch_write_text("mount/jobs/7/memory.high", "5368709120\n");
    scratch_write_text("mount/jobs/8/cpu.max", "10000 100000\n");
    assert_int_equal(limits_of("0::/jobs/7\n").cores, 3);
    assert_int_equal(limits_of("0::/jobs/7\n").memory, 5368709120);
    assert_int_equal(limits_of("0::/jobs/8\n").cores, 1);
    assert_int_equal(limits_of("0::/jobs/8\n").memory, 8589934592);
}

static void test_a_container_sees_its_own_group_at_the_top(void **state) {
    (void)state;
    scratch_write_text("mount/cpu.max", "200000 100000\n");
    assert_int_equal(limits_of("0::/\n").cores, 2);
    assert_int_equal(limits_of("0::/system.slice/not-mounted-here.scope\n").cores, 2);
}

static void test_version_1(void **state) {
    (void)state;
    scratch_write_text("mount/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    scratch_write_text("mount/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    scratch_write_text("mount/cpu,cpuacct/job/cpu.cfs_quota_us", "200000\n");
    scratch_write_text("mount/cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
    scratch_write_text("mount/memory/memory.limit_in_bytes", "9223372036854771712\n");
    scratch_write_text("mount/memory/job/memory.limit_in_bytes", "1073741824\n");
    ip_cgroup_limits limits = limits_of("5:cpuset:/\n4:memory:/job\n3:cpu,cpuacct:/job\n1:name=systemd:/\n0::/\n");
    assert_int_equal(limits.cores, 4);
    assert_int_equal(limits.memory, 1073741824);
}

static void test_what_cannot_be_read_is_no_limit(void **state) {
    (void)state;
    scratch_write_text("mount/cpu.max", "100000\n");
    scratch_write_text("mount/memory.max", "");
    assert_int_equal(limits_of("nonsense\n0::/\n").cores, INT_MAX);
    assert_true(limits_of("0::/\n").memory == UINT64_MAX);
    assert_int_equal(ip_read_cgroup_limits("absent", "absent").cores, INT_MAX);
}

static void test_threads_follow_the_variable_and_then_the_affinity(void **state) {
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    setenv("OMP_NUM_THREADS", "5,2", 1);
    assert_int_equal(ip_default_threads(), 5);
    setenv("OMP_NUM_THREADS", "many", 1);
    assert_int_equal(ip_default_threads(), 1);
}

static void test_memory_is_half_of_what_the_process_may_use(void **state) {
    (void)state;
    assert_in_range(ip_default_memory(), 1, 4ULL << 30);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) // they need terabytes of address space
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){600 << 20, before.rlim_max}), 0);
    size_t limited = ip_default_memory();
    struct rlimit during;
    getrlimit(RLIMIT_AS, &during); // an emulator of another processor ignores the limit
    setrlimit(RLIMIT_AS, &before);
    assert_true(limited == 300 << 20 || during.rlim_cur != 600 << 20);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_version_2_takes_the_tightest_limit_of_all_levels),
        scratch_test(test_a_container_sees_its_own_group_at_the_top),
        scratch_test(test_version_1),
        scratch_test(test_what_cannot_be_read_is_no_limit),
        cmocka_unit_test(test_threads_follow_the_variable_and_then_the_affinity),
        cmocka_unit_test(test_memory_is_half_of_what_the_process_may_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
