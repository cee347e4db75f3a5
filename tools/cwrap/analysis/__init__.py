"""Analysis: from one overload of a declaration to its frozen `Signature`.

A declaration lists C's arguments. The analysis works out what Python sees. Of this declaration

    {name: scale, arguments: [int n, double a, "const double x[n]", {arg: "double y[n]", output: true}]}

it finds that the shape of `x` gives `n`, that `y` is a result, and so that the signature is

    scale(a: float, x: float64[n], *, out: float64[n] | None = None) -> float64[n]

Each step is a plain function that returns new values, and analyse.py calls them in order. They write no statement of
the wrapper. lowering/ does that, from the finished signature.
"""
