from pathlib import Path

import numpy as np

import cwrap

special = cwrap.load(Path(__file__).with_name("special.yaml"))
print(special.gamma(5))
print(special.bessel_jn([[0], [1]], np.linspace(0, 1, 3))["val"])
print(special.legendre(2, [0, 0.5, 1]))
try:
    special.gamma([1, 0, -1])
except special.GslError as error:
    print(error)
