"""Finds the local variables that hooks declare, so that a launcher can take them as parameters.

With `before_call: int rows = arg_n / 4;` and `grid: [rows]`, the launcher needs a parameter `int& rows`. It is compiled
apart from its wrapper, so the type must be spelled out, and this file reads it from the hook's text. The compiler
checks that type against the real one, so a wrong guess gives a compiler error, never a wrong result.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from cwrap.headers.own_code import OwnCode
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.scalars import NamedDtypes, cpp_of, with_parts
from cwrap.model.text import LITERAL_OR_COMMENT, depth_change, names_in, split_at_commas
from cwrap.tree.stages import Stage

_BOUNDARY = re.compile(rf"{LITERAL_OR_COMMENT}|^[ \t]*#.*|[][(){{}};]", re.MULTILINE)
_BLOCK = re.compile(r"\s*(?:\{|(?:if|else|for|while|do|switch|try|catch)\b)")
_OTHER_STATEMENT = re.compile(r"(?:if|else|for|while|do|return|throw|delete|goto|using|typedef|case)\b")
_DECLARATOR = (
    r"(?P<pointers>(?:\*\s*(?:const\b\s*)?)*)(?P<reference>&{0,2})\s*(?P<name>[A-Za-z_]\w*)\s*"
    r"(?P<extent>\[[^]]*\])?\s*(?P<value>[=({].*)?"
)
_FIRST_DECLARATOR = re.compile(rf"(?P<type>[\w:<>,\s]*[\w>])(?=[\s*&])\s*{_DECLARATOR}", re.DOTALL)
_NEXT_DECLARATOR = re.compile(_DECLARATOR, re.DOTALL)
_STORAGE = re.compile(r"\b(?:static|thread_local)\s+")
_ATTRIBUTE = re.compile(r"\[\[.*?\]\]")


class HookLocal(NamedTuple):
    name: str
    cpp: str  # the type of the launcher's parameter
    is_array: bool
    at: Location


def _statements(code: str) -> Iterator[str]:
    """The statements of a hook that are outside any block, without comments and preprocessor directives."""
    depth, start, text = 0, 0, ""
    for match in _BOUNDARY.finditer(code):
        token = match[0].strip()
        is_comment_or_directive = token[0] in "/#"
        text += code[start : match.start()] + (" " if is_comment_or_directive else token)
        start = match.end()
        depth += depth_change(token)
        if not depth and token == ";":
            yield text[:-1]
            text = ""
        elif not depth and token == "}" and _BLOCK.match(text):  # the end of a block, and not of an initialiser
            text = ""


def _parameter_type(base: str, declarator: re.Match[str]) -> str:
    """The type of the launcher's parameter for one local. `base` is the declaration's type, such as `const auto`.

    It is a reference, so that C may be given the local's address. An `auto` is deduced again, with `decltype`.
    """
    pointers = declarator["pointers"].replace(" ", "").replace("const", " const")
    if "auto" in base.split():
        value = (declarator["value"] or "").removeprefix("=").strip()
        if value.startswith("{"):
            value = value[1:-1]
        deduced = f"std::decay_t<decltype({value})>"
        if declarator["reference"]:
            deduced = f"std::remove_reference_t<decltype(({value}))>"
        elif pointers:
            deduced = f"std::remove_pointer_t<{deduced}>"
        base = base.replace("auto", deduced)
    return f"{base}{pointers}{'*' if declarator['extent'] else '&'}"


def _declared_by(statement: str, at: Location) -> Iterator[HookLocal]:
    """The locals of one statement, if it is a declaration such as `int rows = n / 4, *first = p`."""
    statement = _STORAGE.sub("", _ATTRIBUTE.sub("", statement)).strip()
    if not statement or _OTHER_STATEMENT.match(statement):
        return
    first, *others = split_at_commas(statement)
    match = _FIRST_DECLARATOR.fullmatch(first)
    if match is None or match["type"].count("<") != match["type"].count(">"):
        return
    base = " ".join(match["type"].split())
    base = re.sub(r"\bconstexpr\b", "" if "const" in base.split() else "const", base).strip()
    for declarator in filter(None, (match, *map(_NEXT_DECLARATOR.fullmatch, others))):
        yield HookLocal(declarator["name"], _parameter_type(base, declarator), bool(declarator["extent"]), at)


def _without_real(cpp: str, named_dtypes: NamedDtypes) -> str:
    """Spells out `real` and the other names of `dtypes`, which are aliases only inside the wrapper."""
    for name, dtype in with_parts(named_dtypes).items():
        cpp = re.sub(rf"(?<![.:>])\b{name}\b", cpp_of(dtype), cpp)
    return cpp


def _refuse_hidden_type(local: HookLocal, own_code: OwnCode) -> None:
    """Raises an Error if the local's type needs a name from `code`, which the launcher's file lacks."""
    if hidden := sorted(names_in(local.cpp) & own_code.defined):
        message = f"nvcc needs the type of '{local.name}', but never sees '{hidden[0]}', which is in `code`"
        hint = f"write the type in place of `auto`, or move '{hidden[0]}' to a header"
        raise Error(message, local.at, hint)


def locals_named(names: set[str], wrapper: WrapperBuilder) -> list[HookLocal]:
    """The hooks' locals that have these names, in the order of their declarations.

    If `auto b = a + 1` is wanted, then so is `a`, since the type of `b` is spelled with it.
    """
    option = wrapper.signature.option
    declared = [
        local
        for hook in sorted(wrapper.body, key=lambda statement: statement.stage)
        if hook.stage <= Stage.BEFORE_CALL and ";" in hook.user_code
        for statement in _statements(hook.user_code)
        for local in _declared_by(statement, hook.at or option.at)
    ]
    wanted = set(names)
    found: list[HookLocal] = []
    for local in reversed(declared):
        if local.name in wanted and all(other.name != local.name for other in found):
            _refuse_hidden_type(local, wrapper.ctx.c_names.own_code)
            wanted |= names_in(local.cpp)
            found.append(local._replace(cpp=_without_real(local.cpp, option.named_dtypes)))
    return found[::-1]
