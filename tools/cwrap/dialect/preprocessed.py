"""Splits what `cc -E -dD -dI` prints into a library's own code, its macros, and the standard headers that it needs.

Only the library's code is translated. A standard header is included again by name, since C++ has its own version.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_MARKER = re.compile(r'# \d+ "(?P<path>.*)"(?P<flags>(?: \d)*)')
_INCLUDE = re.compile(r'#include(?:_next)? (?P<opener>[<"])(?P<name>[^>"]+)')
_MACRO = re.compile(r"#(?P<verb>define|undef) (?P<name>\w+)(?P<rest>.*)")
# C++ has these of C and POSIX, and the wrappers may have included them already. It lacks stdatomic.h.
_STANDARD = re.compile(
    r"(?:assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|math|setjmp|signal|stdalign|stdarg|stdbool"
    r"|stddef|stdint|stdio|stdlib|string|tgmath|threads|time|uchar|wchar|wctype|aio|alloca|byteswap|dirent|dlfcn|endian"
    r"|fcntl|features|fnmatch|getopt|glob|grp|iconv|langinfo|libgen|malloc|memory|netdb|poll|pthread|pwd|regex|sched"
    r"|semaphore|spawn|strings|syslog|termios|unistd|utime|omp|cpuid|\w*intrin|mm_malloc|arm_\w+|windows)\.h"
    r"|(?:sys|arpa|net|netinet|linux|asm)/.*"
)
_OF_THE_WRAPPERS = re.compile(r"Python\.h|cwrap/.*")


class Preprocessed(NamedTuple):
    code: str  # with its pragmas
    macros: dict[str, str]  # each with its parameters and body, as they follow its name
    includes: list[str]  # the headers that the translation includes as they are


def is_standard(name: str) -> bool:
    """Whether this is the name of a header of C, POSIX or the compiler."""
    return _STANDARD.fullmatch(name) is not None


def read(text: str) -> Preprocessed:
    """Reads the preprocessor's output.

    A line marker such as `# 1 "zlib.h" 1 3` tells which file the next lines come from. Its flag 1 means that the file
    is entered, 2 that it is returned to, and 3 that it is a system header.
    """
    code: list[str] = []
    macros: dict[str, str] = {}
    includes: dict[str, None] = {}
    is_translated = [False]  # for each file that is open; the first only includes the others
    last_included = ""  # the name in the last #include
    for line in text.split("\n"):
        follows_includes = is_translated[-1] or len(is_translated) == 1
        if marker := _MARKER.fullmatch(line):
            flags = marker["flags"].split()
            if "1" in flags:
                is_system = "3" in flags or marker["path"] == f"/usr/include/{last_included}"
                stays_an_include = bool(_OF_THE_WRAPPERS.fullmatch(last_included)) or (
                    is_system and is_standard(last_included)
                )
                if follows_includes and stays_an_include:
                    includes[last_included] = None
                is_translated.append(follows_includes and bool(last_included) and not stays_an_include)
                last_included = ""
            elif "2" in flags and len(is_translated) > 1:
                is_translated.pop()
        elif include := _INCLUDE.match(line):
            last_included = include["name"]
            if (
                follows_includes and include["opener"] == "<" and is_standard(last_included)
            ):  # C may have it already, and C++ not
                includes[last_included] = None
        elif not is_translated[-1]:
            continue
        elif macro := _MACRO.match(line):
            macros.pop(macro["name"], None)
            if macro["verb"] == "define":
                macros[macro["name"]] = macro["rest"]
        elif not line.startswith("#") or line.startswith("#pragma pack"):
            code.append(line)
    return Preprocessed("\n".join(code), macros, list(includes))
