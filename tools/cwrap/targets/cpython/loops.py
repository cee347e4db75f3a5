"""The table from which a module makes its ufuncs, and learns which arguments a loop goes through."""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Loop, Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.printing import BUILT_IN_FUNCTIONS
from cwrap.model.shapes import AT_LEAST, Call, Expression, Name, Number, names, walk
from cwrap.model.text import indent, string_literal, wrapped


def has_loop(function: Function) -> bool:
    return any(each.signature.loop for each in function.wrappers)


class _Cores:
    """NumPy's signature, such as `(m,3),(3)->(m)`. Each `{}` in it is one of `constants`, which only C++ knows."""

    def __init__(self, wrapper: WrapperBuilder, loop: Loop) -> None:
        self.shapes, self.computed = wrapper.signature.shapes, wrapper.ctx.c_names.computed
        self.constants: list[str] = []
        self.names: dict[object, str] = {}
        self.is_complete = True
        inputs = [self._core(each, is_input=True) for each in loop.inputs]
        outputs = [self._core(each, is_input=False) for each in loop.outputs]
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
        if self._is_constant(size) or text in self.shapes.constants:
            value = (
                f"CWRAP_CONSTANT_OR({text}, int64_t({self.computed[text]}))" if text in self.shapes.constants else text
            )
            self.constants.append(f"int64_t({value})")
            return "{}"
        key: object = self.shapes.variables[size.name] if isinstance(size, Name) else size
        if text.startswith(AT_LEAST):  # two such lengths need not be equal
            key = object()
        self.is_complete &= is_input or key in self.names
        return self.names.setdefault(key, key.removeprefix("arg_") if isinstance(key, str) else f"_{len(self.names)}")


def _may_be_ufunc(wrapper: WrapperBuilder, loop: Loop) -> bool:
    signature = wrapper.signature
    elements = [each.element for each in (*loop.inputs, *loop.outputs)]
    if any(each is None or each.is_packed or each.needs_ml_dtypes for each in elements):  # NumPy has no such types
        return False
    takes_all = all(each.looped and not each.in_place for each in signature.bindings.values() if each.is_given)
    gives_all = len(loop.outputs) == len(signature.results) > 0
    return takes_all and gives_all and not wrapper.named_objects


def _cores(wrapper: WrapperBuilder) -> _Cores | None:
    loop = wrapper.signature.loop
    cores = _Cores(wrapper, loop) if loop and _may_be_ufunc(wrapper, loop) else None
    return cores if cores and cores.is_complete else None


def has_ufunc(function: Function) -> bool:
    return any(map(_cores, function.wrappers))


def _operand_type(binding: Binding) -> str:
    element = binding.element
    assert element
    if element.is_struct:
        return f"cwrap::struct_operand(class_{element.dtype})"
    return f"cwrap::operand<{element.tag}>"


def _writes_in_place(signature: Signature) -> bool:
    return any(each.in_place for each in signature.arrays)


def table_entry(wrapper: WrapperBuilder) -> str:
    signature, cores = wrapper.signature, _cores(wrapper)
    assert signature.loop
    start = f'{{"{signature.full_name}", &signature_{wrapper.symbol}, wrap_{wrapper.symbol},'
    types = wrapped("{", [_operand_type(each) for each in (*signature.loop.inputs, *signature.loop.outputs)], "},")
    rest = [
        f"/* writes in place */ {str(_writes_in_place(signature)).lower()}",
        string_literal(cores.text) if cores else "nullptr",
    ]
    if cores and cores.constants:
        rest.append(f"{{{', '.join(cores.constants)}}}")
    return f"{start}\n{indent(types, ' ' * 5)}\n     {', '.join(rest)}}}"
