#pragma once

const char* greet(void);
unsigned long checksum(void);
