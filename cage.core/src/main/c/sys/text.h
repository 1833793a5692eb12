/* Strings and decimal numbers. */
#pragma once

#include "sys/runtime.h"

/* Room for a short path or a number. What does not fit is cut, so nothing that a user chose goes in here. */
struct phrase {
    char text[96];
};

/* Returns before, the number and after, joined. */
struct phrase phrase(const char *before, uint64_t number, const char *after);
struct phrase joined(const char *before, const char *after);

/* Writes one text after the other, and returns whether they fit. Either may lie in `path`, at or after its new place.
 */
bool join_texts(char path[PATH_MAX], const char *first, const char *second);

/* Returns what follows the prefix, or NULL if the text does not start with it. */
const char *after_prefix(const char *text, const char *prefix);

bool equal(const char *a, const char *b);

/* Reads the digits after any blanks. Without digits the number is 0. */
uint64_t parse_number(const char *text);

/* Reads hexadecimal digits, and moves past them and the character that ends them. */
uint64_t take_hex(const char **text);

/* Returns where the last slash is in the first `length` bytes of a path, or 0. */
size_t parent_length(const char *path, size_t length);

/* Returns the text from its next word on. */
const char *after_word(const char *text);

/* Returns what follows the key on the line that starts with it, or an empty text. */
const char *keyed_text(const char *lines, const char *key);

/* Reads the number on the line that starts with the key, or 0. */
uint64_t keyed_number(const char *lines, const char *key);
