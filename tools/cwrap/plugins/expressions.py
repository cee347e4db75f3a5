"""The C++ expressions of `value` and `trim`, in which a dimension may go by its bare name."""

from __future__ import annotations

import re

from cwrap.model.errors import Error
from cwrap.model.printing import BUILT_IN_FUNCTIONS
from cwrap.model.shapes import Access, Call, Expression, Name, Operation, parse_dimension
from cwrap.model.text import LITERAL_OR_COMMENT
from cwrap.pipeline.wrapper import Wrapper

_NAME = re.compile(rf"{LITERAL_OR_COMMENT}|(?:\.|->|::)\s*\w+|\b(?P<name>[A-Za-z_]\w*)\b(?!\s*(?:\(|::))")
_BIT_PATTERN = re.compile(r"[~^]|(?<![&|])[&|](?![&|])|\b\d\w*[uU]")  # seeds and masks mean to wrap, as in C


def with_variables(text: str, wrapper: Wrapper) -> str:
    """`text` with `arg_` put before the bare name of each argument and dimension."""
    return _NAME.sub(lambda match: wrapper.variables.get(match["name"] or "", match[0]), text.strip())


def integer_expression(text: str, wrapper: Wrapper, also: tuple[str, ...] = ()) -> Expression | None:
    """`text` as a tree, if it is arithmetic on what are known to be integers, `also` among them."""
    integers = {binding.variable for binding in wrapper.bindings.values() if binding.integer}
    integers.update(inference.variable for inference in wrapper.inferences)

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
