"""The statements of a call, from unpacking its arguments to packing its results."""
