"""What the Python of a `jax` module and of a `torch` module have in common. Nothing here imports a framework.

Start with `plan.py`, which has the data that the generator prints for each function. A call then takes these steps:

    args, kwargs = array_likes.as_arrays(args, kwargs)     # array_likes.py: a pandas Series becomes an array
    overload, arguments = choose(overloads, args, kwargs)  # overloads.py, by the tables in ratings.py
    planned = planned_results(overload, arguments)         # shapes.py: checks the inputs, and sizes the outputs

The framework's own folder calls the kernel. Later, `gradients.py` calls the backward function.

torch.compile traces the code that chooses an overload. So that code calls no C, and keeps to plain Python: it passes
lists and not generators to `any` and `all`, and has no `:=` in a comprehension.
"""
