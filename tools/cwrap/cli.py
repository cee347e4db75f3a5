"""The `cwrap` command: parses the arguments, runs one of commands/, and turns its errors into an exit status."""

from __future__ import annotations

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.model.targets import TARGETS
from cwrap.toolchain.environment import CMAKE_FOLDER, INCLUDE_FOLDER
from cwrap.version import VERSION


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cwrap", description="Generate Python bindings for C kernels declared in YAML."
    )
    parser.add_argument("--version", action="version", version=f"cwrap {VERSION}")
    parser.add_argument("--include-dir", action="store_true", help="print the folder of cwrap's headers and exit")
    parser.add_argument("--cmake-dir", action="store_true", help="print the folder of its CMake package and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, files: str | None = None) -> argparse.ArgumentParser:
        """Adds a subcommand. `files` is "file" or "files" if it takes one or several declaration files."""
        sub = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if files:
            nargs = "+" if files == "files" else None
            sub.add_argument(files, nargs=nargs, type=Path, metavar="FILE", help="a .yaml or .cwrap file")
            sub.add_argument("--target", choices=TARGETS, default="cpython", help="default: cpython")
            accept_plugins(sub)
        return sub

    def accept_plugins(sub: argparse.ArgumentParser) -> None:
        text = "also run this plugin: file.py:Class or package.module:Class; may be repeated"
        sub.add_argument("--plugin", dest="plugins", action="append", default=[], metavar="PLUGIN", help=text)

    generate = command("generate", "write the C++ wrappers and the stub", "files")
    build = command("build", "write an importable module, its stub and its wrappers", "files")
    for sub in (generate, build):
        sub.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to")
    generate.add_argument(
        "--check", action="store_true", help="write nothing; print a diff and exit 1 if DIR is out of date"
    )
    generate.add_argument("--depfile", type=Path, metavar="FILE", help="also write the inputs as a Makefile rule")
    generate.add_argument(
        "--adapt-headers",
        action="store_true",
        help="ask the compiler about headers that only C accepts, or that have state",
    )
    generate.add_argument("--build-info", type=Path, metavar="FILE", help="also write its sources and flags as JSON")
    generate.add_argument("--with-cuda", action="store_true", help="let --build-info have the parts that need nvcc")
    build.add_argument("--abi3", action="store_true", help="use the stable ABI: one binary for Python 3.11 and later")
    command("check", "report faults and warnings, and write nothing", "files")
    show = command("show", "print the wrappers of a module, or of one function", "file")
    show.add_argument("function", nargs="?", metavar="FUNCTION", help="a name, or Class.method")
    show.add_argument("--trace", action="store_true", help="put beside each line the plugin and the line that made it")
    header = command("import", "draft the declarations of a C header")
    header.add_argument("header", metavar="HEADER", help="a path, or a name on the compiler's include path")
    header.add_argument("-o", "--output", type=Path, metavar="FILE", help="a .yaml file; default: standard output")
    header.add_argument(
        "--rules", type=Path, metavar="FILE", help="answer questions by rule; -o may then replace an unedited draft"
    )
    header.add_argument(
        "-I", dest="include_dirs", action="append", default=[], type=Path, metavar="DIR", help="search it for headers"
    )
    header.add_argument(
        "-D", dest="defines", action="append", default=[], metavar="MACRO", help="define NAME or NAME=value"
    )
    header.set_defaults(command="import_header")
    init = command("init", "write a small package, ready for pip install")
    init.add_argument("folder", type=Path, metavar="DIR", help="the package is named after it")
    init.add_argument("--cuda", action="store_true", help="give its function a kernel for a GPU too")
    schema = command("schema", "print a JSON Schema of declaration files, for editors")
    schema.add_argument("file", nargs="?", type=Path, metavar="FILE", help="include the keys of this file's plugins")
    accept_plugins(schema)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.include_dir or options.cmake_dir:
        print(INCLUDE_FOLDER if options.include_dir else CMAKE_FOLDER)
        return 0
    if options.command is None:
        parser.error("name a command")
    try:
        module = importlib.import_module(f"cwrap.commands.{options.command}")
        status: int = module.run(options)
        sys.stdout.flush()
    except Error as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:  # as in `cwrap show ... | head`
        # Python flushes stdout again at exit, which would print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"cwrap: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130  # what a shell reports for SIGINT
    return status


def run_process() -> int:
    """Runs `main` in a process that ends with it, where collecting garbage would only cost time."""
    gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a declaration may hold text that the locale cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    status = main()
    gc.freeze()  # Python collects at exit, even when collection is disabled
    return status
