#include "c99.h"

_Bool is_positive(int x) { return x > 0; }
double _Complex twice(double _Complex z) { return 2 * z; }
double last(int rows, const double (*restrict a)[3]) { return a[rows - 1][2]; }
const unsigned char* unsigned_text(void) { return (const unsigned char*)"text"; }
