from pathlib import Path

import numpy as np

import cwrap

blas = cwrap.load(Path(__file__).with_name("fblas.yaml"))
x, y = np.arange(6.0), np.ones(3)
print(blas.dot(x, y, incx=2))
print(blas.axpy(x, y, a=10, offx=3) is y, y)
print(blas.gemm(1, [[1, 2], [3, 4]], np.eye(2), trans_a=1))
