"""Recognises an argument such as `{arg: dtype out_t, default: in_t}`, and finds its dtype in one overload."""

from __future__ import annotations

from collections.abc import Mapping

from cwrap.analysis.keys import DEFAULT, DTYPES, KWARG_ONLY, OUTPUT, PASS, WORKSPACE
from cwrap.analysis.scope import Scope
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.nodes import Argument, Option
from cwrap.model.scalars import with_parts
from cwrap.types.aliases import library_dtype
from cwrap.types.dtypes import DtypeType

_ALLOWED_KEYS = ("arg", "type", "name", "assign_name", DEFAULT.name, KWARG_ONLY.name, "vectorize")


def _chosen_name(argument: Argument, option: Option) -> str:
    """Where only one name is left to choose, the argument may have another, such as NumPy's usual `dtype`."""
    names = list(option.named_dtypes)
    if not names:
        raise Error(f"'{argument.name}' chooses a dtype, but the function has none", hint="add `dtypes: [float32]`")
    if argument.name in names:
        return argument.name
    if len(names) == 1:
        return names[0]
    inputs = (other for other in option.arguments if not other.get(OUTPUT) and not other.get(WORKSPACE))
    decided = {other.generic.base if other.generic and other.shape else other.name for other in inputs}
    left = [name for name in names if name not in decided]
    if len(left) != 1:
        raise Error(f"'{argument.name}' is not a name of `dtypes`", hint=suggest_or_list(argument.name, names))
    return left[0]


def _declared_dtypes(name: str, option: Option) -> list[str]:
    """All that the name stands for in any overload."""
    items = option.get(DTYPES, ())
    return [dtype for item in items for dtype in (item[name] if isinstance(item, Mapping) else [item])]


def _default_dtype(argument: Argument, name: str, option: Option, scope: Scope) -> str | None:
    default = argument.get(DEFAULT)
    others = with_parts({other: dtype for other, dtype in option.named_dtypes.items() if other != name})
    if default is None or default in others:
        return others.get(default)
    own = [library_dtype(entry, scope.types, argument.at) or entry for entry in _declared_dtypes(name, option)]
    default = library_dtype(default, scope.types, argument.at) or default
    if default not in own:
        hint = suggest_or_list(default, [*dict.fromkeys(own), *(option.named_dtypes.keys() - {name})])
        raise Error(f"{name} cannot default to '{default}'", argument.where(DEFAULT), hint)
    return str(default)


def _refuse_keys(argument: Argument) -> None:
    if argument.shape or argument.parent or argument.part_of:
        raise Error(f"'{argument.name}' chooses a dtype, so it is a plain parameter", hint="write `dtype out_t`")
    for key, value in argument.values.items():
        if key not in _ALLOWED_KEYS and not (key == PASS.name and value is False):
            message = f"`{key}` cannot apply to '{argument.name}', which chooses a dtype"
            raise Error(message, argument.where(key), "remove it; C does not get this argument")


def dtype_type(argument: Argument, option: Option, scope: Scope) -> DtypeType | None:
    """None for any other argument, as where the module has declared a C type that is called `dtype`."""
    ctype = argument.ctype
    if ctype.base != "dtype" or (ctype.pointers and not option.named_dtypes) or scope.types.find(ctype, argument.at):
        return None
    if not option.named_dtypes and argument.get("value") is not None:  # only C++ needs to know its type
        return None
    _refuse_keys(argument)
    name = _chosen_name(argument, option)
    dtype = option.named_dtypes[name]
    return DtypeType(name, dtype, is_default=_default_dtype(argument, name, option, scope) == dtype)
