"""Decides which of a declaration's C++ expressions are integer arithmetic.

`value: n * m` could overflow in plain C++. If cwrap knows that every operand is an integer, it keeps the expression as
a tree, the binding's `formula`. A wrapper computes a formula with overflow checks, and a framework can repeat it in
Python while tracing. Any other expression, such as `0.5 * n` or `seed ^ 0xFF`, stays text for the C++ compiler.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from cwrap.analysis.binding import Binding, Bindings
from cwrap.analysis.keys import VALUE
from cwrap.analysis.signature import Shapes
from cwrap.headers.c_names import CNames
from cwrap.model.errors import Error
from cwrap.model.printing import BUILT_IN_FUNCTIONS, calls_c
from cwrap.model.shapes import Access, Call, Expression, Name, Operation, names, operand_spans, parse_dimension, walk
from cwrap.model.text import bare_code, free_names, with_variables

_BIT_PATTERN = re.compile(r"[~^]|(?<![&|])[&|](?![&|])|\b\d\w*[uU]")  # seeds and masks mean to wrap, as in C
_CAST_OR_DECREMENT = re.compile(r"(?<!\w)\(\s*[\w:]+\s*\)\s*[-*]|--")
EXACT = "cwrap::exact"


def bare_names(text: str, variables: Mapping[str, str], c_names: CNames) -> list[str]:
    """The arguments and dimensions that `text` names without their `arg_`."""
    return [name for name in free_names(text) if variables.get(name, name) != name and name not in c_names.listed]


def may_be_other_than_a_value(name: str, text: str) -> bool:
    """Whether `text` seems to use the name as a type, or to declare it in a lambda."""
    as_type = rf"\b(?:struct|enum|union)\s+{name}\b|\bsizeof\s*\(\s*{name}\s*\)|\b{name}\s*[*&]+\s*[)>]|<\s*{name}\s*>"
    as_cast = rf"(?<![\w>])\(\s*{name}\s*\)\s*[\w(]"
    return re.search(rf"{as_type}|{as_cast}|\b{name}\s*\{{|\]\s*\(.*\{{", bare_code(text), re.DOTALL) is not None


def default_with_variables(text: str, binding: Binding, shapes: Shapes, c_names: CNames) -> str:
    """Rewrites a `default` to use the wrapper's variables, so that `n + 1` becomes `arg_n + 1`.

    Two kinds of name keep their meaning in C: a listed constant, and the name of the argument that has the default.
    """
    variables = {
        name: shapes.variables[name]
        for name in bare_names(text, shapes.variables, c_names)
        if shapes.variables[name] != binding.variable and not may_be_other_than_a_value(name, text)
    }
    in_doubt = {inference.name for inference in shapes.inferences if inference.in_doubt}
    for name in variables:
        if name in c_names.constants and name not in in_doubt:
            hint = f"for the argument, write {variables[name]}; for the constant, list it under `constants`"
            raise Error(f"'{name}' is both an argument and a constant of C's", hint=hint)
    return with_variables(text, variables) if variables else text


def _root_name(node: Expression) -> str:
    """The `a` of `a`, `a.b` or `a[0].b`. It is empty for any other expression."""
    while isinstance(node, Access):
        node = node.operands[0]
    return node.name if isinstance(node, Name) else ""


def _integer_dtypes(bindings: Bindings, shapes: Shapes) -> dict[str, str]:
    """Maps each integer variable to its dtype. A length counts as int64, however it is declared."""
    dtypes = {binding.variable: binding.integer.dtype for binding in bindings.values() if binding.integer}
    lengths = [inference.variable for inference in shapes.inferences]
    lengths += [shapes.variables[name] for name in shapes.constants]
    return dtypes | dict.fromkeys(lengths, "int64")


def integer_expression(text: str, bindings: Bindings, shapes: Shapes, also: tuple[str, ...] = ()) -> Expression | None:
    """Parses `text`, or returns None unless it is arithmetic on integers. `also` names further integer variables."""
    integers, variables = _integer_dtypes(bindings, shapes), shapes.variables

    def is_integer(node: Expression, trusts_c: bool) -> bool:
        """With `trusts_c`, a name or a function of C's is taken for an integer."""
        match node:
            case Name(name):
                return name in also or variables.get(name) in integers or (trusts_c and name not in variables)
            case Call(function, operands) if function in BUILT_IN_FUNCTIONS:
                # `min` and its like are cwrap's own, so the text would not compile as plain C++ anyway.
                return all(is_integer(operand, trusts_c=True) for operand in operands)
            case Call():
                return trusts_c
            case Access("", (Name(name), _)) if f"{name}[]" in variables:  # an item of a list of integers
                return True
            case Access(_, (owner, *_)):  # as in `view_x.shape[0]`
                return _root_name(owner).startswith("view_") and ".data" not in text
            case Operation("?", (_, yes, no)):
                return is_integer(yes, trusts_c) and is_integer(no, trusts_c)
            case Operation(_, operands):
                return all(is_integer(operand, trusts_c) for operand in operands)
        return True

    if _BIT_PATTERN.search(text):
        return None
    try:
        tree = parse_dimension(text)
    except Error:
        return None
    return tree if is_integer(tree, trusts_c=False) else None


