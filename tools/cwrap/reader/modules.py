"""The second step of reading: checks the keys of all the documents, and merges them into one `Module`."""

from __future__ import annotations

import keyword
from collections.abc import Mapping as AnyMapping
from types import MappingProxyType
from typing import Any

from cwrap.model.ctype import parse_type
from cwrap.model.errors import Error, Report
from cwrap.model.keys import KeyTable
from cwrap.model.location import Location, Text
from cwrap.model.nodes import Declaration, Module, TypeEntry
from cwrap.model.text import is_identifier
from cwrap.reader.documents import Block, Document, Documents
from cwrap.reader.functions import Inherited, read_function
from cwrap.reader.tree import Mapping, Scalar, Tree, is_empty, key_location
from cwrap.reader.values import read_values

_READ_ELSEWHERE = ("version", "plugins", "extends", "defaults", "types", "functions")
_NOT_INHERITED = ("module", "doc")


def build_module(documents: Documents, table: KeyTable, report: Report, is_named: bool = True) -> Module:
    """Builds the module, leaving out whatever has a fault.

    A module without the key `module` is named after its file. A rules file is never imported, so it passes
    `is_named=False`, and its file name need not be an identifier.
    """
    main = documents.ordered[-1]
    values: dict[str, Any] = {}
    types: dict[str, TypeEntry] = {}
    defaults: dict[Document, Inherited] = {}
    declarations: list[Declaration] = []
    passages: list[Text] = []
    for document in documents.ordered:
        header = document.header or Mapping()
        for name, value in read_values(header, "module", table, report, _READ_ELSEWHERE).items():
            if document is main or name not in _NOT_INHERITED:
                values[name] = _merged(values.get(name), value)
        if "types" in header and not is_empty(header["types"]):
            _add_types(header["types"], types, table, report)
        defaults[document] = _defaults(header, [defaults[base] for base in document.bases], table, report)
        for item in document.items:
            if not isinstance(item, Block):
                passages.append(item)
                continue
            try:
                declarations.append(read_function(item, defaults[document], len(passages), table, report))
            except Error as error:
                report.add(error)

    start = Location(main.source, 1, 1)
    name = values.get("module", main.source.path.stem)
    is_valid = all(is_identifier(part) and not keyword.iskeyword(part) for part in name.split("."))
    if not is_valid and (is_named or "module" in values):
        at = name.at if isinstance(name, Text) else start
        report.error(f"'{name}' is not a valid module name", at, "set `module:` to a name of letters, digits and _")
    return Module(
        start,
        MappingProxyType(values),
        table["module"],
        name,
        tuple(declaration for declaration in declarations if declaration.options),
        MappingProxyType(types),
        tuple(passages),
        tuple(documents.files),
    )


def _merged(base: Any, own: Any) -> Any:
    """Merges a key's value with that of a base. Lists and mappings add up; otherwise the later file wins."""
    if isinstance(base, tuple) and isinstance(own, tuple):
        return base + own
    if isinstance(base, AnyMapping) and isinstance(own, AnyMapping):
        return MappingProxyType({**base, **own})
    return own


def _defaults(header: Mapping, bases: list[Inherited], table: KeyTable, report: Report) -> Inherited:
    """The `defaults` of a document, on top of those of its bases."""
    inherited = Inherited({})
    for base in bases:
        inherited = Inherited(inherited.values | base.values, base.arguments or inherited.arguments)
    if "defaults" in header and not is_empty(header["defaults"]):
        try:
            return inherited.extended(header["defaults"], "'defaults'", table, report)
        except Error as error:
            report.add(error)
    return inherited


def _add_types(node: Tree, types: dict[str, TypeEntry], table: KeyTable, report: Report) -> None:
    """Reads the key `types`. An entry such as `blasint: int` is short for `blasint: {alias: int}`."""
    if not isinstance(node, Mapping):
        report.error("'types' must be a mapping", node.at, "write `blasint: int`, without a dash")
        return
    for name, definition in node.items():
        at = key_location(name)
        try:
            ctype = parse_type(name)
            if ctype.identity in types:
                raise Error(f"the type '{name}' is declared twice", at, f"the first is at {types[ctype.identity].at}")
            if isinstance(definition, Scalar) and definition:
                values = {"alias": definition}
            elif isinstance(definition, Mapping):
                values = read_values(definition, "type", table, report)
            else:
                raise Error(f"the type '{name}' must be another type or a mapping", at, f"write `{name}: int`")
            types[ctype.identity] = TypeEntry(at, MappingProxyType(values), table["type"], ctype)
        except Error as error:
            report.add(error, at)
