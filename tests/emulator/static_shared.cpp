// How much static shared memory a kernel has. The host compiler does not say. But __shared__ variables are the only
// thread-local ones inside C++ functions, and the program's symbol table has their places and sizes.
#include "device.h"

#include <fstream>
#include <link.h>
#include <vector>

namespace emulator {
namespace {

constexpr char MARK = '\xCD';

struct Variable {
    size_t offset, size;
};

// The program or library that holds the kernels, with the calling thread's variables.
struct Module {
    const char *path;
    char *variables;
};

Module own_module() {
    Module own = {};
    auto visit = [](dl_phdr_info *module, size_t, void *found) {
        auto *variables = static_cast<char *>(module->dlpi_tls_data), *known = reinterpret_cast<char *>(&threadIdx);
        for (int i = 0; variables && i < module->dlpi_phnum; i++) {
            const ElfW(Phdr) &segment = module->dlpi_phdr[i];
            if (segment.p_type == PT_TLS && known >= variables && known < variables + segment.p_memsz)
                *static_cast<Module *>(found) = {*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", variables};
        }
        return 0;
    };
    threadIdx = {}; // a loaded library's variables come to be when one is touched
    dl_iterate_phdr(visit, &own);
    return own;
}

template <typename T>
std::vector<T> read_array(std::ifstream &file, size_t offset, size_t bytes) {
    std::vector<T> array(bytes / sizeof(T));
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(reinterpret_cast<char *>(array.data()), static_cast<std::streamsize>(bytes));
    return array;
}

// A stripped program shows none.
std::vector<Variable> read_variables(const char *path) {
    std::ifstream file(path, std::ios::binary);
    ElfW(Ehdr) header = read_array<ElfW(Ehdr)>(file, 0, sizeof header)[0];
    auto sections = read_array<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum * sizeof(ElfW(Shdr)));
    std::vector<Variable> variables;
    for (const auto &section : sections) {
        if (section.sh_type != SHT_SYMTAB)
            continue;
        auto names = read_array<char>(file, sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
        for (const auto &symbol : read_array<ElfW(Sym)>(file, section.sh_offset, section.sh_size))
            if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS && strncmp(&names[symbol.st_name], "_ZZ", 3) == 0)
                variables.push_back({symbol.st_value, symbol.st_size});
    }
    return variables;
}

template <typename Visit>
void for_each_variable(Visit visit) {
    Module module = own_module();
    static const auto variables = read_variables(module.path);
    for (Variable variable : variables)
        visit(module.variables + variable.offset, variable.size);
}

} // namespace

void mark_static_shared() {
    for_each_variable([](char *bytes, size_t size) { memset(bytes, MARK, size); });
}

size_t written_static_shared() {
    size_t total = 0;
    for_each_variable([&](const char *bytes, size_t size) {
        if (bytes[0] != MARK || memcmp(bytes, bytes + 1, size - 1) != 0)
            total += size;
    });
    return total;
}

} // namespace emulator
