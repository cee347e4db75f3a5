"""The plugins that come with cwrap stay on the documented API."""

import ast
import inspect
import re
import sys
from pathlib import Path

import pytest

import cwrap
from cwrap.plugins import SHIPPED
from support import MODULES, ROOT

PUBLIC = {plugin.__name__: Path(inspect.getfile(plugin)) for plugin in SHIPPED}
REFERENCE = (ROOT / "docs/plugins.md").read_text().partition("## Reference")[2].partition("## From the hooks")[0]
DOCUMENTED = {name for code in re.findall("`(.*?)`", REFERENCE) for name in re.findall(r"\w+", code)}


@pytest.mark.parametrize("file", PUBLIC.values(), ids=PUBLIC)
def test_it_names_only_what_the_manual_does(file):
    nodes = list(ast.walk(ast.parse(file.read_text())))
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
        exec(file.read_text(), namespace)
        copies.append(type(f"Own{name}", (namespace[name],), {"replaces": (name,)})())
    own = cwrap.generate(MODULES / declaration, tmp_path / "own", plugins=copies)
    built_in = cwrap.generate(MODULES / declaration, tmp_path / "built_in")
    assert [path.read_text() for path in own] == [path.read_text() for path in built_in]
