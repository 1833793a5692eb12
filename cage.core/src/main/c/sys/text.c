#include "sys/text.h"

struct phrase joined(const char *before, const char *after)
{
    struct phrase result;
    size_t length = 0;
    const char *parts[] = { before, after };
    for (size_t i = 0; i < COUNT(parts); i++)
        for (const char *c = parts[i]; *c && length < sizeof result.text - 1; c++)
            result.text[length++] = *c;
    result.text[length] = 0;
    return result;
}

struct phrase phrase(const char *before, uint64_t number, const char *after)
{
    char digits[21] = { 0 };
    char *first = digits + sizeof digits - 1;
    do
        *--first = '0' + number % 10;
    while (number /= 10);
    return joined(joined(before, first).text, after);
}

bool join_texts(char path[PATH_MAX], const char *first, const char *second)
{
    size_t length = 0;
    while (*first && length < PATH_MAX - 1)
        path[length++] = *first++;
    bool fits = !*first;
    while (*second && length < PATH_MAX - 1)
        path[length++] = *second++;
    fits &= !*second;
    path[length] = 0;
    return fits;
}

const char *after_prefix(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

bool equal(const char *a, const char *b)
{
    const char *rest = after_prefix(a, b);
    return rest && !*rest;
}

uint64_t parse_number(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    uint64_t number = 0;
    while (*text >= '0' && *text <= '9')
        number = number * 10 + (*text++ - '0');
    return number;
}

uint64_t take_hex(const char **text)
{
    uint64_t number = 0;
    const char *at = *text;
    for (; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); at++)
        number = number * 16 + (*at <= '9' ? *at - '0' : *at - 'a' + 10);
    *text = at + (*at != 0);
    return number;
}

size_t parent_length(const char *path, size_t length)
{
    while (length > 0 && path[--length] != '/')
        ;
    return length;
}

const char *after_word(const char *text)
{
    while (*text && *text != ' ')
        text++;
    while (*text == ' ')
        text++;
    return text;
}

const char *keyed_text(const char *lines, const char *key)
{
    for (const char *at = lines; *at; at++) {
        const char *value = at == lines || at[-1] == '\n' ? after_prefix(at, key) : NULL;
        if (value)
            return value;
    }
    return "";
}

uint64_t keyed_number(const char *lines, const char *key)
{
    return parse_number(keyed_text(lines, key));
}
