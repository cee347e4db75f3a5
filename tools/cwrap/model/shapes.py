"""Shapes such as `[...][m][n + 1]`, and the parser for the C integer expressions in them.

An expression is kept as a tree, so that cwrap can solve it for a name (analysis/solver.py), and print it as checked C++
(printing.py) or as Python (python_printing.py). `n + 1` is `Operation("+", (Name("n"), Number(1, "1")))`. The same
parser reads other integer expressions, such as a `value` or the size of a launch.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from cwrap.model.errors import Error
from cwrap.model.text import depth_change, integer_literal

MAX_TOKENS = 200  # also bounds the depth of a tree, which is walked recursively
MAX_RANK = 64
AT_LEAST = ">="  # `x[>= n]` may be longer than n
# C's binary operators, from the loosest to the tightest.
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {operator: level for level, group in enumerate(_LEVELS, 1) for operator in group.split()}
_TOKEN = re.compile(
    r"\s*(sizeof\s*\([^()]*\)|'(?:[^'\\]|\\.)'|\d\w*|[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*"
    r"|(?:\.|->)\s*[A-Za-z_]\w*|\|\||&&|[=!<>]=|<<|>>|[-+*/%|^&<>!~?:,()\[\]])",
    re.ASCII,
)
# A launch's size may also name a template's instance, as in `Tile<float, 64>::threads` or `shared_bytes<64>()`.
_TEMPLATE = r"[A-Za-z_][\w:]*<(?:[\w\s,:*+()-]|<[\w\s,:]*>)+>(?:::\w+)*(?!\s*[\w=>])"
_LAUNCH_TOKEN = re.compile(_TOKEN.pattern.replace(r"\s*(", rf"\s*({_TEMPLATE}|", 1), re.ASCII)
_QUALIFIERS = re.compile(r"^(?:(?:static|const|restrict|__restrict|__restrict__) (?=[\w(]))+")  # as in `a[static 3]`
_OPERAND_COUNTS = {"min": range(2, MAX_TOKENS), "max": range(2, MAX_TOKENS), "abs": (1,), "ceil_div": (2,)}
_HINT = "a dimension is a C integer expression, such as `n`, `n / 2 + 1` or `min(m, n)`"


@dataclass(frozen=True)
class Number:
    value: int
    text: str


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Operation:
    """An operator with its one, two or (for `?`) three operands."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Call:
    function: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Access:
    """`owner.member` or `owner->member`, where `member` includes the `.` or `->`.

    For `owner[index]`, `member` is empty, and the index is the second operand.
    """

    member: str
    operands: tuple[Expression, ...]


Expression = Number | Name | Operation | Call | Access


@dataclass(frozen=True)
class Shape:
    """An array's declared dimensions, both as trees and as written."""

    dimensions: tuple[Expression, ...]
    texts: tuple[str, ...]
    batched: bool  # `...` comes before the dimensions

    @cached_property
    def axes(self) -> tuple[tuple[int, Expression, bool], ...]:
        """For each dimension: the number of its axis, its size, and whether the array may be longer."""
        first = -len(self.texts) if self.batched else 0  # after `...`, axes count from the end
        dimensions = enumerate(zip(self.dimensions, self.texts, strict=True), first)
        return tuple((axis, size, text.startswith(AT_LEAST)) for axis, (size, text) in dimensions)

    @cached_property
    def is_exact(self) -> bool:
        return not any(text.startswith(AT_LEAST) for text in self.texts)

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return ("...", *self.texts) if self.batched else self.texts

    def __str__(self) -> str:
        return f"[{']['.join(self.parts)}]"


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all its parts, at any depth."""
    yield expression
    for operand in getattr(expression, "operands", ()):
        yield from walk(operand)


def names(expression: Expression) -> list[str]:
    """The names in an expression, other than those of functions and members."""
    if isinstance(expression, Name):
        return [expression.name]
    return [node.name for node in walk(expression) if isinstance(node, Name)]


def indexed_names(expression: Expression) -> list[str]:
    """The names that are indexed, such as `sizes` in `sizes[0] + 1`."""
    owners = [node.operands[0] for node in walk(expression) if isinstance(node, Access) and not node.member]
    return [owner.name for owner in owners if isinstance(owner, Name)]


def operand_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each outermost operand. In `f(a + 1) * p->n`, those are `f(a + 1)` and `p->n`."""
    start = end = depth = 0  # `end` is 0 between operands
    for match in _TOKEN.finditer(text):
        token = match[1]
        if not end:
            if token[0].isalnum() or token[0] in "_'":
                start, end = match.span(1)
        elif depth or token in ("(", "[") or token.startswith((".", "->")):  # the operand goes on
            depth += depth_change(token)
            end = match.end()
        else:
            yield start, end
            end = 0
    if end:
        yield start, end


