"""A file a kind of argument that a C type chooses, with the keys and the module-level code that it needs."""
