"""The files of a new package."""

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
    """This very cwrap, by the address that pip installed it from, if it recorded one."""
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
