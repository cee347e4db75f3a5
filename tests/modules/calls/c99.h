/* C99 that C++ spells differently, with no extern "C" guard. */
#include <complex.h>

enum { WIDTH = 3 };
#define N 2

_Bool is_positive(int x);
double _Complex twice(double _Complex z);
double last(int rows, const double (*restrict a)[3]);
const unsigned char* unsigned_text(void);
