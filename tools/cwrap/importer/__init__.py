"""Turns a C header into starter declarations. Only this package needs libclang."""
