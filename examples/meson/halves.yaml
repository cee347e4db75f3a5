headers: [halves.h]
sources: [halves.c]
functions:
  - {name: half, return: double, arguments: [double x]}
