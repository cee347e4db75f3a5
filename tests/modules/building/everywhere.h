// A little of everything, in C that every platform has.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef long ticks;
typedef struct {
  char letter;
  long count;
  double weight;
} Item;
typedef struct Counter {
  long total;
  void (*listener)(long, void*);
  void* context;
} Counter;
typedef enum { LOW = -1, HIGH = 1 } Level;

long echo_long(long x);
unsigned long echo_unsigned(unsigned long x);
ticks echo_ticks(ticks x);
char next_letter(char c);
Level flip(Level level);
long sum_longs(int n, const long* x);
double dot(size_t n, const double* x, const double* y);
void ramp(int64_t n, int32_t* y);
double weigh(int n, const Item* items);
double blend(double a, double b);
void apply(int n, double* x, double (*f)(double, void*), void* context);
void counter_start(Counter* counter, long total);
void counter_end(Counter* counter);
int counters_ended(void);
void counter_listen(Counter* counter, void (*listener)(long, void*), void* context);
void counter_add(Counter* counter, long more);
