/* Reads the GPU code of each file once, however many targets and trials meet it. */
#pragma once

#include "formats/device_code/device_code.h"
#include "formats/elf/file.h"
#include "sources/collector.h"

struct coded_file {
    const char *path;
    const struct elf_file *elf;
    const struct device_code *code;
    bool is_target;
};

struct coded_file code_read_file(const struct collector *collector, const char *path,
                                 bool is_target);
/* At least enough of its code to tell the vendors, without waiting for collect_code_ahead. */
const struct device_code *code_glance_at(const struct collector *collector, const char *path);
bool code_registers_gcc_images(const struct elf_file *elf);
/* Takes in what collect_code_ahead has read meanwhile. */
void code_await_reading(const struct collector *collector);
