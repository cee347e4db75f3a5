"""A program for CMake, which does not look for nvcc among NVIDIA's wheels as cwrap does.

It prints a CMake list of nvcc's path and the folders of its libraries, or nothing if there is no nvcc.
"""

from __future__ import annotations

import shutil
import sys

from cwrap.model.errors import Error
from cwrap.toolchain.cuda import Toolkit


def main() -> None:
    try:
        if toolkit := Toolkit.find():
            print(shutil.which(toolkit.nvcc[0]), *toolkit.library_dirs, sep=";", end="")
    except Error as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
