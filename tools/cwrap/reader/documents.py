"""The first step of reading: follows `extends` and `!!inc`, and collects what the files hold.

Only `version`, `extends` and `plugins` are interpreted here. The other keys must wait until the plugins are loaded.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cwrap.model.errors import Error, Report
from cwrap.model.keys import CORE_KEYS, FORMAT_VERSION
from cwrap.model.location import Location, Source, Text
from cwrap.reader import blocks
from cwrap.reader.sources import SourceReader
from cwrap.reader.tree import Mapping, Sequence, Tree, is_empty, parse_yaml
from cwrap.reader.values import read_value

_MODULE_KEYS = {key.name: key for key in CORE_KEYS if key.on == "module"}
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if|endif)", re.MULTILINE)


class Block(NamedTuple):
    """The YAML of one function, whose keys are not checked yet."""

    node: Tree
    conditional: bool = False  # a passage has opened an #if around it


@dataclass(eq=False)
class Document:
    """A declaration file, together with the files that it includes with `!!inc`."""

    source: Source
    header: Mapping | None = None  # the module's keys
    items: list[Block | Text] = field(default_factory=list)  # functions and C++ passages, in order
    bases: list[Document] = field(default_factory=list)  # the files that it extends
    open_conditions: int = 0  # how many #if the passages so far have left open

    def core_value(self, name: str, default: Any) -> Any:
        """The value of a module key that belongs to no plugin, and so can be read in this first step."""
        if self.header is None or name not in self.header or is_empty(self.header[name]):
            return default
        return read_value(_MODULE_KEYS[name], self.header[name])


class Documents(NamedTuple):
    ordered: list[Document]  # each after its bases; the file that was asked for is last
    plugins: list[Text]  # the items of `plugins`, from all the documents
    files: list[Path]  # every file that was read


def read_documents(path: Path, report: Report) -> Documents:
    """Reads a file and its bases. Raises if one cannot be read at all, and reports every lesser fault."""
    reader = _Reader(report)
    try:
        reader.document(path, None, ())
    except Error as error:
        report.add(error)
        report.raise_errors()
    return Documents(list(reader.finished.values()), reader.plugins, reader.sources.paths)


class _Reader:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.sources = SourceReader()
        self.finished: dict[Path, Document] = {}
        self.plugins: list[Text] = []

    def document(self, path: Path, named_at: Location | None, parents: tuple[Source, ...]) -> Document:
        """Reads one file and then its bases. `parents` are the files that led here, by which a cycle is found."""
        source = self.sources.read(path, named_at, parents)
        if path.resolve() in self.finished:  # two bases share this one
            return self.finished[path.resolve()]
        document = Document(source)
        suffix = path.suffix.lower()
        if suffix == ".cwrap":
            self.add_blocks(document, source, parents)
        elif suffix in (".yaml", ".yml"):
            self.set_header(document, parse_yaml(source, source.text, 1, self.report))
        else:
            raise Error(f"'{path.name}' is not a .yaml or .cwrap file", named_at or Location(source, 1, 1), "rename it")
        for base in document.core_value("extends", ()):
            document.bases.append(self.document(base.at.source.path.parent / base, base.at, (*parents, source)))
        self.plugins += document.core_value("plugins", ())
        self.finished[path.resolve()] = document
        return document

    def set_header(self, document: Document, node: Tree | None) -> None:
        """Takes `node` as the module's keys: a whole .yaml file, or the block of a .cwrap file that has `module`."""
        if not isinstance(node, Mapping):
            at = Location(document.source, 1, 1) if node is None else node.at
            problem = "the file is empty" if node is None else "expected a mapping of module keys"
            raise Error(problem, at, "list the functions under `functions:`")
        if document.header is not None:
            raise Error("a second block with the key 'module'", node.at, f"the first is at {document.header.at}")
        document.header = node
        if not 1 <= (version := document.core_value("version", FORMAT_VERSION)) <= FORMAT_VERSION:
            message = f"format version {version} is not supported: this cwrap reads version {FORMAT_VERSION}"
            raise Error(message, node["version"].at, "a newer version needs a newer cwrap")
        functions = node.get("functions")
        if isinstance(functions, Sequence):
            document.items += map(Block, functions)
        elif functions is not None and not is_empty(functions):
            self.report.error("'functions' must be a list", functions.at, "start each function with `- name:`")

    def add_blocks(self, document: Document, source: Source, parents: tuple[Source, ...]) -> None:
        """Adds the pieces of a .cwrap file, and of the files that it includes."""
        for kind, text in blocks.scan(source, self.report):
            if kind == "passage":
                document.items.append(text)
                document.open_conditions += sum(1 if word == "if" else -1 for word in _CONDITIONAL.findall(text))
            elif kind == "include":
                chain = (*parents, source)
                self.add_blocks(document, self.sources.read(source.path.parent / text, text.at, chain), chain)
            else:
                self.add_block(document, text)

    def add_block(self, document: Document, text: Text) -> None:
        try:
            node = parse_yaml(text.at.source, text, text.at.line, self.report)
        except Error as error:
            self.report.add(error)
            return
        if node is None:
            self.report.error("the block is empty", text.at._replace(line=text.at.line - 1), "give it a `name`")
        elif isinstance(node, Mapping) and "module" in node:
            self.set_header(document, node)
        else:
            document.items.append(Block(node, document.open_conditions > 0))
