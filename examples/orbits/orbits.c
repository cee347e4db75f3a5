#include "orbits.h"

#include <math.h>

static double length(const double v[3]) { return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

static double separation(const Body* from, const Body* to, double offset[3]) {
  for (int k = 0; k < 3; k++) offset[k] = to->position[k] - from->position[k];
  return length(offset);
}

static void drift(int count, Body* bodies, double dt) {
  for (int i = 0; i < count; i++)
    for (int k = 0; k < 3; k++) bodies[i].position[k] += dt * bodies[i].velocity[k];
}

static void kick(int count, Body* bodies, double dt) {
  for (int i = 0; i < count; i++) {
    for (int j = 0; j < count; j++) {
      if (i == j) continue;
      double offset[3], distance = separation(&bodies[i], &bodies[j], offset);
      for (int k = 0; k < 3; k++) bodies[i].velocity[k] += dt * bodies[j].mass * offset[k] / pow(distance, 3);
    }
  }
}

// Leapfrog.
void advance(int count, Body* bodies, double dt, int steps) {
  for (int step = 0; step < steps; step++) {
    drift(count, bodies, dt / 2);
    kick(count, bodies, dt);
    drift(count, bodies, dt / 2);
  }
}

double energy(int count, const Body* bodies) {
  double total = 0, offset[3];
  for (int i = 0; i < count; i++) {
    total += bodies[i].mass * pow(speed(&bodies[i]), 2) / 2;
    for (int j = 0; j < i; j++) total -= bodies[i].mass * bodies[j].mass / separation(&bodies[i], &bodies[j], offset);
  }
  return total;
}

double speed(const Body* body) { return length(body->velocity); }
