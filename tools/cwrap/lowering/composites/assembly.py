"""Assembly: puts together the structs and descriptors that C takes, once their arrays have passed every check.

That happens in the wrapper, or for a function that nvcc must call, in its launcher, since only nvcc may know the types.
"""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.composites import frees_descriptors, is_read_back
from cwrap.analysis.keys import AS, INIT
from cwrap.lowering.composites import structs
from cwrap.lowering.composites.descriptors import descriptor_statements
from cwrap.lowering.composites.members import ASSEMBLY_HEADER
from cwrap.lowering.cuda.launchers import needs_launcher
from cwrap.lowering.passes import Pass
from cwrap.lowering.variables import after_init, descriptor_of
from cwrap.lowering.wrapper import WrapperBuilder, names_used
from cwrap.model.errors import Error
from cwrap.model.keys import FIELDS, MEMBER
from cwrap.tree.stages import Stage

# Where lengths and values are worked out.
_BEFORE_FILLING = (Stage.INFER, Stage.COMPUTE, Stage.CHECK_SHAPES, Stage.ALLOCATE, Stage.CHECK_OVERLAP)


def _refuse_early_use(wrapper: WrapperBuilder, struct: Binding) -> None:
    """A workspace of `bytes_for(&arg_p)` would be sized for a struct of zeros, and C would write past its end."""
    for statement in wrapper.body:
        if statement.stage in _BEFORE_FILLING and struct.variable in statement.needs:
            message = f"'{struct.name}' is filled only after before_call, so it has none of its fields yet"
            raise Error(message, statement.at, "name the fields themselves")


def _stays_in_wrapper(wrapper: WrapperBuilder, to_fill: list[Binding], named: set[str]) -> bool:
    """Whether the wrapper has a use for a struct or a descriptor besides passing it."""
    signature = wrapper.signature
    if any(name in named for struct in to_fill for name in (struct.variable, after_init(struct))):
        return True
    bindings = signature.bindings.values()
    if any(binding.descriptor and descriptor_of(binding) in named for binding in bindings):
        return True
    if any(is_read_back(binding) or (binding.passing.by_address and binding.nullable) for binding in bindings):
        return True
    # A launcher only plans a launch, and so would free a descriptor before the kernel has even been queued.
    return bool(signature.launch) and frees_descriptors(signature)


def _lower(wrapper: WrapperBuilder) -> None:
    signature, invocation = wrapper.signature, wrapper.invocation
    to_fill = structs.structs_to_fill(signature)
    if invocation is None or not (to_fill or any(found.descriptor for found in (*signature.arrays, *signature.lists))):
        return
    if not wrapper.ctx.has_python and any(struct.composite for struct in to_fill):  # a framework refuses those
        return
    wrapper.ctx.require_header(ASSEMBLY_HEADER)
    for struct in to_fill:
        if struct.role is Role.FILLED:
            _refuse_early_use(wrapper, struct)
    named = names_used(wrapper.body) | wrapper.ctx.c_names.named_by_macros
    named.update(result.variable for result in signature.results)
    statements = [statement for struct in to_fill for statement in structs.declaring(wrapper, struct)]
    statements += [*descriptor_statements(wrapper), *structs.filling(wrapper)]
    if needs_launcher(wrapper) and not _stays_in_wrapper(wrapper, to_fill, named):
        wrapper.assembly_in_launcher = statements
        return
    for statement in statements:
        wrapper.body.add(statement)
    structs.read_back_outputs(wrapper)
    hooks = (statement for statement in wrapper.body if statement.stage in (Stage.VALIDATE, Stage.BEFORE_CALL))
    if any(struct.composite and struct.variable in named for struct in to_fill) and any(
        hook.user_code for hook in hooks
    ):
        structs.read_back_after_hooks(wrapper)


ASSEMBLY = Pass("Assembly", keys=(FIELDS, MEMBER, INIT, AS), lower=_lower, is_essential=True)
