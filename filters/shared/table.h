// Tone curves: every colour sample goes through a table of 256 levels, and alpha is left alone.
#pragma once

#include "histogram/histogram.h"

IP_BEGIN_C

// Some tables have a faster form than a look-up.
typedef enum ip_table_form {
    IP_TABLE_ANY,
    IP_TABLE_FLIP, // v ^ `operand`
    IP_TABLE_STEP, // 255 where v > `operand`, else 0
} ip_table_form;

typedef struct ip_table {
    uint8_t levels[IP_LEVELS];
    ip_table_form form;
    int operand;
} ip_table;

IP_SHARED uint8_t ip_stepped(int level, int threshold) {
    return level > threshold ? 255 : 0;
}

// One table for all colour channels. Neighbouring table steps are joined into one.
bool ip_add_table(ip_planner *planner, const uint8_t *levels, ip_error *error);

// Measures the image's histogram, then adds a step of an operation that makes a table for each colour channel from it.
// On the GPU those tables stand one after the other in the step's scratch memory.
ip_step *ip_add_measured_tables(ip_planner *planner, const ip_operation *operation, ip_error *error);

// `levels` holds a table, and `thresholds` a number, for each colour channel.
typedef void ip_channel_rows(const ip_task *task, int first, int end, const uint8_t *levels_or_thresholds);
IP_DECLARE_VARIANTS(ip_channel_rows, ip_look_up_channels);
IP_DECLARE_VARIANTS(ip_channel_rows, ip_threshold_channels);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_table_rows);
ip_gpu_launcher ip_table_launch, ip_measured_tables_launch;

IP_END_C
