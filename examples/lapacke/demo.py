from pathlib import Path

import numpy as np

import cwrap

lapack = cwrap.load(Path(__file__).with_name("lapack.yaml"))
print(lapack.gesv([[2, 0], [0, 4]], [[1], [1]]))
print(lapack.eigenvalues([[2, 1], [1, 2]]))
try:
    lapack.gesv([[1, 1], [1, 1]], [[1], [2]])
except np.linalg.LinAlgError as error:
    print(error)
