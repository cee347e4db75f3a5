"""The Python that a `cpython` or `pybind11` module carries if one of its functions has `vectorize`.

A call on NumPy arrays or numbers never comes here. These two do:

    module.ufuncs.blend.reduce(x)   # ufuncs.py makes a real numpy.ufunc
    module.blend(series, 2.0)       # foreign_arrays.py lets pandas apply the function, and so keep its labels

Both read the description of each overload in `entries.py`.
"""
