"""`dtypes`: one overload an element type."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from cwrap.model.ctype import CType
from cwrap.model.errors import Error, suggest_type
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration, Option
from cwrap.model.scalars import DTYPES, SCALARS, component
from cwrap.model.specialising import specialised
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

DTYPES_KEY = Key("dtypes", on="function", type=list[str], doc="One overload an element type, which `real` stands for.")


def _expand(option: Option) -> Iterator[Option]:
    dtypes = option.get(DTYPES_KEY)
    if option.dtype or (not dtypes and not isinstance(option.get("cname"), Mapping) and "$" not in option.cname):
        yield option
        return
    if not dtypes:
        raise Error(
            "this needs a list of `dtypes`",
            option.where("cname" if dtypes is None else DTYPES_KEY),
            "add `dtypes: [float32, float64]`",
        )
    for number, dtype in enumerate(dtypes):
        at = place_of(dtype, option.at)
        if dtype not in DTYPES:
            hint = f"did you mean '{SCALARS[dtype].dtype}'?" if dtype in SCALARS else suggest_type(dtype, DTYPES)
            raise Error(f"unknown dtype '{dtype}'", at, hint or f"choose from: {', '.join(DTYPES)}")
        if dtype in dtypes[:number]:
            raise Error(f"the dtype {dtype} is listed twice", at, "remove one")
        yield specialised(option, str(dtype))


class Dtypes(Plugin):
    keys = (DTYPES_KEY,)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterator[Declaration]:
        for declaration in declarations:
            try:
                options = [each for option in declaration.options for each in _expand(option)]
            except Error as error:
                ctx.report.add(error)
                continue
            is_expanded = any(each.dtype for each in options)
            yield dataclasses.replace(declaration, options=tuple(options)) if is_expanded else declaration

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if option.dtype:
            at = option.where(DTYPES_KEY)
            wrapper.ctx.kind(CType("real").with_dtype(option.dtype), at)  # for its headers
            for name, dtype in (("real", option.dtype), ("real_part", component(option.dtype))):
                code = f"using {name} [[maybe_unused]] = {DTYPES[dtype].cpp};"
                wrapper.body.add(Stage.PREPARE, code, at, provides=(name,), on_demand=True)
