#include "codec/loaded.h"

#include <dlfcn.h>
#include <string.h>

bool ip_load_functions(const char *soname, const char *names, void *pointers, ip_error *error) {
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return ip_fail(error, IP_ERROR_INPUT, "this format needs %s, which does not load: %s", soname, dlerror());
    for (uint8_t *next = pointers; *names; names += strlen(names) + 1, next += sizeof(void *)) {
        void *function = dlsym(library, names);
        if (!function)
            break;
        memcpy(next, &function, sizeof function);
    }
    dlclose(library);
    return !*names || ip_fail(error, IP_ERROR_INPUT, "this format needs a newer %s, which has %s", soname, names);
}
