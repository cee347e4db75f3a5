"""The CMake package, which builds a declaration file as part of a CMake project.

cwrapConfig.cmake defines one function:

    find_package(cwrap CONFIG REQUIRED)
    cwrap_add_module(greeting DECLARATION greeting.yaml DESTINATION .)

With `COMPONENTS CUDA`, it also enables that language, so that a module's CUDA parts are built.

The folder is a Python package only so that scikit-build-core can find it, through the entry point `cmake.root`.
"""
