"""Writes the table of a module's loops, which has a row for each wrapper with `vectorize`.

The runtime learns from a row which operands the loop has. If NumPy can express the loop as a ufunc, the row also has
its core signature, such as `(m,3),(3)->(m)`, and the module offers the ufunc in its namespace `ufuncs`.
"""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Loop, Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.printing import BUILT_IN_FUNCTIONS
from cwrap.model.shapes import AT_LEAST, Call, Expression, Name, Number, names, walk
from cwrap.model.text import indent, string_literal, wrapped


def has_loop(function: Function) -> bool:
    return any(wrapper.signature.loop for wrapper in function.wrappers)


class _CoreSignature:
    """The shapes of one element's operands, in NumPy's notation. Each `{}` in `text` is one of `constants`."""

    def __init__(self, wrapper: WrapperBuilder, loop: Loop) -> None:
        self.shapes, self.computed = wrapper.signature.shapes, wrapper.ctx.c_names.computed
        self.constants: list[str] = []  # C++ for the sizes that only the compiler knows
        self.names: dict[object, str] = {}  # the name of each distinct size
        self.is_determined = True  # the inputs have every size that the outputs need, as NumPy requires
        inputs = [self._core(binding, is_input=True) for binding in loop.inputs]
        outputs = [self._core(binding, is_input=False) for binding in loop.outputs]
        self.text = f"{','.join(inputs)}->{','.join(outputs)}"

    def _core(self, binding: Binding, is_input: bool) -> str:
        shape = binding.array.shape if binding.array else None
        pairs = zip(shape.dimensions, shape.texts, strict=True) if shape else ()
        return f"({','.join(self._dimension(size, text, is_input) for size, text in pairs)})"

    def _is_constant(self, size: Expression) -> bool:
        if any(isinstance(node, Call) and node.function in BUILT_IN_FUNCTIONS for node in walk(size)):
            return False
        return not any(name in self.shapes.variables or name.startswith("view_") for name in names(size))

    def _dimension(self, size: Expression, text: str, is_input: bool) -> str:
        if isinstance(size, Number):
            return str(size.value)
        if text in self.shapes.constants:
            self.constants.append(f"int64_t(CWRAP_CONSTANT_OR({text}, int64_t({self.computed[text]})))")
            return "{}"
        if self._is_constant(size):
            self.constants.append(f"int64_t({text})")
            return "{}"
        key: object = self.shapes.variables[size.name] if isinstance(size, Name) else size
        if text.startswith(AT_LEAST):  # two such lengths need not be equal
            key = object()
        if key not in self.names:
            # NumPy's notation has no arithmetic, so a size such as `n + 1` gets a made-up name.
            self.names[key] = key.removeprefix("arg_") if isinstance(key, str) else f"_{len(self.names)}"
            if not is_input:
                self.is_determined = False
        return self.names[key]


def _may_be_ufunc(wrapper: WrapperBuilder, loop: Loop) -> bool:
    """A ufunc has nothing but operands, so every argument must be looped over and every result gathered."""
    signature = wrapper.signature
    for operand in (*loop.inputs, *loop.outputs):
        element = operand.element
        if element is None or element.is_packed or element.needs_ml_dtypes:  # NumPy has no such types
            return False
    given = [binding for binding in signature.bindings.values() if binding.is_given]
    loops_over_all = all(binding.looped and not binding.in_place for binding in given)
    gathers_all = len(loop.outputs) == len(signature.results) > 0
    return loops_over_all and gathers_all and not wrapper.named_objects


def _core_signature(wrapper: WrapperBuilder) -> _CoreSignature | None:
    """The wrapper's core signature, or None if it cannot be a ufunc."""
    loop = wrapper.signature.loop
    core = _CoreSignature(wrapper, loop) if loop and _may_be_ufunc(wrapper, loop) else None
    return core if core and core.is_determined else None


def has_ufunc(function: Function) -> bool:
    return any(map(_core_signature, function.wrappers))


def _operand_type(binding: Binding) -> str:
    element = binding.element
    assert element
    if element.is_struct:
        return f"cwrap::struct_operand(class_{element.dtype})"
    return f"cwrap::operand<{element.tag}>"


def _writes_in_place(signature: Signature) -> bool:
    return any(array.in_place for array in signature.arrays)


def table_entry(wrapper: WrapperBuilder) -> str:
    """The wrapper's row in the table."""
    signature, core = wrapper.signature, _core_signature(wrapper)
    assert signature.loop
    start = f'{{"{signature.full_name}", &signature_{wrapper.symbol}, wrap_{wrapper.symbol},'
    operands = (*signature.loop.inputs, *signature.loop.outputs)
    types = wrapped("{", [_operand_type(operand) for operand in operands], "},")
    rest = [
        f"/* writes in place */ {str(_writes_in_place(signature)).lower()}",
        string_literal(core.text) if core else "nullptr",
    ]
    if core and core.constants:
        rest.append(f"{{{', '.join(core.constants)}}}")
    return f"{start}\n{indent(types, ' ' * 5)}\n     {', '.join(rest)}}}"
