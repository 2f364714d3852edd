#include "shared/places.h"

const char *const ip_places[] = {"top-left", "top",         "top-right", "left",         "center",
                                 "right",    "bottom-left", "bottom",    "bottom-right", NULL};
