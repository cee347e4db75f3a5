"""The CMake package, which scikit-build-core finds through the entry point `cmake.root`."""
