#pragma once
#include <stdint.h>

#define ignore(array, size) ((void)(array), (void)(size))
