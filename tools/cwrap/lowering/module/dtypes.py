"""Dtypes: makes one overload for each of a function's `dtypes`, in which `real` stands for that type."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cwrap.lowering.compilation import Compilation
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.ctype import CType
from cwrap.model.errors import Error, suggest_type
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration, Option
from cwrap.model.scalars import DTYPES, SCALARS, component
from cwrap.model.specialising import specialised
from cwrap.tree.stages import Stage

DTYPES_KEY = Key("dtypes", on="function", type=list[str], doc="One overload an element type, which `real` stands for.")


def _overloads_of(option: Option) -> Iterator[Option]:
    dtypes = option.get(DTYPES_KEY)
    names_kernel_by_dtype = isinstance(option.get("cname"), Mapping) or "$" in option.cname
    if option.dtype or not (dtypes or names_kernel_by_dtype):
        yield option
        return
    if not dtypes:
        at = option.where("cname" if dtypes is None else DTYPES_KEY)
        raise Error("this needs a list of `dtypes`", at, "add `dtypes: [float32, float64]`")
    for position, dtype in enumerate(dtypes):
        at = place_of(dtype, option.at)
        if dtype not in DTYPES:
            hint = f"did you mean '{SCALARS[dtype].dtype}'?" if dtype in SCALARS else suggest_type(dtype, DTYPES)
            raise Error(f"unknown dtype '{dtype}'", at, hint or f"choose from: {', '.join(DTYPES)}")
        if dtype in dtypes[:position]:
            raise Error(f"the dtype {dtype} is listed twice", at, "remove one")
        yield specialised(option, str(dtype))


def _expand(declarations: Sequence[Declaration], ctx: Compilation) -> Iterator[Declaration]:
    for declaration in declarations:
        try:
            options = tuple(overload for option in declaration.options for overload in _overloads_of(option))
        except Error as error:
            ctx.report.add(error)
            continue
        yield replace(declaration, options=options) if any(option.dtype for option in options) else declaration


def _name_real(wrapper: WrapperBuilder) -> None:
    """Lets hooks use `real` and `real_part`."""
    if dtype := wrapper.option.dtype:
        at = wrapper.option.where(DTYPES_KEY)
        wrapper.ctx.types.require(CType("real").with_dtype(dtype), at)  # so that the module includes its headers
        for name, meant in (("real", dtype), ("real_part", component(dtype))):
            code = f"using {name} [[maybe_unused]] = {DTYPES[meant].cpp};"
            wrapper.add(Stage.PREPARE, code, at, declares=(name,), is_optional=True)


EXPAND_DTYPES = Pass("Dtypes", keys=(DTYPES_KEY,), rewrite=_expand, lower=_name_real)
