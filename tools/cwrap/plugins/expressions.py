"""The C++ expressions of a declaration. In `value` and `trim`, a dimension may go by its bare name."""

from __future__ import annotations

import re

from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.printing import BUILT_IN_FUNCTIONS, is_checked, to_cpp
from cwrap.model.shapes import Access, Call, Expression, Name, Operation, names, parse_dimension, walk
from cwrap.model.text import LITERAL_OR_COMMENT, bare_code, names_in
from cwrap.pipeline.statements import Stage, variables_in
from cwrap.pipeline.wrapper import Wrapper

_NAME = re.compile(rf"{LITERAL_OR_COMMENT}|(?:\.|->|::)\s*\w+|\b(?P<name>[A-Za-z_]\w*)\b(?!\s*(?:\(|::))")
_BIT_PATTERN = re.compile(r"[~^]|(?<![&|])[&|](?![&|])|\b\d\w*[uU]")  # seeds and masks mean to wrap, as in C
_DIVISION = re.compile(rf"{LITERAL_OR_COMMENT}|\s*(?P<operator>[/%])(?!=)\s*(?=(?P<divisor>\(?[\w.]*))")
_SAFE_DIVISOR = re.compile(r"\d.*|sizeof|\(?(?:float|double|real)|(?:sqrt|cbrt|exp|log|pow|hypot|fabs|fmax|fmin)f?")
_ENDS_IN_A_REAL = re.compile(r"(?<![\w.])\d+\.\d*f?$")
_NO_PLACE_FOR_A_GUARD = re.compile(r"\{|<[^()]*[/%][^()]*>\s*(?:\(|::)")  # a lambda's body, a template's argument
_EXTREME = re.compile(r"(?<![\w.:>])(?:min|max)\s*\(")
_OWN_EXTREME = re.compile(r"\b(?!return\b|define\b)\w+[ *&]+(?:min|max)\s*\([^()]*\w[ *&]+\w+\s*[,)]")
_USE_EXTREMES = "using namespace cwrap::extremes;"


def bare_names(text: str, wrapper: Wrapper) -> list[str]:
    """The arguments and dimensions that `text` names without their `arg_`."""
    found = (match["name"] for match in _NAME.finditer(text))
    return [
        name
        for name in found
        if name and name != wrapper.variables.get(name, name) and name not in wrapper.ctx.c_constants
    ]


def warn_of_bare_names(text: str, wrapper: Wrapper, at: Location) -> None:
    """For `CONSTANT`, `pass` and `default`, where a bare name is C's own."""
    for name in bare_names(text, wrapper):
        if name in ("self", "result") or any(name in names_in(each.code) for each in wrapper.statements if each.label):
            continue  # a local of the wrapper, or of a hook
        hint = f"for the argument or dimension, write {wrapper.variables[name]}"
        wrapper.ctx.warn(f"'{name}' is looked up in C here", at, hint)


def as_written(text: str, wrapper: Wrapper, what: str) -> str:
    """`text` with C's own arithmetic, except that a division of integers cannot trap. `what` names it in an error."""
    bare = bare_code(text)
    needs_extremes = _EXTREME.search(bare) and not _OWN_EXTREME.search(wrapper.ctx.header_code)
    if needs_extremes and all(each.code != _USE_EXTREMES for each in wrapper.statements):
        wrapper.emit(Stage.PREPARE, _USE_EXTREMES, wrapper.option.at)
    if ("/" not in bare and "%" not in bare) or _NO_PLACE_FOR_A_GUARD.search(bare):
        return text
    reals = {each.variable for each in wrapper.bindings.values() if each.is_real}

    def guarded(match: re.Match[str]) -> str:
        divisor, rest = match["divisor"], text[match.end() :]
        if not match["operator"] or _SAFE_DIVISOR.fullmatch(divisor) or divisor in reals:
            return match[0]
        if _ENDS_IN_A_REAL.search(text[: match.start()]) or not (variables_in(rest) or "result" in rest):
            return match[0]
        return f' / call.unless_zero("{what}") {match["operator"]} '

    return _DIVISION.sub(guarded, text)


def number_from(tree: Expression, wrapper: Wrapper, what: str, is_integer: bool) -> str:
    """Checked integer arithmetic, for a variable that may be of a real type."""
    code = to_cpp(tree, wrapper.variables, what)
    return code if is_integer or not is_checked(tree) else f'call.narrow<int64_t>({code}, "{what}")'


def with_variables(text: str, wrapper: Wrapper) -> str:
    """`text` with `arg_` put before the bare name of each argument and dimension."""
    return _NAME.sub(lambda match: wrapper.variables.get(match["name"] or "", match[0]), text.strip())


def integer_expression(text: str, wrapper: Wrapper, also: tuple[str, ...] = ()) -> Expression | None:
    """`text` as a tree, if it is arithmetic on what are known to be integers, `also` among them."""
    integers = {binding.variable for binding in wrapper.bindings.values() if binding.integer}
    integers.update(inference.variable for inference in wrapper.inferences)
    integers.update(f"arg_{name}" for name in wrapper.ctx.computed_constants)

    def is_integer(node: Expression, trusted: bool) -> bool:
        match node:
            case Name(name):
                return (
                    name in also
                    or wrapper.variables.get(name) in integers
                    or (trusted and name not in wrapper.variables)
                )
            case Call(function, operands) if (
                function in BUILT_IN_FUNCTIONS
            ):  # C++ has no such functions of its own here
                return all(is_integer(operand, True) for operand in operands)
            case Call():
                return trusted
            case Access(_, (owner, *_)):
                return isinstance(owner, Access | Name) and _root(owner).startswith("view_") and ".data" not in text
            case Operation("?", (_, yes, no)):
                return is_integer(yes, trusted) and is_integer(no, trusted)
            case Operation(_, operands):
                return all(is_integer(operand, trusted) for operand in operands)
        return True

    if _BIT_PATTERN.search(text):
        return None
    try:
        tree = parse_dimension(text)
    except Error:
        return None
    return tree if is_integer(tree, False) else None


def _root(node: Expression) -> str:
    return _root(node.operands[0]) if isinstance(node, Access) else getattr(node, "name", "")


def plain_arithmetic(text: str, wrapper: Wrapper) -> Expression | None:
    """As integer_expression, but only where signed 64 bits give C's own answer, or else C's would have wrapped."""
    tree = integer_expression(text, wrapper)
    if tree is None:
        return None
    nodes = list(walk(tree))
    integers = {
        each.variable: each.integer.dtype for each in wrapper.bindings.values() if each.integer and not each.inferred
    }
    integers |= {each.variable: "int64" for each in wrapper.inferences}
    dtypes = [integers.get(wrapper.variables.get(name, "")) for name in names(tree) if not name.startswith("view_")]
    calls = {node.function for node in nodes if isinstance(node, Call)}
    if None in dtypes or "uint64" in dtypes or calls - set(BUILT_IN_FUNCTIONS) or ".get" in text:
        return None
    return tree if names(tree) else None  # `1 << 31` is meant as C has it
