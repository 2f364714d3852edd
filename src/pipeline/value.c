#include "pipeline/value.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

int ip_parameter_count(const ip_stage *stage) {
    int count = 0;
    while (count < IP_MAX_PARAMETERS && stage->parameters[count].name)
        count++;
    return count;
}

// A decimal number in the parameter's range at `*cursor`, which moves past it.
static bool read_number(const ip_parameter *parameter, bool whole, const char **cursor, double *number) {
    char digits[64];
    size_t length = strspn(*cursor, whole ? "+-0123456789" : "+-0123456789.eE");
    if (length == 0 || length >= sizeof digits)
        return false;
    memcpy(digits, *cursor, length);
    digits[length] = '\0';
    *cursor += length;

    // The program that links the library may have chosen a locale with a decimal comma.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    *number = strtod_l(digits, &end, plain);
    freelocale(plain);
    return !*end && *number >= parameter->minimum && *number <= parameter->maximum;
}

static bool read_list(const ip_parameter *parameter, const char *text, double *numbers, ip_value *value) {
    value->numbers = numbers;
    while (value->count < parameter->most) {
        if (!read_number(parameter, parameter->type == IP_INTEGERS, &text, &numbers[value->count++]))
            return false;
        if (*text != '/')
            return !*text && value->count >= parameter->fewest;
        text++;
    }
    return false;
}

static bool read_size(const ip_parameter *parameter, const char *text, ip_value *value) {
    double side;
    if (!read_number(parameter, true, &text, &side))
        return false;
    value->width = value->height = (int)side;
    value->count = 1;
    if (tolower((unsigned char)*text) != 'x')
        return !*text;
    text++;
    if (!read_number(parameter, true, &text, &side))
        return false;
    value->height = (int)side;
    value->count = 2;
    return !*text;
}

static bool read_typed(const ip_parameter *parameter, const char *text, double *list, ip_value *value) {
    switch (parameter->type) {
    case IP_INTEGER:
    case IP_NUMBER:
        if (!read_number(parameter, parameter->type == IP_INTEGER, &text, &value->number) || *text)
            return false;
        value->integer = parameter->type == IP_INTEGER ? (int)value->number : 0;
        return true;
    case IP_INTEGERS:
    case IP_NUMBERS:
        return read_list(parameter, text, list, value);
    case IP_SIZE:
        return read_size(parameter, text, value);
    case IP_COLOR:
        return ip_parse_color(text, &value->color);
    case IP_TEXT:
        return *text != '\0';
    default:
        return false;
    }
}

bool ip_parse_value(const ip_parameter *parameter, const char *text, ip_arena *arena, ip_value *value,
                    ip_error *error) {
    *value = (ip_value){.word = -1, .text = text};
    for (int i = 0; parameter->words && parameter->words[i]; i++) {
        if (strcmp(text, parameter->words[i]) == 0) {
            value->word = i;
            return true;
        }
    }
    double *list = ip_arena_take(arena, (size_t)parameter->most * sizeof *list);
    if (!list)
        return ip_fail_memory(error);
    if (read_typed(parameter, text, list, value))
        return true;

    ip_suggestion suggestion = {.word = text, .length = strlen(text)};
    for (int i = 0; isalpha((unsigned char)text[0]) && parameter->words && parameter->words[i]; i++)
        ip_suggest(&suggestion, parameter->words[i]);
    if (parameter->type == IP_COLOR && isalpha((unsigned char)text[0]))
        ip_suggest_color(&suggestion);
    ip_text accepted = {0};
    ip_describe_parameter(parameter, &accepted);
    if (parameter->is_level && parameter->maximum < UINT16_MAX)
        ip_text_add(&accepted, "; levels run to 65535 with --depth keep");
    if (suggestion.nearest)
        ip_text_format(&accepted, "; did you mean '%s'?", suggestion.nearest);
    ip_set_error(error, IP_ERROR_USAGE, "%s must be %s", parameter->name, ip_text_string(&accepted));
    ip_text_free(&accepted);
    return false;
}

static void describe_range(const ip_parameter *parameter, const char *what, ip_text *text) {
    ip_text_format(text, "%s from ", what);
    ip_text_add_double(text, parameter->minimum);
    ip_text_add(text, " to ");
    ip_text_add_double(text, parameter->maximum);
}

void ip_describe_parameter(const ip_parameter *parameter, ip_text *text) {
    switch (parameter->type) {
    case IP_INTEGER:
    case IP_NUMBER:
        describe_range(parameter, parameter->type == IP_INTEGER ? "a whole number" : "a number", text);
        break;
    case IP_INTEGERS:
    case IP_NUMBERS:
        if (parameter->fewest < parameter->most)
            ip_text_format(text, "%d to ", parameter->fewest);
        ip_text_format(text, "%d ", parameter->most);
        describe_range(parameter, parameter->type == IP_INTEGERS ? "whole numbers" : "numbers", text);
        ip_text_add(text, ", separated by /");
        break;
    case IP_SIZE:
        describe_range(parameter, "N or WxH, in pixels", text);
        break;
    case IP_COLOR:
        ip_text_add(text, IP_COLOR_FORMS);
        break;
    case IP_TEXT:
        ip_text_add(text, "a name");
        break;
    case IP_WORD:
        break;
    }
    for (int i = 0; parameter->words && parameter->words[i]; i++) {
        if (i > 0)
            ip_text_add(text, parameter->words[i + 1] ? ", " : " or ");
        else if (parameter->type != IP_WORD)
            ip_text_add(text, ", or ");
        ip_text_add(text, parameter->words[i]);
    }
}

static void spell_quoted(const char *string, ip_text *text) {
    ip_text_add(text, "\"");
    for (; *string; string++)
        ip_text_format(text, *string == '"' || *string == '\\' ? "\\%c" : "%c", *string);
    ip_text_add(text, "\"");
}

void ip_spell_value(const ip_parameter *parameter, const ip_value *value, ip_text *text) {
    switch (value->word >= 0 ? IP_WORD : parameter->type) {
    case IP_INTEGER:
    case IP_NUMBER:
        ip_text_add_double(text, value->number);
        break;
    case IP_INTEGERS:
    case IP_NUMBERS:
        for (int i = 0; i < value->count; i++) {
            ip_text_add(text, i ? "/" : "");
            ip_text_add_double(text, value->numbers[i]);
        }
        break;
    case IP_SIZE:
        ip_text_format(text, "%d", value->width);
        if (value->count == 2)
            ip_text_format(text, "x%d", value->height);
        break;
    case IP_COLOR:
        ip_text_format(text, "#%02x%02x%02x%02x", value->color.red, value->color.green, value->color.blue,
                       value->color.alpha);
        break;
    case IP_TEXT:
        spell_quoted(value->text, text);
        break;
    case IP_WORD:
        ip_text_add(text, value->text);
        break;
    }
}
