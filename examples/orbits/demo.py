from pathlib import Path

import numpy as np

import cwrap

orbits = cwrap.load(Path(__file__).with_name("orbits.yaml"))
bodies = np.array([("sun", 1, (0, 0, 0), (0, 0, 0)), ("planet", 1e-9, (1, 0, 0), (0, 1, 0))], orbits.Body.dtype)
orbits.advance(bodies, np.pi / 1000, steps=1000)
print("after half a year:", bodies["position"][1].round(3) + 0)
print("speeds:", orbits.speed(bodies).round(3))
