import math
from pathlib import Path

import cwrap

gsl = cwrap.load(Path(__file__).with_name("gsl.yaml"))
print(gsl.gamma(5))
print(gsl.Rng(seed=1).gaussian())
print(gsl.Spline([0, 1, 2, 3], [0, 1, 4, 9])(1.5))
print(gsl.Integrator().qags(lambda x: math.log(x) / math.sqrt(x), 0, 1))
