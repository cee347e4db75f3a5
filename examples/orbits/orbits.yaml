doc: Gravitating bodies, as a structured array.
headers: [orbits.h]
sources: [orbits.c]
types:
  Body: {struct: ["char name[12]", double mass, "double position[3]", "double velocity[3]"]}
defaults:
  vectorize: true  # so that an array of several systems will do for one
  release_gil: true  # orbits.c keeps no state
functions:
  - name: advance
    doc: Moves the bodies, in place.
    arguments: [int count, "Body bodies[count]", double dt, {arg: int steps, default: 1}]
  - {name: energy, return: double, arguments: [int count, "const Body bodies[count]"]}
  - {name: speed, return: double, arguments: [const Body* body]}
