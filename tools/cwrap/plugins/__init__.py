"""The built-in features, and their one order. Other plugins refer to them by these names, so the names stay."""

from __future__ import annotations

from cwrap.pipeline.lineup import BuiltIns
from cwrap.plugins.arrays.array_kind import Arrays
from cwrap.plugins.arrays.bounds import Bounds
from cwrap.plugins.arrays.dimensions import Dimensions
from cwrap.plugins.arrays.overlap import Overlap
from cwrap.plugins.arrays.recheck import Recheck
from cwrap.plugins.arrays.trim import Trim
from cwrap.plugins.arrays.wrap_dim import WrapDim
from cwrap.plugins.arrays.writes import Writes
from cwrap.plugins.calls.call import Call
from cwrap.plugins.calls.fortran import FortranCall, FortranDefaults
from cwrap.plugins.calls.gil import Gil
from cwrap.plugins.calls.handles import Handles
from cwrap.plugins.calls.hooks import Hooks
from cwrap.plugins.calls.outputs import Outputs
from cwrap.plugins.calls.prototypes import Prototypes
from cwrap.plugins.calls.raises import Raises
from cwrap.plugins.calls.returned_memory import ReturnedMemory
from cwrap.plugins.calls.returns import Results
from cwrap.plugins.calls.traced import Traced
from cwrap.plugins.calls.turns import Turns
from cwrap.plugins.calls.unpack import Unpack
from cwrap.plugins.calls.unused import Unused
from cwrap.plugins.calls.values import Values
from cwrap.plugins.cuda.devices import CudaDevices
from cwrap.plugins.cuda.launchers import CudaLaunchers
from cwrap.plugins.cuda.memory import CudaMemory
from cwrap.plugins.declarations.dtypes import Dtypes
from cwrap.plugins.declarations.signature_keys import Bindings, Conditions, OnlyRegister, Ownership, Parameters
from cwrap.plugins.declarations.switches import Switches
from cwrap.plugins.declarations.target_filter import TargetFilter
from cwrap.plugins.declarations.transforms import Transforms
from cwrap.plugins.lists.list_kind import Lists
from cwrap.plugins.loops.loop import Loops
from cwrap.plugins.module.build_settings import BuildKeys
from cwrap.plugins.module.code import ModuleCode
from cwrap.plugins.module.constants import Constants
from cwrap.plugins.module.exceptions import Exceptions
from cwrap.plugins.module.headers import Headers
from cwrap.plugins.types.aliases import Aliases
from cwrap.plugins.types.bound_classes import BoundClasses
from cwrap.plugins.types.callbacks import Callbacks
from cwrap.plugins.types.custom import CustomTypes
from cwrap.plugins.types.entries import TypeEntries
from cwrap.plugins.types.enums import Enums
from cwrap.plugins.types.handles import HandleTypes
from cwrap.plugins.types.numbers import Numbers
from cwrap.plugins.types.strings import Strings
from cwrap.plugins.types.structs import Structs

BUILT_INS = BuiltIns(
    first=(
        # The module.
        BuildKeys,
        Headers,
        Exceptions,
        ModuleCode,
        # Rewriting declarations.
        Transforms,
        TargetFilter,
        FortranDefaults,
        Dtypes,
        Switches,
        # Types.
        Numbers,
        Strings,
        Aliases,
        CustomTypes,
        Enums,
        HandleTypes,
        TypeEntries,
        # A wrapper, from its signature to its result.
        Conditions,
        OnlyRegister,
        Bindings,
        Dimensions,
        Parameters,
        Unpack,
        Arrays,
        Lists,
        Traced,
        WrapDim,
        Values,
        Outputs,
        Overlap,
        Results,
        Structs,
        Callbacks,
        Raises,
        Trim,
        Ownership,
        Handles,
        BoundClasses,
        ReturnedMemory,
        Hooks,
        Gil,
        Constants,  # one may be of any type above
    ),
    # These depend on the code that other plugins add.
    last=(
        Turns,
        CudaDevices,
        Recheck,
        Writes,
        Bounds,
        CudaLaunchers,
        Call,
        FortranCall,
        Prototypes,
        CudaMemory,
        Unused,
        Loops,
    ),
    essential=(
        "Bindings",
        "Dimensions",
        "Parameters",
        "Unpack",
        "Arrays",
        "Results",
        "CudaDevices",
        "CudaLaunchers",
        "Loops",
    ),
    rewriting=("TargetFilter", "FortranDefaults", "Dtypes", "Switches"),
    keyed=(
        "WrapDim",
        "Values",
        "Outputs",
        "Structs",
        "Callbacks",
        "Raises",
        "Trim",
        "BoundClasses",
        "Hooks",
        "Lists",
        "Traced",
        "Bounds",
        "Loops",
    ),
)
