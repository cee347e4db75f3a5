"""Parses YAML into a tree in which every node knows its location.

Every scalar stays text, since only its key can say whether `no` or `010` is a flag, a number or C++. The tree is built
from libyaml's events. Its `compose` would be shorter, but it recurses in C, forgets anchors, and cannot tell `! x` from
`x`.
"""

from __future__ import annotations

import re
from typing import Any

import yaml
from yaml import events

from cwrap.model.errors import Error, Report
from cwrap.model.location import Location, Source, Text
from cwrap.model.text import is_balanced

MAX_NESTING = 100
MAX_ALIASED_NODES = 1_000_000
QUOTE_IT = "put the whole value in quotes, or in a block after `|`"
FENCES = ("```", "~~~")
_KEY_WITHOUT_SPACE = re.compile(r"(\w+) ?[:=] ?([^:=].*)")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


class Scalar(Text):
    """A piece of text, with what `traps.py` needs to find it in the file."""

    __slots__ = ("end", "style")
    end: tuple[int, int]  # the line and the column just after it
    style: str  # "" if plain, else the character that opened it


class Sequence(list["Tree"]):
    __slots__ = ("at",)
    at: Location


class Mapping(dict[str, "Tree"]):
    """A mapping whose keys are `Scalar`s, so that they too have locations."""

    __slots__ = ("at",)
    at: Location


Tree = Scalar | Sequence | Mapping


def is_empty(node: Tree) -> bool:
    """Whether nothing was written for this value, as in `headers:`. A quoted empty string is a value."""
    return isinstance(node, Scalar) and not node and not node.style


def key_location(key: str) -> Location:
    assert isinstance(key, Scalar)
    return key.at


def parse_yaml(source: Source, text: str, first_line: int, report: Report) -> Tree | None:
    """Parses `text`, which starts at `first_line` of `source`. None if it holds no document."""
    if found := _UNPRINTABLE.search(text):
        offset = found.start()
        at = Location(source, first_line + text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset))
        raise Error(f"control character U+{ord(found[0]):04X} in the file", at, "remove it")
    try:
        return _Builder(source, first_line, report).build(_LOADER(str(text)))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        assert mark
        at = Location(source, first_line + mark.line, mark.column + 1)
        if error.context_mark and ("simple key" in str(error.context) or not source.line(at.line).strip()):
            at = Location(source, first_line + error.context_mark.line, error.context_mark.column + 1)
        message = " ".join(filter(None, ("invalid YAML:", error.problem, error.context)))
        raise Error(message, at, _syntax_hint(at, message)) from None


def _syntax_hint(at: Location, message: str) -> str:
    """Guesses the cause of a syntax error, since libyaml's messages speak only of its own grammar."""
    line = at.source.line(at.line)
    if "\t" in line[: at.column]:
        return "YAML indents with spaces, not tabs"
    if fence := next((number for number, text in enumerate(at.source.lines, 1) if text.startswith(FENCES)), None):
        return f"line {fence} is a Markdown fence: remove the fences"
    if "depth" in message:  # libyaml's own limit, met while it looks ahead
        return f"YAML may not be nested more than {MAX_NESTING} deep"
    if "flow" in message:
        return 'inside [ ] or { }, quote a value that has brackets, braces or commas: ["double x[n]"]'
    return f"check the indentation; if the value holds `: ` or starts with a sign, {QUOTE_IT}"


