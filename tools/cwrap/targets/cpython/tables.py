"""The tables through which Python learns of the wrappers: one for the module's functions, and those of each class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cwrap.lowering.functions import Function
from cwrap.model.text import LINE_WIDTH, long_string_literal, string_literal
from cwrap.targets import signatures
from cwrap.targets.conditions import condition, only_if
from cwrap.targets.cpython import loops
from cwrap.types.base import PythonClass


class MethodTable(NamedTuple):
    """An array of PyMethodDef."""

    symbol: str
    owner: PythonClass | None
    is_constructor: bool
    rows: list[str]

    @property
    def installation(self) -> str:
        """The statement that gives a class this table at import."""
        assert self.owner
        if self.is_constructor:
            return f"{self.owner.descriptor}.constructor = {self.symbol};"
        return f"cwrap::add_methods({self.owner.type_object}, {self.symbol});"


def method_entry(function: Function) -> str:
    first, doc = function.wrappers[0].signature, signatures.docstring(function)
    start, end = f'CWRAP_FUNCTION("{function.name}", wrap_{function.symbol},', ")"
    if first.registered:
        flags = first.registered.flags
        if not first.registered.is_complete:
            flags = f"METH_VARARGS | {flags}" if flags else "METH_VARARGS"
        start, end = f'CWRAP_REGISTER("{function.name}", {flags},', f", {first.option.cname})"
    one_line = f"{start} {string_literal(doc)}{end}"
    return one_line if len(one_line) < LINE_WIDTH else f"{start}\n        {long_string_literal(doc, 8)}{end}"


def method_tables(functions: Sequence[Function]) -> list[MethodTable]:
    """The module's own table comes first, and exists even if it is empty."""
    tables: dict[tuple[PythonClass | None, bool], MethodTable] = {}
    tables[None, False] = MethodTable("cwrap_functions", None, False, [])
    for function in functions:
        key = (function.owner, function.is_constructor)
        if key not in tables and function.owner:
            symbol = f"cwrap_{'constructor' if function.is_constructor else 'methods'}_{function.owner.name}"
            tables[key] = MethodTable(symbol, function.owner, function.is_constructor, [])
        tables[key].rows.append(only_if(f"    {method_entry(function)},", condition(function.wrappers)))
    return list(tables.values())


def loop_rows(functions: Sequence[Function]) -> list[str]:
    """The rows of the table from which the module makes its ufuncs."""
    looped = [wrapper for function in functions for wrapper in function.wrappers if wrapper.signature.loop]
    return [only_if(f"    {loops.table_entry(wrapper)},", condition([wrapper])) for wrapper in looped]
