/* The one bounds check that untrusted binary data passes. Numbers are little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const unsigned char *data;
    size_t size;
};

static inline bool range_fits(uint64_t offset, uint64_t length, uint64_t size) {
    return offset <= size && length <= size - offset;
}

/* An empty view when the range does not fit. */
static inline struct bytes bytes_slice(struct bytes bytes, uint64_t offset, uint64_t length) {
    if (!bytes.data || !range_fits(offset, length, bytes.size))
        return (struct bytes){0};
    return (struct bytes){bytes.data + offset, length};
}

static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset) {
    return bytes_slice(bytes, offset, bytes.size - offset);
}

/* Fills `out` with zeros and returns false when the range does not fit. */
static inline bool bytes_read(struct bytes bytes, uint64_t offset, void *out, size_t length) {
    if (!bytes.data || !range_fits(offset, length, bytes.size)) {
        memset(out, 0, length);
        return false;
    }
    memcpy(out, bytes.data + offset, length);
    return true;
}

/* An unsigned number of `width` bytes, or 0 when it does not fit. */
static inline uint64_t bytes_number(struct bytes bytes, uint64_t offset, size_t width) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "little-endian hosts only");
    uint64_t number = 0;
    bytes_read(bytes, offset, &number, width);
    return number;
}

/* The string at `offset`, or NULL unless it ends inside the view. */
static inline const char *bytes_string(struct bytes bytes, uint64_t offset) {
    if (offset >= bytes.size)
        return NULL;
    bool ends = !bytes.data[bytes.size - 1] || memchr(bytes.data + offset, 0, bytes.size - offset);
    return ends ? (const char *)bytes.data + offset : NULL;
}

static inline bool bytes_start(struct bytes bytes, const char *magic) {
    return bytes.data && bytes.size >= strlen(magic) && !memcmp(bytes.data, magic, strlen(magic));
}

/* The rest of the view from the first `needle`, or an empty one. */
static inline struct bytes bytes_find(struct bytes bytes, const void *needle, size_t length) {
    const unsigned char *hit = bytes.data ? memmem(bytes.data, bytes.size, needle, length) : NULL;
    return hit ? bytes_from(bytes, (size_t)(hit - bytes.data)) : (struct bytes){0};
}
