"""Functions that run on a GPU: their device and stream, their launches, and the files that nvcc compiles."""
