#include "everywhere.h"

long echo_long(long x) { return x; }
unsigned long echo_unsigned(unsigned long x) { return x; }
ticks echo_ticks(ticks x) { return x; }
char next_letter(char c) { return (char)(c + 1); }
Level flip(Level level) { return level == LOW ? HIGH : LOW; }
long sum_longs(int n, const long* x) { return n ? *x + sum_longs(n - 1, x + 1) : 0; }
double dot(size_t n, const double* x, const double* y) { return n ? *x * *y + dot(n - 1, x + 1, y + 1) : 0; }
double weigh(int n, const Item* items) { return n ? items->count * items->weight + weigh(n - 1, items + 1) : 0; }
double blend(double a, double b) { return (a + b) / 2; }
void triple_(int* x, int* y) { *y = 3 * *x; }

void ramp(int64_t n, int32_t* y) {
  while (n--) y[n] = (int32_t)n;
}
void apply(int n, double* x, double (*f)(double, void*), void* context) {
  while (n--) x[n] = f(x[n], context);
}

static int ended;
void counter_start(Counter* counter, long total) { counter->total = total; }
void counter_end(Counter* counter) { ended += counter != NULL; }
int counters_ended(void) { return ended; }
void counter_listen(Counter* counter, void (*listener)(long, void*), void* context) {
  counter->listener = listener;
  counter->context = context;
}
void counter_add(Counter* counter, long more) {
  counter->total += more;
  if (counter->listener) counter->listener(counter->total, counter->context);
}
