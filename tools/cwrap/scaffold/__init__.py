"""The files of a new package, which `cwrap init` writes.

Each comes from a Jinja template in this folder, and the package is named after its own folder:

    >>> "src/fast_math/__init__.py" in package_files(package_name(Path("Fast-Math")))
    True
"""

from __future__ import annotations

import importlib.metadata
import json
import keyword
import re
import sys
from pathlib import Path

import jinja2

from cwrap.model.errors import Error
from cwrap.model.text import is_identifier, unaccented

DISTRIBUTION = "cwrap-codegen"
# Each file of the package, with the name of its template, less the `.j2`.
_TEMPLATES = {
    ".gitignore": "gitignore",
    "README.md": "README.md",
    "pyproject.toml": "pyproject.toml",
    "setup.py": "setup.py",
    "kernels.yaml": "kernels.yaml",
    "csrc/kernels.h": "kernels.h",
    "csrc/kernels.c": "kernels.c",
    "src/{name}/__init__.py": "init.py",
    "tests/test_{name}.py": "test.py",
}


def package_name(folder: Path) -> str:
    """The import name for a package in this folder. Raises an Error if the folder's name gives no usable one."""
    given = folder.resolve().name
    name = re.sub(r"[-.\s_]+", "_", unaccented(given)).strip("_").lower()
    if not is_identifier(name) or keyword.iskeyword(name):
        raise Error(
            f"'{given}' cannot name a Python package", hint="use letters, digits, - and _, and start with a letter"
        )
    if name in sys.stdlib_module_names or name in ("cwrap", "numpy"):
        raise Error(
            f"a package named '{name}' would clash with the module of that name", hint="choose another folder name"
        )
    return name


def build_requirement(extras: str = "") -> str:
    """The requirement with which the new package gets this same cwrap.

    cwrap is not on PyPI, so this has the address that pip installed it from, if pip recorded one.
    """
    try:
        origin = json.loads(importlib.metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    except importlib.metadata.PackageNotFoundError:
        origin = {}
    name = DISTRIBUTION + extras
    if vcs := origin.get("vcs_info"):
        url = origin["url"].replace("file:///", "file://localhost/")  # pip 23 wants a host
        return f"{name} @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{name} @ {origin['url']}" if origin else name


def package_files(name: str, cuda: bool = False) -> dict[str, str]:
    """The text of each file, by its path in the package's folder."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), keep_trailing_newline=True, trim_blocks=True
    )
    context = {"name": name, "requirement": json.dumps(build_requirement("[cuda]" if cuda else "")), "cuda": cuda}
    templates = {**_TEMPLATES, "csrc/kernels.cu": "kernels.cu"} if cuda else _TEMPLATES
    files = {
        path.format(name=name): environment.get_template(f"{template}.j2").render(context)
        for path, template in templates.items()
    }
    return {**files, f"src/{name}/py.typed": ""}
