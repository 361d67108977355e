/* The interface between accel-doctor and a probe.
 *
 * A probe is a module that asks one vendor's library what it sees. It runs in a process of its own,
 * in the user's environment and under a deadline, so the library may hang or crash without harm. It
 * links no vendor runtime and creates no GPU context.
 *
 * Members are only ever added at the end of these structs. Any other change raises the ABI number.
 */
#ifndef ACCEL_DOCTOR_PROBE_H
#define ACCEL_DOCTOR_PROBE_H

#include <stdint.h>

#define ACCEL_PROBE_ABI 1

typedef void (*accel_function)(void);

struct accel_probe_host {
    /* dlopens the library that the doctor chose for this probe and reports what came of it. Returns
     * 0 when it cannot be loaded. */
    int (*open_library)(void);
    /* Looks a function up in that library and announces that it is about to be called, so that a
     * hang or a crash can be blamed on it. A missing one is reported, and ends the probe. */
    accel_function (*require)(const char *name);
    /* Whether the library has a function that older releases lack. */
    int (*has)(const char *name);
    /* Announces a call that is made by other means. */
    void (*announce)(const char *name);
    /* Reports what the last announced call returned, unless that is 0. Returns whether it is 0. */
    int (*succeeded)(int64_t code);

    /* One fact: its kind, then fields by name, then the end. `accel-doctor rules facts` lists them.
     * A field named `runtime` is filled in by the doctor. Text for a list adds one item. */
    void (*begin)(const char *kind);
    void (*text)(const char *field, const char *format, ...) __attribute__((format(printf, 2, 3)));
    void (*number)(const char *field, int64_t value);
    void (*end)(void);
};

struct accel_probe {
    uint32_t abi; /* ACCEL_PROBE_ABI */
    void (*run)(const struct accel_probe_host *host);
};

/* The one symbol that a probe exports. */
extern const struct accel_probe accel_probe __attribute__((visibility("default")));

#define ACCEL_NAME_(function) #function
/* The name that the vendor's header maps a function to, such as cuDeviceTotalMem_v2. */
#define ACCEL_NAME(function) ACCEL_NAME_(function)
/* Calls a function with the type that the vendor's header gives it, and yields whether it returned
 * 0. ACCEL_TRY is for calls whose failure is not worth a report. */
#define ACCEL_INVOKE(host, function, ...)                                                          \
    ((__typeof__(function) *)(host)->require(ACCEL_NAME(function)))(__VA_ARGS__)
#define ACCEL_CALL(host, function, ...) (host)->succeeded(ACCEL_INVOKE(host, function, __VA_ARGS__))
#define ACCEL_TRY(host, function, ...)                                                             \
    ((host)->has(ACCEL_NAME(function)) && ACCEL_INVOKE(host, function, __VA_ARGS__) == 0)

#endif
