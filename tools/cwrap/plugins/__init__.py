"""The built-in features, one a file, and their order."""

from __future__ import annotations

from cwrap.pipeline.plugin import Plugin
from cwrap.plugins.aliases import Aliases
from cwrap.plugins.arrays import Arrays
from cwrap.plugins.bindings import Bindings
from cwrap.plugins.bound_classes import BoundClasses
from cwrap.plugins.build_settings import BuildKeys
from cwrap.plugins.call import Call
from cwrap.plugins.callbacks import Callbacks
from cwrap.plugins.conditions import Conditions
from cwrap.plugins.constants import Constants
from cwrap.plugins.custom_types import CustomTypes
from cwrap.plugins.dimensions import Dimensions
from cwrap.plugins.dtypes import Dtypes
from cwrap.plugins.enums import Enums
from cwrap.plugins.exceptions import Exceptions
from cwrap.plugins.gil import Gil
from cwrap.plugins.handle_types import HandleTypes
from cwrap.plugins.handles import Handles
from cwrap.plugins.headers import Headers
from cwrap.plugins.hooks import Hooks
from cwrap.plugins.module_code import ModuleCode
from cwrap.plugins.numbers import Numbers
from cwrap.plugins.only_register import OnlyRegister
from cwrap.plugins.outputs import Outputs
from cwrap.plugins.overlap import Overlap
from cwrap.plugins.ownership import Ownership
from cwrap.plugins.parameters import Parameters
from cwrap.plugins.prototypes import Prototypes
from cwrap.plugins.raises import Raises
from cwrap.plugins.recheck import Recheck
from cwrap.plugins.results import Results
from cwrap.plugins.returned_memory import ReturnedMemory
from cwrap.plugins.scanning import Scanning
from cwrap.plugins.strings import Strings
from cwrap.plugins.structs import Structs
from cwrap.plugins.switches import Switches
from cwrap.plugins.target_filter import TargetFilter
from cwrap.plugins.transforms import Transforms
from cwrap.plugins.trim import Trim
from cwrap.plugins.type_entries import TypeEntries
from cwrap.plugins.unpack import Unpack
from cwrap.plugins.unused import Unused
from cwrap.plugins.values import Values
from cwrap.plugins.wrap_dim import WrapDim
from cwrap.plugins.writes import Writes

BUILT_IN: tuple[type[Plugin], ...] = (
    # The module.
    BuildKeys,
    Headers,
    Exceptions,
    ModuleCode,
    Scanning,
    # Rewriting declarations.
    Transforms,
    TargetFilter,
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
    Constants,  # last, since one may be of any type above
)

# These run after everybody's plugins, because they depend on the code that those add.
LAST: tuple[type[Plugin], ...] = (Recheck, Writes, Call, Prototypes, Unused)
