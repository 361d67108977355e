#include "sys/cpu.h"

#include <elf.h>
#include <sys/auxv.h>

#if defined(__x86_64__)
#include <cpuid.h>

enum { EBX = 1, ECX = 2 };
/* The register state that the kernel must save, as XCR0 bits, for a feature to be usable. */
enum { ANY_STATE = 0, YMM = 0x06, ZMM = 0xe6 };

static const struct feature {
    const char *name;
    unsigned leaf_index, reg, bit, state;
} FEATURES[] = {
    {"SSSE3", 0, ECX, 9, ANY_STATE},    {"SSE3", 0, ECX, 0, ANY_STATE},
    {"FMA", 0, ECX, 12, YMM},           {"CMPXCHG16B", 0, ECX, 13, ANY_STATE},
    {"SSE4_1", 0, ECX, 19, ANY_STATE},  {"SSE4_2", 0, ECX, 20, ANY_STATE},
    {"MOVBE", 0, ECX, 22, ANY_STATE},   {"POPCNT", 0, ECX, 23, ANY_STATE},
    {"OSXSAVE", 0, ECX, 27, ANY_STATE}, {"AVX", 0, ECX, 28, YMM},
    {"F16C", 0, ECX, 29, YMM},          {"BMI1", 1, EBX, 3, ANY_STATE},
    {"AVX2", 1, EBX, 5, YMM},           {"BMI2", 1, EBX, 8, ANY_STATE},
    {"AVX512F", 1, EBX, 16, ZMM},       {"AVX512DQ", 1, EBX, 17, ZMM},
    {"AVX512PF", 1, EBX, 26, ZMM},      {"AVX512ER", 1, EBX, 27, ZMM},
    {"AVX512CD", 1, EBX, 28, ZMM},      {"AVX512BW", 1, EBX, 30, ZMM},
    {"AVX512VL", 1, EBX, 31, ZMM},      {"LAHF64_SAHF64", 2, ECX, 0, ANY_STATE},
    {"LZCNT", 2, ECX, 5, ANY_STATE},
};

static void detect_features(struct arena *arena, struct cpu *cpu) {
    static const unsigned leaves[] = {1, 7, 0x80000001, 0};
    unsigned regs[COUNT_OF(leaves)][4] = {{0}}, saved_state = 0;
    for (size_t i = 0; i < COUNT_OF(leaves); i++)
        __get_cpuid_count(leaves[i], 0, &regs[i][0], &regs[i][1], &regs[i][2], &regs[i][3]);
    if (regs[0][ECX] & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(saved_state) : "c"(0) : "edx");
    cpu->machine = EM_X86_64;
    cpu->intel = regs[3][EBX] == signature_INTEL_ebx;
    for (const struct feature *f = FEATURES; f < FEATURES + COUNT_OF(FEATURES); f++)
        if (regs[f->leaf_index][f->reg] >> f->bit & 1 && (saved_state & f->state) == f->state)
            vec_push(arena, &cpu->features, f->name);
}
#elif defined(__aarch64__)
static void detect_features(struct arena *arena, struct cpu *cpu) {
    cpu->machine = EM_AARCH64;
    if (getauxval(AT_HWCAP) & HWCAP_ATOMICS)
        vec_push(arena, &cpu->features, "ATOMICS");
}
#else
#error "accel-doctor runs on x86-64 and AArch64"
#endif

struct cpu cpu_detect(struct arena *arena) {
    struct cpu cpu = {.page_size = getauxval(AT_PAGESZ)};
    detect_features(arena, &cpu);
    return cpu;
}
