from pathlib import Path

import numpy as np

import cwrap

linalg = cwrap.load(Path(__file__).with_name("linalg.yaml"))
table = np.array([[4.0, 2, 10], [2, 5, 13]])
matrix, column = table[:, :2], table[:, 2]  # GSL works on these slices where they lie
linalg.cholesky(matrix)
print(linalg.cholesky_solve(matrix, column))
