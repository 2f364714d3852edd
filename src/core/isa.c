#include "core/isa.h"

#include <stdlib.h>
#include <string.h>

ip_isa ip_isa_detect(void) {
#ifdef IP_WITH_AVX
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma"))
        return IP_ISA_BASELINE;
    // The v4 code also uses the byte permutes and dot products of Ice Lake and Zen 4. The processors before those slow
    // down under AVX-512, and lose little with AVX2.
    bool v4 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
              __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd") &&
              __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
              __builtin_cpu_supports("avx512vnni");
    return v4 ? IP_ISA_V4 : IP_ISA_V3;
#else
    return IP_ISA_BASELINE;
#endif
}

const char *ip_isa_name(ip_isa isa) {
    static const char *const names[IP_ISA_COUNT] = {"baseline", "x86-64-v3", "x86-64-v4"};
    return names[isa];
}

bool ip_isa_choose(ip_isa *isa, ip_error *error) {
    static const char *const short_names[IP_ISA_COUNT] = {"baseline", "v3", "v4"};
    *isa = ip_isa_detect();
    const char *cap = getenv("IMGPIPE_ISA");
    if (!cap || !*cap)
        return true;
    for (ip_isa level = IP_ISA_BASELINE; level < IP_ISA_COUNT; level++) {
        if (strcmp(cap, ip_isa_name(level)) == 0 || strcmp(cap, short_names[level]) == 0) {
            *isa = level < *isa ? level : *isa;
            return true;
        }
    }
    return ip_fail(error, IP_ERROR_USAGE, "IMGPIPE_ISA must be baseline, x86-64-v3 or x86-64-v4");
}
