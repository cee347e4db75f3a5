"""A program of its own: `try_loading.py MODULE ENTRY`, with the module's undefined symbols as its input.

It prints why the module does not load, or else each symbol that the process would supply in place of the module's own
libraries, since the loader looks there first.
"""

import _ctypes
import os
import sys

_FIRST_GLIBC_VERSIONS = (b"GLIBC_2.2.5", b"GLIBC_2.17")  # on x86-64 and on Arm


def _find(library: int, name: str) -> int | None:
    try:
        return _ctypes.dlsym(library, name)
    except OSError:
        return None


def _report_if_taken(module: int, name: str) -> None:
    import ctypes  # only now: it loads libraries, which the module must not have been able to rely on

    process = ctypes.CDLL(None)
    own, other = _find(module, name), _find(process._handle, name)
    if not other and hasattr(process, "dlvsym"):  # the loader binds to obsolete symbols too, though dlsym hides them
        process.dlvsym.restype = ctypes.c_void_p
        other = next(filter(None, (process.dlvsym(None, name.encode(), each) for each in _FIRST_GLIBC_VERSIONS)), None)
    if own and other and own != other:
        place = (ctypes.c_char_p * 4)()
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
