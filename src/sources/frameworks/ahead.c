/* A framework's libraries have 40 MB of symbols, and a driver takes long to answer. So the one is
 * read while the other is asked. */
#include "formats/elf/read_ahead.h"
#include "sources/frameworks/review.h"
#include "sources/gpu_code/reading.h"
#include "sources/registry.h"

void collect_libraries_ahead(const struct collector *c) {
    if (!c->subject->is_machine || c->trial)
        return;
    const struct gpu_packages *packages = gpu_packages_at(c, NULL);
    struct strings paths = {0};
    vec_each (package, packages) {
        each_of (column, "entries", "target_list") {
            struct strings files =
                gpu_package_files(c, *package, record_list((*package)->row, column));
            strings_extend(c->arena, &paths, &files);
        }
    }
    /* Only one errand runs at a time. */
    code_await_reading(c);
    c->examination->libraries_ahead = elf_start_reading(c->loader->files, &paths);
}

void collect_libraries_read(const struct collector *c) {
    if (c->examination->libraries_ahead)
        elf_finish_reading(c->loader->files, c->examination->libraries_ahead);
}
