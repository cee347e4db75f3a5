"""The built-in plugins that anybody could have written stay on the documented API."""

import ast
import re
import sys
from pathlib import Path

import pytest

import cwrap
from support import MODULES, ROOT

PACKAGE = Path(cwrap.__file__).parent
PUBLIC = {
    "WrapDim": "arrays/wrap_dim.py",
    "Switches": "declarations/switches.py",
    "TargetFilter": "declarations/target_filter.py",
    "Hooks": "calls/hooks.py",
    "CustomTypes": "types/custom.py",
    "ModuleCode": "module/code.py",
}
PLACES = {"WrapDim": ("Values",), "Hooks": ("Gil",), "ModuleCode": ("Transforms",), "TargetFilter": ("Dtypes",)}
REFERENCE = (ROOT / "docs/plugins.md").read_text().partition("## Reference")[2].partition("## From the hooks")[0]
DOCUMENTED = {name for code in re.findall("`(.*?)`", REFERENCE) for name in re.findall(r"\w+", code)}


@pytest.mark.parametrize("file", PUBLIC.values())
def test_it_names_only_what_the_manual_does(file):
    nodes = list(ast.walk(ast.parse((PACKAGE / "plugins" / file).read_text())))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name for name in imported if name.partition(".")[0] not in sys.stdlib_module_names} == {"cwrap"}
    of_python = {*dir(str), *dir(list), *dir(dict), *dir(re)}
    assert {node.attr for node in nodes if isinstance(node, ast.Attribute)} - of_python - DOCUMENTED == set()


@pytest.mark.parametrize("declaration", ["arrays/arrays.yaml", "calls/functions.yaml", "frameworks/portable.yaml"])
def test_a_copy_outside_cwrap_gives_the_same_module(tmp_path, declaration):
    copies = []
    for name, file in PUBLIC.items():
        namespace = {}
        exec((PACKAGE / "plugins" / file).read_text(), namespace)
        copies.append(type(f"Own{name}", (namespace[name],), {"replaces": (name,), "before": PLACES.get(name, ())})())
    own = cwrap.generate(MODULES / declaration, tmp_path / "own", plugins=copies)
    built_in = cwrap.generate(MODULES / declaration, tmp_path / "built_in")
    assert [path.read_text() for path in own] == [path.read_text() for path in built_in]