class _Builder:
    """Builds the tree of one YAML document, and reports YAML syntax that was probably meant as C++."""

    def __init__(self, source: Source, first_line: int, report: Report) -> None:
        self.source, self.first_line, self.report = source, first_line, report
        self.anchors: dict[str, tuple[Tree, int, int]] = {}  # the node, its size and its height
        self.unused_anchors: dict[str, Location] = {}  # the anchors that no alias has named yet
        self.aliased_nodes = 0  # how many nodes the aliases so far expand to

    def build(self, loader: Any) -> Tree | None:
        """Consumes the loader's events. This loop is the reader's hot spot, so it binds what it needs to locals."""
        source, first_line, next_event = self.source, self.first_line, loader.get_event
        new_location, scalar_event = tuple.__new__, events.ScalarEvent
        items: list[Tree] = []  # the children so far of the innermost open node
        open_nodes: list[tuple[Any, Location, list[Tree]]] = []  # each with its start event and its earlier siblings
        node: Tree
        while (event := next_event()) is not None:
            kind, mark = type(event), event.start_mark
            at = new_location(Location, (source, first_line + mark.line, mark.column + 1))
            if kind is scalar_event:
                node = Scalar(event.value)
                mark = event.end_mark
                node.end = (first_line + mark.line, mark.column + 1)
                node.style = style = event.style or ""
                node.quoted = bool(style)
                node.at = self.block_start(at) if style in ("|", ">") else at
            elif kind is events.MappingStartEvent or kind is events.SequenceStartEvent:
                open_nodes.append((event, at, items))
                self.check_nesting(len(open_nodes), at)
                items = []
                continue
            elif kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
                event, at, outer = open_nodes.pop()
                if kind is events.MappingEndEvent:
                    node = self.mapping(items, event.flow_style)
                else:
                    node = Sequence(self.without_split_values(items) if event.flow_style else items)
                node.at, items = at, outer
            elif kind is events.AliasEvent:
                items.append(self.alias(event.anchor, at, len(open_nodes)))
                continue
            else:
                if kind is events.DocumentStartEvent and items:
                    return self.finish(items[0], at, loader)
                continue
            if event.tag or event.anchor:
                self.note_properties(event, node, at)
            items.append(node)
        return self.finish(items[0], None, loader) if items else None

    def finish(self, root: Tree, second_document: Location | None, loader: Any) -> Tree | None:
        """Reports what can be known only at the end, and returns the root. A trailing `---` is harmless."""
        if second_document and getattr(loader.get_event(), "value", None) != "":
            self.report.error("a second YAML document", second_document, "one file describes one module")
        for name, at in self.unused_anchors.items():
            self.report.error(f"YAML reads '&{name}' as an anchor, and nothing uses it", at, f'quote it: "&{name}"')
        return None if is_empty(root) else root

    def block_start(self, header: Location) -> Location:
        """Where the text of a block starts, given the location of its `|` or `>`."""
        line = self.source.line(header.line + 1)
        return Location(self.source, header.line + 1, len(line) - len(line.lstrip()) + 1)

    @staticmethod
    def check_nesting(depth: int, at: Location) -> None:
        if depth > MAX_NESTING:
            raise Error(f"YAML is nested more than {MAX_NESTING} deep", at, "declarations need a few levels at most")

    def note_properties(self, event: Any, node: Tree, at: Location) -> None:
        """Refuses a tag, which is usually C's `!`, and remembers an anchor, which may be C's `&`."""
        if event.tag:
            hint = "`!!inc` belongs in .cwrap files; use `extends`" if event.tag.endswith(":inc") else QUOTE_IT
            self.report.error("YAML reads a leading '!' as a tag, and drops it", at, hint)
        if event.anchor:
            self.anchors[event.anchor] = (node, *_measure(node, {}))
            self.unused_anchors.setdefault(event.anchor, at)

    def alias(self, name: str, at: Location, depth: int) -> Tree:
        """The node that `*name` stands for. The limit stops a small file from expanding without bound."""
        if name not in self.anchors:
            raise Error(f"YAML reads '*{name}' as an alias, and no anchor has that name", at, f'quote it: "*{name}"')
        node, size, height = self.anchors[name]
        self.unused_anchors.pop(name, None)
        self.check_nesting(depth + height, at)
        self.aliased_nodes += size
        if self.aliased_nodes > MAX_ALIASED_NODES:
            raise Error(f"aliases expand to more than {MAX_ALIASED_NODES:,} nodes", at, "use `defaults` or `dtypes`")
        return node

    def mapping(self, items: list[Tree], flow: bool) -> Mapping:
        """Pairs keys with values, and applies `<<`. `flow` says that the mapping was written in braces."""
        result = Mapping()
        merged: list[Tree] = []
        pairs = iter(items)
        previous: Tree | None = None
        for key, value in zip(pairs, pairs, strict=True):
            if not isinstance(key, Scalar):
                self.report.error("a key must be text; YAML has read brackets or braces here", key.at, QUOTE_IT)
            elif flow and self.lacks_colon(key, value) and (pair := _KEY_WITHOUT_SPACE.fullmatch(key)):
                self.report.error(
                    "YAML needs `: ` between a key and its value", key.at, f"write `{pair[1]}: {pair[2]}`"
                )
                continue
            elif flow and previous is not None and (self.lacks_colon(key, value) or self.is_cut(previous)):
                self.report_split(previous)
                continue
            elif key in result:
                first = next(key_location(name) for name in result if name == key)
                self.report.error(f"duplicate key '{key}'", key.at, f"it is first given on line {first.line}")
            elif key == "<<":
                merged += value if isinstance(value, Sequence) else [value]
            else:
                result[key] = value
            previous = value
        for other in merged:
            if not isinstance(other, Mapping):
                self.report.error("`<<` merges mappings only", other.at, "write `<<: *anchor`")
                continue
            for name, value in other.items():
                result.setdefault(name, value)
        return result

    def lacks_colon(self, key: Scalar, value: Tree) -> bool:
        """Whether a key stands alone in braces, as `b)` does in `{value: f(a, b)}`."""
        return is_empty(value) and not self.source.line(key.end[0])[key.end[1] - 1 :].lstrip().startswith(":")

    @staticmethod
    def is_cut(node: Tree) -> bool:
        """Whether an unquoted value ends inside a bracket or a string, as `f(a` does."""
        return isinstance(node, Scalar) and not node.style and ("(" in node or '"' in node) and not is_balanced(node)

    def report_split(self, node: Tree) -> None:
        self.report.error("YAML has split this value at a comma", node.at, "inside [ ] or { }, put it in quotes")

    def without_split_values(self, items: list[Tree]) -> list[Tree]:
        """Reports each value of a list in brackets that YAML has split at a comma, and drops its pieces."""
        kept: list[Tree] = []
        pieces = ""  # of a split value, until its brackets balance
        for item in items:
            if pieces and isinstance(item, Scalar):
                pieces = "" if is_balanced(pieces + item) else pieces + item
            elif item is not items[-1] and self.is_cut(item):
                self.report_split(item)
                pieces = str(item)
            else:
                kept.append(item)
        return kept


def _measure(node: Tree, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """The size and the height of a node with its aliases expanded. `known` caches them by the node's id."""
    if isinstance(node, Scalar):
        return 1 + len(node) // 100, 0  # long text counts as one more node for each 100 characters
    if id(node) not in known:
        parts = [_measure(child, known) for child in (node.values() if isinstance(node, Mapping) else node)]
        known[id(node)] = 1 + sum(size for size, _ in parts), 1 + max((height for _, height in parts), default=0)
    return known[id(node)]
