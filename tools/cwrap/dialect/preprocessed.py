"""Splits what `cc -E -dD -dI` prints into a library's own code, its macros, and the standard headers that it needs."""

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
    includes: list[str]


def is_standard(name: str) -> bool:
    return _STANDARD.fullmatch(name) is not None


def read(text: str) -> Preprocessed:
    code: list[str] = []
    macros: dict[str, str] = {}
    includes: dict[str, None] = {}
    is_own = [False]  # for each file that is open; the first only includes the others
    named = ""  # by the last #include
    for line in text.split("\n"):
        is_read = is_own[-1] or len(is_own) == 1
        if marker := _MARKER.fullmatch(line):
            flags = marker["flags"].split()
            if "1" in flags:
                is_system = "3" in flags or marker["path"] == f"/usr/include/{named}"
                stays = bool(_OF_THE_WRAPPERS.fullmatch(named)) or (is_system and is_standard(named))
                if is_read and stays:
                    includes[named] = None
                is_own.append(is_read and bool(named) and not stays)
                named = ""
            elif "2" in flags and len(is_own) > 1:
                is_own.pop()
        elif include := _INCLUDE.match(line):
            named = include["name"]
            if is_read and include["opener"] == "<" and is_standard(named):  # C may have it already, and C++ not
                includes[named] = None
        elif not is_own[-1]:
            continue
        elif macro := _MACRO.match(line):
            macros.pop(macro["name"], None)
            if macro["verb"] == "define":
                macros[macro["name"]] = macro["rest"]
        elif not line.startswith("#") or line.startswith("#pragma pack"):
            code.append(line)
    return Preprocessed("\n".join(code), macros, list(includes))
