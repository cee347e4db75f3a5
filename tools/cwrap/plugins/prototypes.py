"""Holds the numbers of a call against the prototype of its C function; prototype.h does the work."""

from __future__ import annotations

import re

from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.model.shapes import Access, Call, Name, parse_dimension, walk
from cwrap.pipeline.plan import Passed
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.types import ViaConverter
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.call import wrapped

UNCHECKED = "cwrap::unchecked"
_FUNCTION = re.compile(r"(?:::)?(?:\w+::)*(?P<name>[A-Za-z_]\w*)\s*(?:<[^()]*>)?")
_NO_FUNCTION = re.compile(
    r"(?:::)?std::|__builtin_|\w+_cast\b|(?:sizeof|alignof|typeid|noexcept|new|delete|throw|not|compl|void|bool|char"
    r"|short|int|long|unsigned|float|double|size_t|u?int\d+_t|real|real_part)$"
)


def _may_be_repeated(text: str, wrapper: Wrapper) -> bool:
    """Whether `text` is arithmetic on the wrapper's variables alone. A literal is left to the compiler."""
    try:
        nodes = list(walk(parse_dimension(text)))
    except Error:
        return False
    names = [node.name for node in nodes if isinstance(node, Name)]
    known = {*wrapper.variables.values(), *(each.view for each in wrapper.arrays)}
    reaches_out = any(isinstance(node, Call) or (isinstance(node, Access) and node.member[:1] == "-") for node in nodes)
    is_choice = text.startswith("(") and "?" in text  # of `if_true`
    return bool(names) and known.issuperset(names) and not reaches_out and not is_choice and "--" not in text


def _checked_text(passed: Passed, wrapper: Wrapper) -> str | None:
    """C++ for the argument, if it may be a number."""
    binding = passed.binding
    if binding is None:
        return passed.text if _may_be_repeated(passed.written, wrapper) else None
    if binding.array or binding.passed != binding.variable:
        return None
    converter = binding.converter
    is_number = converter and converter.element and converter.element.kind not in ("bool", "complex")
    return binding.variable if is_number or converter is None or isinstance(converter, ViaConverter) else None


def _stand_in(passed: Passed) -> str:
    binding = passed.binding
    if binding is None or (binding.converter and binding.converter.enum and binding.passed == binding.variable):
        return UNCHECKED
    return binding.variable if binding.passed == binding.variable else f"&{binding.variable}"


class Prototypes(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        callee, result = wrapper.callee, wrapper.result
        match = _FUNCTION.fullmatch(callee)
        if not match or _NO_FUNCTION.match(callee):
            return
        checked = [_checked_text(each, wrapper) for each in wrapper.passed]
        element = result and result.converter and result.converter.element
        returns = result.cpp if result and element and element.kind not in ("bool", "complex") else "void"
        if not any(checked) and returns == "void":
            return
        arguments = [text or _stand_in(passed) for text, passed in zip(checked, wrapper.passed, strict=True)]
        function = f"({callee})" if "," in callee else callee
        check = wrapped(f"CWRAP_CHECK_PROTOTYPE({returns}, {function}, (", arguments, "));")
        wrapper.emit(Stage.RECHECK, f"#ifndef {match['name']}\n{check}\n#endif", option.at)
