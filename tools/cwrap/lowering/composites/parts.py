"""Parts: takes each composite apart, so that its parts can be read as arguments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.composites import parts_of
from cwrap.analysis.keys import FROM
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.composites.expanding import expanded
from cwrap.lowering.composites.strides import check_strides
from cwrap.lowering.module.class_parts import protocol_stub
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.passes import Pass, with_each_option
from cwrap.lowering.wrapper import WrapperBuilder, names_used
from cwrap.model.errors import Error
from cwrap.model.nodes import Declaration
from cwrap.model.text import wrapped
from cwrap.tree.stages import Stage
from cwrap.types.c_arrays import STRIDES


def _rewrite(declarations: Sequence[Declaration], ctx: Compilation) -> Iterator[Declaration]:
    """This runs after all plugins, since a plugin's `get_type` may depend on what its own rewrite has seen."""
    may_have_parts = ctx.types.has_plugins or any(found and found.parts for found in ctx.types.resolved.values())
    for declaration in declarations:
        try:
            yield from with_each_option([declaration], lambda one: expanded(one, ctx) if may_have_parts else one)
        except Error as error:
            ctx.report.add(error, declaration.at)


def _find_parts(wrapper: WrapperBuilder, composites: list[Binding]) -> None:
    """This comes first of all, since even the locks of handles among the parts need their slots."""
    name, signature = wrapper.fresh("parts"), wrapper.signature
    lines = [f"cwrap::Parts</* slots */ {len(signature.parameters) + len(signature.parts)}> {name}(call);"]
    for binding in composites:
        composite, method = binding.composite, "find_unless_none" if binding.nullable else "find"
        assert composite
        wrapper.ctx.require_prototype(composite.form_definition)
        lines.append(f"{name}.{method}({binding.slot}, {composite.form}, /* first slot */ {composite.slots.start});")
    wrapper.add(Stage.PREPARE, "\n".join(lines), composites[0].argument.at, first=True)


def _name_parts(wrapper: WrapperBuilder, whole: Binding) -> None:
    """Where C has no struct, a hook can still write `arg_a.n`, in a struct of references."""
    own = [part for part in wrapper.signature.bindings.values() if part.argument.part_of == whole.argument.name]
    members = " ".join(f"decltype({part.variable})& {part.argument.name.rpartition('.')[2]};" for part in own)
    variables = [part.variable for part in own]
    code = wrapped(f"struct {{ {members} }} {whole.variable}{{", variables, "};")
    wrapper.add(Stage.COMPUTE, code, whole.argument.at, declares=(whole.variable,), needs=variables)


def _lower(wrapper: WrapperBuilder) -> None:
    bindings = wrapper.signature.bindings
    composites = [binding for binding in bindings.values() if binding.composite]
    if not composites or not wrapper.ctx.has_python:  # a framework refuses them
        return
    wrapper.ctx.require_header("cwrap/python/structs/parts.h")
    _find_parts(wrapper, composites)
    for binding in bindings.values():
        if binding.array and binding.argument.get(STRIDES):
            check_strides(wrapper, binding)
    for whole in composites:
        assert whole.composite
        for part in parts_of(whole, bindings):
            if part.role is Role.INFERRED and not part.listed:
                code = f"cwrap::expect_inferred(call, {part.slot}, {part.variable});"
                wrapper.add(Stage.INFER, code, part.argument.at, needs=(part.variable,))
        if not whole.composite.has_struct and whole.variable in names_used(wrapper.body):
            _name_parts(wrapper, whole)


def _add_protocols(out: ModuleBuilder) -> None:
    """The stub describes an object with the right attributes by a protocol."""
    bindings = (binding for signature in out.signatures for binding in signature.bindings.values())
    for name, composite in {found.protocol: found for binding in bindings if (found := binding.composite)}.items():
        out.classes.append(protocol_stub(name, composite.attributes))


PARTS = Pass(
    "Parts", keys=(FROM,), rewrite=_rewrite, lower=_lower, finish=_add_protocols, is_essential=True, adds_arguments=True
)