class _Parser:
    """A recursive-descent parser, with precedence climbing for the binary operators."""

    def __init__(self, text: str, token: re.Pattern[str] = _TOKEN) -> None:
        self.text = text
        self.tokens: list[str] = []
        position = 0
        while position < len(text):
            match = token.match(text, position)
            if not match:
                raise self.unexpected(text[position:].strip()[:20])
            if len(self.tokens) == MAX_TOKENS:
                raise Error(f"a dimension has more than {MAX_TOKENS} tokens", hint="compute it in a C function")
            self.tokens.append(match[1])
            position = match.end()
        self.tokens = ["", *reversed(self.tokens)]  # a stack: the next token is the last, and "" marks the end

    def unexpected(self, token: str) -> Error:
        found = f"'{token}'" if token else "end"
        return Error(f"unexpected {found} in the dimension '{self.text[:80]}'", hint=_HINT)

    def take(self, token: str) -> bool:
        """Consumes the next token if it is this one. The end marker is never consumed."""
        found = self.tokens[-1] == token
        if found and token:
            self.tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected(self.tokens[-1])

    def enclosed(self, closer: str) -> Expression:
        """Parses a whole expression and the `closer` after it. For ",", the caller reads what follows."""
        inside = self.binary(1)
        if self.take("?"):
            return Operation("?", (inside, self.enclosed(":"), self.enclosed(closer)))
        if closer != ",":
            self.expect(closer)
        return inside

    def binary(self, lowest: int) -> Expression:
        """Parses a chain of binary operators whose precedence is at least `lowest`."""
        left = self.operand()
        while PRECEDENCE.get(self.tokens[-1], 0) >= lowest:
            operator = self.tokens.pop()
            left = Operation(operator, (left, self.binary(PRECEDENCE[operator] + 1)))
        return left

    def operand(self) -> Expression:
        token = self.tokens[-1]
        self.take(token)
        if token == "(":
            return self.enclosed(")")
        if token in ("-", "!", "~"):
            return Operation(token, (self.operand(),))
        if token[:1] == "'" and len(token) == 3:
            return Number(ord(token[1]), token)
        if (value := integer_literal(token)) is not None and value < 2**63:
            return Number(value, token)
        if token.startswith("sizeof") and token.endswith(")"):
            return Call(token, ())
        if not token.partition("<")[0].replace("::", "").isidentifier():
            raise self.unexpected(token)
        return self.accessed(self.call(token) if self.take("(") else Name(token))

    def call(self, function: str) -> Call:
        """Parses a call's arguments, from just after its `(`."""
        operands: list[Expression] = []
        while not self.take(")"):
            if operands:
                self.expect(",")
            operands.append(self.enclosed(","))
        if len(operands) not in _OPERAND_COUNTS.get(function, (len(operands),)):
            raise Error(f"wrong number of arguments to {function} in '{self.text[:80]}'", hint=_HINT)
        return Call(function, tuple(operands))

    def accessed(self, owner: Expression) -> Expression:
        """Parses any indices and members that follow `owner`."""
        while True:
            if self.take("["):
                owner = Access("", (owner, self.enclosed("]")))
            elif self.tokens[-1].startswith((".", "->")):
                owner = Access("".join(self.tokens.pop().split()), (owner,))
            else:
                return owner


@lru_cache(maxsize=4096)
def parse_dimension(text: str) -> Expression:
    """Parses a C integer expression. Raises an Error, without a place, for any other text."""
    return _Parser(text.strip()).enclosed("")


def parse_launch_size(text: str) -> Expression:
    """Like `parse_dimension`. Only C++ ever computes such a size, so it may use templates."""
    return _Parser(text.strip(), _LAUNCH_TOKEN).enclosed("")


def _bracketed(text: str) -> Iterator[str]:
    """The text inside each outermost pair of square brackets."""
    depth = start = 0
    for position, character in enumerate(text):
        if depth == 0 and character != "[" and not character.isspace():
            raise Error(f"unexpected '{text[position:][:20]}' after a dimension", hint="write `double a[m][n]`")
        if character == "[":
            depth += 1
            if depth == 1:
                start = position + 1
        elif character == "]":
            depth -= 1
            if depth == 0:
                yield " ".join(text[start:position].split())
    if depth:
        raise Error(f"'[' is never closed in '{text[:80]}'", hint="write `double a[m][n]`")


def _without_qualifiers(text: str) -> str:
    """Drops C's qualifiers from a dimension. `static` means "at least", so `static 3` becomes `>= 3`."""
    match = _QUALIFIERS.match(text)
    if not match:
        return text
    size = text[match.end() :]
    return f"{AT_LEAST} {size}" if "static" in match[0] else size


def _size(text: str) -> Expression:
    """Parses one dimension. `>= n` becomes `max(0, n)`, which also keeps the solver from inferring `n` from it."""
    if text.startswith(AT_LEAST):
        return Call("max", (Number(0, "0"), parse_dimension(text.removeprefix(AT_LEAST))))
    return parse_dimension(text)


def parse_shape(text: str) -> Shape:
    """Parses `[...][m][n + 1]`."""
    texts = [_without_qualifiers(dimension) for dimension in _bracketed(text)]
    batched = texts[0] == "..."
    if batched:
        del texts[0]
    if "..." in texts:
        raise Error("`...` must be the first dimension", hint="write `x[...][n]`")
    if "" in texts:
        raise Error("a dimension is empty", hint="name the length, as in `x[n]`, or take any shape with `x[...]`")
    if len(texts) > MAX_RANK:
        raise Error(f"more than {MAX_RANK} dimensions", hint="`x[...]` takes any rank")
    return Shape(tuple(map(_size, texts)), tuple(texts), batched)