def _own_arithmetic(text: str, bindings: Bindings, shapes: Shapes) -> Expression | None:
    """Like `integer_expression`, but allows only the wrapper's own integers. A name of C's may be a real number."""
    tree = integer_expression(text, bindings, shapes)
    if tree is None or not names(tree) or ".get" in text:  # literals alone, as in `1 << 31`, keep C's meaning
        return None
    integers = _integer_dtypes(bindings, shapes)
    dtypes = {integers.get(shapes.variables.get(name, "")) for name in names(tree) if not name.startswith("view_")}
    return None if calls_c(tree) or None in dtypes else tree


def may_exceed_int64(tree: Expression, bindings: Bindings, shapes: Shapes) -> bool:
    """Whether an operand is a uint64_t, or a name of C's whose type is unknown, such as SIZE_MAX."""
    integers = _integer_dtypes(bindings, shapes)
    own_names = [name for name in names(tree) if not name.startswith("view_")]
    return any(integers.get(shapes.variables.get(name, ""), "uint64") == "uint64" for name in own_names)


def _is_sum_or_product(node: Expression) -> bool:
    if not isinstance(node, Operation):
        return True
    return node.operator in ("+", "-", "*", "/", "%") and all(map(_is_sum_or_product, node.operands))


def with_exact_operands(text: str) -> str:
    """Wraps each operand of `strlen(arg_s) - MARGIN` in `cwrap::exact`, so that the arithmetic cannot wrap around.

    This serves where only the compiler knows the operands' types. Text that is no such arithmetic stays as it is.
    """
    if _BIT_PATTERN.search(text) or _CAST_OR_DECREMENT.search(text):
        return text
    try:
        tree = parse_dimension(text)
    except Error:
        return text
    varies = any(isinstance(node, Call) or _root_name(node).startswith(("arg_", "view_")) for node in walk(tree))
    if not varies or not isinstance(tree, Operation) or not _is_sum_or_product(tree):
        return text
    for start, end in reversed(list(operand_spans(text))):
        operand = text[start:end]
        if not operand.isidentifier() or operand.startswith("arg_"):  # a macro may lack its brackets
            text = f"{text[:start]}{EXACT}({operand}){text[end:]}"
    return text


def _formula(binding: Binding, bindings: Bindings, shapes: Shapes, c_names: CNames) -> Expression | None:
    """The tree of a number's `default` or `value`, if that is integer arithmetic."""
    default = binding.default
    if default and default.literal is None:
        try:
            text = default_with_variables(default.text, binding, shapes, c_names)
        except Error:  # reported when the argument is unpacked
            return None
        names_c_constant = any(shapes.variables.get(name, name) != name for name in free_names(text))
        return None if names_c_constant else _own_arithmetic(text, bindings, shapes)
    text = binding.argument.get(VALUE)
    if not text:
        return None
    if binding.integer:
        return integer_expression(text, bindings, shapes)
    return _own_arithmetic(text, bindings, shapes) if binding.is_real else None


def with_formulas(bindings: Bindings, shapes: Shapes, c_names: CNames) -> Bindings:
    """Sets `formula` on each binding that has one."""
    result = dict(bindings)
    for name, binding in bindings.items():
        if binding.argument.values and binding.number and (tree := _formula(binding, bindings, shapes, c_names)):
            result[name] = replace(binding, formula=tree)
    return result
