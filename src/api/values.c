#include "api/values.h"

#include "core/text.h"

bool ip_api_fail_value(const char *what, const char *value, const char *accepted, const char *meant, ip_error *error) {
    ip_text text = {0};
    ip_text_format(&text, "the %s must be %s, not '", what, accepted);
    ip_text_add_printable(&text, value);
    ip_text_add(&text, "'");
    if (meant)
        ip_text_format(&text, "; did you mean '%s'?", meant);
    ip_set_error(error, IP_ERROR_USAGE, "%s", ip_text_string(&text));
    ip_text_free(&text);
    return false;
}

bool ip_api_check_range(const char *member, int value, int most, ip_error *error) {
    return (value >= 0 && value <= most) ||
           ip_fail(error, IP_ERROR_USAGE, "%s must be from 1 to %d, or 0 for the default", member, most);
}
