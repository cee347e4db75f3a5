import hello
import numpy as np

x, y = np.arange(4.0), np.ones(4)
hello.axpy(2, x, y)
print(y)
try:
    hello.axpy(2, x, y[:3])
except ValueError as error:
    print(error)
