#include "collect/gpu/mask_list.h"

#include <strings.h>

enum { UUID_LENGTH = 36, WIDEST_RANGE = 64 };
static const size_t UNKNOWN = SIZE_MAX;

struct entry {
    size_t device;
    const char *flaw; /* ends the list, except for run-on */
};

static struct entry read_uuid(const char *token, struct mask_devices devices) {
    size_t matches = 0, device = UNKNOWN;
    if (str_starts(token, "MIG-") || !devices.uuids)
        return (struct entry){UNKNOWN, NULL};
    for (size_t i = 0; i < devices.count; i++) {
        if (!devices.uuids[i])
            return (struct entry){UNKNOWN, NULL};
        if (strncasecmp(devices.uuids[i], token, strlen(token)) == 0) {
            matches++;
            device = i;
        }
    }
    return (struct entry){device, matches == 1 ? NULL : "no-such-device"};
}

static bool is_bare_uuid(const char *token) {
    return strlen(token) == UUID_LENGTH && token[8] == '-' && token[13] == '-';
}

static struct entry read_entry(struct arena *arena, enum mask_dialect dialect, const char *token,
                               struct mask_devices devices) {
    const char *trimmed = dialect == DIALECT_HIP ? token : str_trim(arena, token);
    if (str_equal(trimmed, "GPU-XX"))
        return (struct entry){UNKNOWN, "malformed"};
    if (str_starts(trimmed, "GPU-") || (dialect == DIALECT_CUDA && str_starts(trimmed, "MIG-")))
        return read_uuid(trimmed, devices);
    char *end;
    long index = strtol(trimmed, &end, 10);
    if (end == trimmed || is_bare_uuid(trimmed))
        return (struct entry){UNKNOWN, str_equal(token, "none") || str_equal(token, "NoDevFiles")
                                           ? "off"
                                           : "malformed"};
    if (index < 0)
        return (struct entry){UNKNOWN, "off"};
    /* HIP prints the number back and compares; CUDA stops reading at the first non-digit. */
    if (dialect == DIALECT_HIP ? !str_equal(token, str_format(arena, "%ld", index))
                               : dialect == DIALECT_ROCR && *end)
        return (struct entry){UNKNOWN, "malformed"};
    if ((size_t)index >= devices.count)
        return (struct entry){UNKNOWN, "no-such-device"};
    return (struct entry){(size_t)index, *end ? "run-on" : NULL};
}

static bool is_chosen(const struct mask_reading *reading, size_t device) {
    vec_each (chosen, &reading->chosen)
        if (*chosen == device && device != UNKNOWN)
            return true;
    return false;
}

struct mask_reading mask_read(struct arena *arena, enum mask_dialect dialect, const char *value,
                              struct mask_devices devices) {
    struct mask_reading reading = {.flaw = *value ? NULL : "off", .token = *value ? NULL : value};
    struct strings tokens = str_split(arena, value, ",");
    /* A trailing comma loses nothing. */
    tokens.count -= !*tokens.items[tokens.count - 1];
    vec_each (token, &tokens) {
        struct entry entry = read_entry(arena, dialect, *token, devices);
        bool repeated = !entry.flaw && is_chosen(&reading, entry.device);
        if (repeated && dialect == DIALECT_HIP)
            continue;
        if (repeated)
            entry.flaw = dialect == DIALECT_CUDA ? "fatal-repeat" : "repeat";
        if (entry.flaw) {
            reading.flaw = entry.flaw;
            reading.token = *token;
        }
        if (entry.flaw && !str_equal(entry.flaw, "run-on"))
            break;
        vec_push(arena, &reading.chosen, entry.device);
    }
    if (str_equal(reading.flaw, "fatal-repeat"))
        reading.chosen.count = 0;
    return reading;
}

const char *mask_guess(struct arena *arena, const char *value) {
    struct strings words = str_words(arena, str_replace(arena, value, "cuda:", ""),
                                     "[](){}\"' \t\r,;:"),
                   entries = {0};
    vec_each (word, &words) {
        int64_t first, last;
        struct strings ends = str_split(arena, *word, "-");
        if (str_starts(*word, "GPU-") || str_starts(*word, "MIG-") || is_bare_uuid(*word)) {
            strings_add_unique(arena, &entries,
                               is_bare_uuid(*word) ? str_format(arena, "GPU-%s", *word) : *word);
            continue;
        }
        if (ends.count > 2 || !str_to_number(ends.items[0], &first) ||
            !str_to_number(ends.items[ends.count - 1], &last) || last < first ||
            last - first >= WIDEST_RANGE)
            return NULL;
        for (int64_t step = 0; step <= last - first; step++)
            strings_add_unique(arena, &entries, str_format(arena, "%jd", (intmax_t)(first + step)));
    }
    const char *meant = strings_join(arena, &entries, ",");
    return *meant && !str_equal(meant, value) ? meant : NULL;
}
