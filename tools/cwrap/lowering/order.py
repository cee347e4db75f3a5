"""All the passes, in the order in which they run. Plugins run between the first list and the second.

A statement's stage decides where it stands in the wrapper. This order matters only among the statements of one stage,
and for a pass that looks at what earlier ones have added.
"""

from __future__ import annotations

from cwrap.lowering.arrays import bounds, constant_results, dimensions, lists, overlap, recheck, trim, writes
from cwrap.lowering.calls import (
    branches,
    call,
    fortran,
    gil,
    optional_outputs,
    outputs,
    raises,
    results,
    traced,
    turns,
    unpack,
    unused,
    values,
)
from cwrap.lowering.composites import assembly, parts
from cwrap.lowering.cuda import devices, graphs, memory
from cwrap.lowering.loops import loop
from cwrap.lowering.module import classes, constants, dtypes, exceptions, headers, library_floats, linking, transforms
from cwrap.lowering.objects import bound_classes, callbacks, handles, returned_memory, structs
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder


def _arrange(wrapper: WrapperBuilder) -> None:
    if not wrapper.signature.loop:  # the pass Loops has built the tree of one with a loop
        wrapper.tree = wrapper.body.arrange()


BEFORE_PLUGINS = (
    # The module, and the rewriting of its declarations.
    linking.BUILD_KEYS,
    headers.READ_HEADERS,
    exceptions.EXCEPTION_CLASSES,
    transforms.TRANSFORMS,
    fortran.FORTRAN_DEFAULTS,
    dtypes.EXPAND_DTYPES,
    constants.CONSTANT_NAMES,
    classes.CLASSES,
    library_floats.LIBRARY_FLOATS,
    # From the caller's arguments to the results.
    dimensions.DIMENSIONS,
    unpack.UNPACK,
    lists.LISTS,
    traced.TRACED_NUMBERS,
    values.VALUES,
    optional_outputs.OPTIONAL_OUTPUTS,
    outputs.OUTPUTS,
    constant_results.CONSTANT_RESULTS,
    overlap.OVERLAP,
    results.RESULTS,
    structs.STRUCTS,
    # After the call, a callback's exception is raised first, then C's own status, and then a null pointer.
    callbacks.CALLBACKS,
    raises.RAISES_AND_WARNS,
    trim.TRIMMING,
    handles.HANDLES,
    bound_classes.BOUND_CLASSES,
    returned_memory.RETURNED_MEMORY,
    gil.GIL,
    constants.MODULE_CONSTANTS,
)

# Each of these depends on the code that hooks and plugins have added.
AFTER_PLUGINS = (
    headers.INCLUDES,
    branches.BRANCHES,
    parts.PARTS,
    devices.CUDA_DEVICES,
    assembly.ASSEMBLY,
    turns.TURNS,
    recheck.RECHECK,
    writes.WRITES,
    bounds.BOUNDS_CHECKS,
    call.CALL,
    memory.CUDA_MEMORY,
    graphs.CUDA_GRAPHS,
    unused.UNUSED,
    loop.LOOPS,
    Pass("Arrange", lower=_arrange, is_essential=True),
)
