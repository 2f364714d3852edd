// Turning the text of one value into an ip_value.
#pragma once

#include "core/suggest.h"
#include "pipeline/pipeline.h"

// `text` must outlive the value. Fails with a usage error that says what the parameter takes.
bool ip_parse_value(const ip_parameter *parameter, const char *text, ip_arena *arena, ip_value *value, ip_error *error);

// One spelling for each value, which ip_parse_value reads back.
void ip_spell_value(const ip_parameter *parameter, const ip_value *value, ip_text *text);

int ip_parameter_count(const ip_stage *stage);

// Offers every name of a colour.
void ip_suggest_color(ip_suggestion *suggestion);
