"""Helpers for C++ and Python source text: first for names, then for searching C++, and then for writing it.

cwrap does not parse the C++ in hooks and expressions. These searches only step over its literals and comments, so that
`names_in('f(x, "y")')` has `f` and `x`, but not `y`.
"""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping

BLOCK_START, BLOCK_END = "[[", "]]"  # in a .cwrap file, each on a line of its own
LINE_WIDTH = 116  # of a statement in a wrapper
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# What a search for names or brackets must step over.
LITERAL_OR_COMMENT = (
    r'\b(?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\((?s:.*?)\)(?P=delimiter)"'
    r"""|"(?:[^"\\\n]|\\(?s:.))*"|(?<![0-9])'(?:[^'\\\n]|\\.)+'|//[^\n]*|/\*(?s:.*?)\*/"""
)
_OPAQUE = re.compile(LITERAL_OR_COMMENT)
# A name that is neither a member, a function nor a namespace.
_FREE_NAME = re.compile(rf"{LITERAL_OR_COMMENT}|(?:\.|->|::)\s*\w+|\b(?P<name>[A-Za-z_]\w*)\b(?!\s*(?:\(|::))")
_BRACKET_OR_COMMA = re.compile(rf"{LITERAL_OR_COMMENT}|[][(){{}},]")
_PYTHON_API = re.compile(r"\b(Py(?:[A-Z][A-Za-z]*)?_\w+)(?<!Py_ssize_t)\s*\(")
_TEMPLATE_WITH_COMMA = re.compile(r"\w<[^()<>]*,[^()]*>")
_ESCAPES = {code: f"\\{code:03o}" for code in (*range(32), 127)} | str.maketrans(
    {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
)
_INTEGER = re.compile(r"([-+]?)(0[xX][0-9a-fA-F]{1,40}|0[bB][01]{1,99}|0[0-7]{0,60}|[1-9][0-9]{0,400})[uUlL]{0,3}")
# The names that a wrapper uses for itself.
WRAPPER_LOCALS = frozenset(
    {"call", "args", "nargs", "kwnames", "self", "result", "gil", "turns", "stack", "frame", "places"}
)
GPU_LOCALS = {"device": "int", "stream": "cudaStream_t"}  # with their types
# Those, and the locals of the other functions that cwrap writes.
LOCALS = WRAPPER_LOCALS | {"module", "importing", "pointer", "value", "given", "outer", "index", "fields", "overloads"}
# The keywords of C++17 that C lacks, so that a C header may use them as names.
_KEYWORDS = """
    alignas alignof and and_eq bitand bitor bool catch char16_t char32_t class compl const_cast constexpr decltype
    delete dynamic_cast explicit export false friend mutable namespace new noexcept not not_eq nullptr operator or or_eq
    private protected public reinterpret_cast static_assert static_cast template this thread_local throw true try typeid
    typename using virtual wchar_t xor xor_eq
"""
CPP_KEYWORDS = frozenset(_KEYWORDS.split())


def unshadowed(name: str) -> str:
    """Puts `::` before a C name that one of cwrap's locals would hide, such as a function named `result`."""
    return f"::{name}" if name.partition("<")[0].strip() in LOCALS else name


def has_blocks(text: str) -> bool:
    """Whether it is the text of a .cwrap file."""
    return any(line.strip() == BLOCK_START for line in text.split("\n"))


def one_of(words: Iterable[str]) -> str:
    """As in "a, b or c"."""
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def is_identifier(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def python_name(name: str) -> str:
    """Appends an underscore to a keyword of Python's, as in `lambda_`."""
    return f"{name}_" if keyword.iskeyword(name) else name


def unique_name(wanted: str, taken: Container[str]) -> str:
    """A C++ identifier like `wanted` that is not `taken`, such as `start_2`."""
    name = stem = re.sub(r"\W|^(?=\d|$)", "_", wanted, flags=re.ASCII)
    count = 1
    while name in taken:
        count += 1
        name = f"{stem}_{count}"
    return name


def unaccented(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text)
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def bare_code(code: str) -> str:
    """`code` without its string literals and comments."""
    return _OPAQUE.sub(" ", code) if '"' in code or "/" in code or "'" in code else code


def names_in(code: str) -> set[str]:
    """Every identifier in `code`, outside its literals and comments."""
    return set(IDENTIFIER.findall(bare_code(code)))


def free_names(code: str) -> list[str]:
    """The names in `code` that could be variables, in their order."""
    return [match["name"] for match in _FREE_NAME.finditer(code) if match["name"]]


def with_variables(code: str, variables: Mapping[str, str]) -> str:
    """Replaces each name that is among `variables`, so that `n + 1` becomes `arg_n + 1`."""
    return _FREE_NAME.sub(lambda match: variables.get(match["name"] or "", match[0]), code.strip())


def python_api_call(code: str) -> str | None:
    """The first function of Python's C API that `code` calls."""
    match = _PYTHON_API.search(bare_code(code))
    return match[1] if match else None


def is_balanced(code: str) -> bool:
    """Whether every bracket and quote that opens also closes."""
    bare = bare_code(code)
    return '"' not in bare and all(bare.count(pair[0]) == bare.count(pair[1]) for pair in ("()", "[]", "{}"))


def depth_change(token: str) -> int:
    """1 for an opening bracket of any kind, -1 for a closing one, and 0 for any other token."""
    if token in ("(", "[", "{"):
        return 1
    return -1 if token in (")", "]", "}") else 0


def split_at_commas(code: str) -> list[str]:
    """Splits a list of arguments. The code stays whole if a comma may be a template's, or if it has a `//` comment."""
    if "," not in code or "//" in code or _TEMPLATE_WITH_COMMA.search(code):
        return [code] if code else []
    parts, start, depth = [], 0, 0
    for match in _BRACKET_OR_COMMA.finditer(code):
        depth += depth_change(match[0])
        if match[0] == "," and not depth:
            parts.append(code[start : match.start()].strip())
            start = match.end()
    return [*parts, code[start:].strip()]


def string_literal(text: str) -> str:
    """`text` as a C++ string literal. `??` could start a trigraph, and `???` takes two passes to break up."""
    return '"' + text.translate(_ESCAPES).replace("??", "?\\?").replace("??", "?\\?") + '"'


def pieces_of(text: str, room: int) -> list[str]:
    """`text` broken after newlines, and between words where a piece would be longer than `room`."""
    pieces = [""]
    for word in re.findall(r"[^ \n]* +|[^ \n]*\n+|[^ \n]+", text):
        if pieces[-1].endswith("\n") or (pieces[-1] and len(pieces[-1]) + len(word) > room):
            pieces.append("")
        pieces[-1] += word
    return pieces


def python_literals(text: str) -> list[str]:
    """`text` as adjacent Python literals, each short enough for a line."""
    return [ascii(piece) for piece in pieces_of(text, 100)]


def long_string_literal(text: str, indentation: int) -> str:
    """`text` as adjacent C++ literals, one on each line. `indentation` is that of the lines after the first."""
    return f"\n{' ' * indentation}".join(map(string_literal, pieces_of(text, LINE_WIDTH - 4 - indentation)))


def character_literal(character: str) -> str:
    return "'\\''" if character == "'" else f"'{character.translate(_ESCAPES)}'"


def integer_literal(text: str) -> int | None:
    """The value of a C integer literal with an optional sign."""
    match = _INTEGER.fullmatch(text)
    if not match:
        return None
    sign, digits = match.groups()
    return int(sign + digits, 8 if digits[0] == "0" and digits.isdigit() else 0)


def indent(code: str, prefix: str = "  ") -> str:
    """Indents `code`, apart from preprocessor directives. If a string spans lines, only the first line is indented."""
    if "\n" not in code:
        return prefix + code if code and code[0] != "#" else code
    has_quotes = '"' in code or "'" in code
    if has_quotes and any("\n" in match[0] and match[0][0] != "/" for match in _OPAQUE.finditer(code)):
        return prefix + code
    return "\n".join([prefix + line if line and line[0] != "#" else line for line in code.split("\n")])


def wrapped(start: str, arguments: list[str], end: str, margin: int = 0) -> str:
    """Joins `start`, the comma-separated `arguments` and `end`, over several lines if they are long.

    `margin` is how much further than a wrapper's statements the caller will indent the text.
    """
    room = LINE_WIDTH - margin
    one_line = start + ", ".join(arguments) + end
    if len(one_line) <= room or not arguments:
        return one_line
    first, *others = [*(f"{argument}," for argument in arguments[:-1]), arguments[-1] + end]
    # A first argument that has several lines of its own, such as a lambda, starts on the first line anyway.
    lines = [start + first] if len(start) + len(first) < room or "\n" in first else [start, f"    {first}"]
    for piece in others:
        if len(lines[-1]) + len(piece) < room:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"    {piece}")
    return "\n".join(lines)
