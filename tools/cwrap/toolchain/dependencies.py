"""The flags that pkg-config packages, pybind11 and the frameworks add to a build."""

from __future__ import annotations

import copy
import importlib.util
import os
import shlex
import subprocess
import sys
from pathlib import Path

from cwrap.model.build_settings import BuildSettings
from cwrap.model.errors import Error


def _package_folder(package: str, extra: str = "") -> Path:
    """Finds a Python package without importing it, which takes seconds for a framework.

    `extra` is the extra of cwrap that installs it, for the error message.
    """
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        spec = None
    if spec is None or not spec.submodule_search_locations:
        requirement = f"the extra cwrap-codegen[{extra}]" if extra else package
        raise Error(f"this module needs {package}, which is not installed: install {requirement}")
    return Path(spec.submodule_search_locations[0])


def _pkg_config(package: str, option: str) -> list[str]:
    """Asks pkg-config for the `--cflags` or `--libs` of a package."""
    at = getattr(package, "at", None)  # a name from a declaration knows where it was written
    try:
        result = subprocess.run(
            [os.environ.get("PKG_CONFIG", "pkg-config"), option, package], capture_output=True, text=True
        )
    except FileNotFoundError:
        raise Error("pkg-config was not found", at, "install it, or use `libraries` and `include_dirs`") from None
    if result.returncode:
        hint = "see `pkg-config --list-all` for its name, install its development package, or set PKG_CONFIG_PATH"
        raise Error(f"pkg-config does not know the package '{package}'", at, hint)
    return shlex.split(result.stdout)


def add_dependencies(declared: BuildSettings, target: str, uses_pybind11: bool) -> BuildSettings:
    """Returns a copy of the declaration's settings, with the flags of its packages and its target added."""
    settings = BuildSettings(**{name: copy.copy(value) for name, value in vars(declared).items()})
    for package in declared.pkg_config:
        settings.compile_args += _pkg_config(package, "--cflags")
        linking = _pkg_config(package, "--libs")
        settings.link_args += linking
        settings.library_dirs += [Path(flag[2:]) for flag in linking if flag.startswith("-L")]
    if uses_pybind11:
        settings.compile_args += ["-isystem", str(_package_folder("pybind11") / "include")]
    if target == "jax":
        _package_folder("jax", "jax")
        settings.compile_args += ["-isystem", str(_package_folder("jaxlib", "jax") / "include")]
    elif target == "torch":
        if sys.platform == "win32":
            raise Error("the torch target does not support Windows", hint="a `cpython` module takes tensors there too")
        _package_folder("torch", "torch")
        settings.libraries.append("dl")
    return settings
