#include "collect/build.h"

#include "collect/packages/python_audit.h"
#include "collect/project/project.h"
#include "collect/python.h"

void collect_build(struct toolchain *toolchain, const struct strings *dirs) {
    const struct collector *c = toolchain->collector;
    toolchain_listen(toolchain);
    vec_each (dir, dirs)
        collect_project(toolchain, *dir);
    if (!dirs->count)
        collect_findable_packages(c);
    toolchain_examine(toolchain);
    struct strings sites = python_sites(c, python_active(c));
    vec_each (site, &sites)
        audit_python_site(c, *site);
}
