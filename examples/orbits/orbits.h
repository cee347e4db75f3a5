// Bodies that attract each other, in units where the gravitational constant is 1.
#pragma once

typedef struct {
  char name[12];
  double mass;
  double position[3];
  double velocity[3];
} Body;

void advance(int count, Body* bodies, double dt, int steps);
double energy(int count, const Body* bodies);
double speed(const Body* body);
