from pathlib import Path

import numpy as np
import scipy.sparse

import cwrap

cholmod = cwrap.load(Path(__file__).with_name("cholmod.yaml"))
a = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(5, 5), format="csc")
common = cholmod.Common()
factor = common.cholesky(a)
print(common.solve(factor, np.ones(5)).x)
print(factor.permutation)
