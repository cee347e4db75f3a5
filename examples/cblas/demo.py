from pathlib import Path

import numpy as np

import cwrap

blas = cwrap.load(Path(__file__).with_name("blas.yaml"))
a = np.arange(16.0).reshape(4, 4)
print(blas.dot(a[0], a[:, 0]))
print(blas.gemm(a[:2, 1:], a[2:, 1:], trans_b="transpose"))
