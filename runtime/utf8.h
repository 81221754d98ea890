/* Reads UTF-8. These never read past a NUL, whatever the bytes before it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool utf8_continues(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* False for a surrogate, and for a number beyond Unicode. */
static inline bool utf8_can_hold(uint32_t character)
{
    return character <= 0x10ffff && (character < 0xd800 || character > 0xdfff);
}

/* Returns the length of the first character, or 0 unless it is whole and in its shortest form. */
static inline size_t utf8_decode(const char *text, const char *end, uint32_t *character)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t first = (uint8_t)text[0];
    size_t following = (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
    *character = first & 0x7fU >> following;
    for (size_t index = 1; index <= following; index++) {
        if (text + index == end || !utf8_continues(text[index])) {
            return 0;
        }
        *character = *character << 6 | (text[index] & 0x3f);
    }
    bool is_sound = !utf8_continues(text[0]) && *character >= least[following];
    return is_sound && utf8_can_hold(*character) ? following + 1 : 0;
}

/* For text that is known to be sound: the character at `*text`, which moves on to the next. */
static inline uint32_t utf8_take(const char **text)
{
    uint32_t character = (uint8_t)*(*text)++;
    if (character < 0x80) {
        return character;
    }
    character &= character >= 0xf0 ? 0x07 : character >= 0xe0 ? 0x0f : 0x1f;
    while (utf8_continues(**text)) {
        character = character << 6 | (*(*text)++ & 0x3f);
    }
    return character;
}

static inline size_t utf8_count(const char *text, size_t bytes)
{
    size_t characters = 0;
    for (size_t index = 0; index < bytes; index++) {
        characters += !utf8_continues(text[index]);
    }
    return characters;
}
