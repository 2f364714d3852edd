// Instruction sets. The build compiles every file named cpu.c or *_cpu.c once for each, and callers pick from a table:
//
//     void IP_VARIANT(ip_gray_rows)(...) {...}                  in cpu.c
//     IP_DECLARE_VARIANTS(ip_cpu_rows, ip_gray_rows);           in a header, with a function type
//     ip_cpu_rows *const table[] = IP_VARIANTS(ip_gray_rows);   indexed by ip_isa
#pragma once

#include "core/error.h"

IP_BEGIN_C

typedef enum ip_isa { IP_ISA_BASELINE, IP_ISA_V3, IP_ISA_V4, IP_ISA_COUNT } ip_isa;

#define IP_PASTE_(name, suffix) name##_##suffix
#define IP_PASTE(name, suffix) IP_PASTE_(name, suffix)
#define IP_VARIANT(name) IP_PASTE(name, IP_ISA_SUFFIX)

// clang-format off
#ifdef IP_WITH_AVX
#define IP_DECLARE_VARIANTS(type, name) type name##_baseline, name##_v3, name##_v4
#define IP_VARIANTS(name) {name##_baseline, name##_v3, name##_v4}
#else
#define IP_DECLARE_VARIANTS(type, name) type name##_baseline
#define IP_VARIANTS(name) {name##_baseline, name##_baseline, name##_baseline}
#endif
// clang-format on

// The best that this processor runs.
ip_isa ip_isa_detect(void);

// The same, capped by IMGPIPE_ISA. An unknown name there is a usage error.
bool ip_isa_choose(ip_isa *isa, ip_error *error);

const char *ip_isa_name(ip_isa isa);

IP_END_C
