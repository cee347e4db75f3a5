"""A program that symbols.py runs to load a module: `try_loading.py MODULE ENTRY`.

If the module does not load, it prints the loader's message. Otherwise it reads symbols from its standard input, and
prints `taken SYMBOL LIBRARY` for each one that the process would supply in place of the module's own libraries.
"""

import _ctypes
import os
import sys

_FIRST_GLIBC_VERSIONS = (b"GLIBC_2.2.5", b"GLIBC_2.17")  # on x86-64 and on Arm


def _find(library: int, name: str) -> int | None:
    """The address of a symbol as a library sees it, or None."""
    try:
        return _ctypes.dlsym(library, name)
    except OSError:
        return None


def _report_if_taken(module: int, name: str) -> None:
    """Prints a line if the process and the module's own libraries have different definitions of a symbol."""
    import ctypes  # not earlier: it loads libraries that might supply a symbol which the module lacks

    process = ctypes.CDLL(None)
    own, other = _find(module, name), _find(process._handle, name)
    if not other and hasattr(process, "dlvsym"):  # The loader binds to obsolete symbols too, which dlsym hides.
        process.dlvsym.restype = ctypes.c_void_p
        addresses = (process.dlvsym(None, name.encode(), version) for version in _FIRST_GLIBC_VERSIONS)
        other = next(filter(None, addresses), None)
    if own and other and own != other:
        place = (ctypes.c_char_p * 4)()  # a Dl_info, whose first field is the library's path
        process.dladdr(ctypes.c_void_p(other), place)
        print("taken", name, (place[0] or b"Python").decode(errors="replace"))


def main(path: str, entry: str) -> None:
    try:
        module = _ctypes.dlopen(path, os.RTLD_NOW)
        _ctypes.dlsym(module, entry)
    except OSError as error:
        print(error)
        return
    for name in sys.stdin.read().split():
        _report_if_taken(module, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
