#include "greeting.h"

#include <zlib.h>

const char* greet(void) { return WORD; }
unsigned long checksum(void) { return crc32(0, (const Bytef*)WORD, sizeof WORD - 1); }
