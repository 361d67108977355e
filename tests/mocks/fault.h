/* Makes a mock vendor library misbehave: MOCK_FAULT says how, and MOCK_CALL in which function. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline int mock_number(const char *name, int fallback) {
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 0) : fallback;
}

static inline void mock_misbehave(const char *call) {
    const char *fault = getenv("MOCK_FAULT"), *where = getenv("MOCK_CALL");
    if (strstr(call, "nit"))
        usleep((useconds_t)mock_number("MOCK_INIT_MS", 0) * 1000);
    if (!fault || !where || strcmp(where, call) != 0)
        return;
    puts("mock: about to misbehave");
    fflush(stdout);
    if (strcmp(fault, "crash") == 0)
        __builtin_trap();
    if (strcmp(fault, "exit") == 0)
        exit(3);
    while (strcmp(fault, "flood") == 0)
        puts("mock: the same line again and again and again and again and again and again");
    if (strcmp(fault, "fork") == 0)
        fork();
    int daemon = strstr(fault, "daemon") && fork() == 0;
    if (daemon)
        setsid();
    if (daemon || strstr(fault, "hang"))
        sleep(60);
    if (daemon)
        _exit(0);
}

#define MAY_MISBEHAVE() mock_misbehave(__func__)
