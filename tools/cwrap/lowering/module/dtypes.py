"""Dtypes: makes one overload for each combination of a function's `dtypes`.

dtypes: [float32, float64]                                 2 overloads, in which `real` stands for the type
dtypes: {a_t: [int8, int16], b_t: [float32, float64]}      4, with every pair
dtypes: [{a_t: int8, b_t: float32}, {a_t: int16, b_t: [float32, float64]}]    only these 3
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cwrap.analysis.keys import DTYPES as DTYPES_KEY
from cwrap.analysis.keys import VALUES
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.passes import Pass
from cwrap.lowering.variables import OTHER_LOCALS
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.ctype import CType, is_plain_type_name
from cwrap.model.errors import Error, suggest_type
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration, Option
from cwrap.model.scalars import DTYPES, PART, SCALARS, LibraryDtype, NamedDtypes, cpp_of, with_parts
from cwrap.model.specialising import specialised
from cwrap.model.text import GPU_LOCALS
from cwrap.tree.stages import Stage
from cwrap.types.aliases import library_dtype

MOST_COMBINATIONS = 1024  # of dtypes and values. Each is compiled, so more are surely a mistake
Product = Mapping[str, Sequence[str]]  # the dtypes that each name may be


def _check_name(name: str, option: Option, ctx: Compilation) -> None:
    """A name becomes a C++ alias in the wrapper, so it must hide nothing that the wrapper needs."""
    at = place_of(name, option.where(DTYPES_KEY))
    if name in SCALARS or name in ctx.module.types:
        raise Error(f"'{name}' is already a type", at, "a key of `dtypes` is a new name, as in `in_t: [float32]`")
    is_ours = name in OTHER_LOCALS or name in GPU_LOCALS or name in ("dtype", "cwrap", "std", "loop")
    is_ours = is_ours or name.partition("_")[0] in ("arg", "view") or name.endswith(PART)
    if name != "real" and (is_ours or not is_plain_type_name(name)):
        raise Error(f"'{name}' cannot name a dtype", at, "choose a name such as `in_t`")


def _checked_dtypes(entries: Sequence[str], option: Option, ctx: Compilation) -> list[str]:
    dtypes: list[str] = []
    for entry in entries:
        at = place_of(entry, option.at)
        dtype = entry if entry in DTYPES else library_dtype(entry, ctx.types, at)
        if dtype is None:
            hint = f"did you mean '{SCALARS[entry].dtype}'?" if entry in SCALARS else suggest_type(entry, DTYPES)
            raise Error(f"unknown dtype '{entry}'", at, hint or f"choose from: {', '.join(DTYPES)}")
        if dtype in dtypes:
            raise Error(f"the dtype {dtype} is listed twice", at, "remove one")
        dtypes.append(dtype)
    return dtypes


def _products(option: Option, ctx: Compilation) -> list[Product]:
    """The key `dtypes` in its most general form, checked. All the mappings have their names in one order."""
    listed, at = option.get(DTYPES_KEY), option.where(DTYPES_KEY)
    products = [item for item in listed if isinstance(item, Mapping)]
    if not products:
        products = [{"real": listed}]
    elif len(products) < len(listed):
        raise Error("`dtypes` mixes dtypes and mappings", at, "write each item as `{in_t: float32}`")
    names = list(products[0])
    for name in names:
        _check_name(name, option, ctx)
    for product in products:
        at = place_of(next(iter(product), None), at)
        if not product or not all(product.values()):
            raise Error("this needs a list of `dtypes`", at, "write `dtypes: {in_t: [float32, float64]}`")
        if set(product) != set(names):
            raise Error(f"each mapping of `dtypes` must have the same names: {', '.join(names)}", at, "list them all")
    return [{name: _checked_dtypes(product[name], option, ctx) for name in names} for product in products]


def _refuse_too_many(products: list[Product], option: Option) -> None:
    """It only multiplies, so that a declaration with millions of combinations fails at once."""
    count = sum(math.prod(map(len, product.values())) for product in products) or 1
    count *= math.prod(len(argument.get(VALUES) or [None]) for argument in option.arguments)
    if count > MOST_COMBINATIONS:
        message = f"'{option.name}' has {count:,} combinations of dtypes and values, and each must be compiled"
        hint = f"at most {MOST_COMBINATIONS:,} are allowed: list only those that you need, or drop some `values`"
        raise Error(message, option.where(DTYPES_KEY), hint)


def _combinations(products: list[Product], option: Option) -> Iterator[NamedDtypes]:
    seen = set()
    for product in products:
        for dtypes in itertools.product(*product.values()):
            if dtypes in seen:
                at = place_of(dtypes[0], option.at)
                raise Error(f"the combination ({', '.join(dtypes)}) is listed twice", at, "remove one")
            seen.add(dtypes)
            plain = (dtype if isinstance(dtype, LibraryDtype) else str(dtype) for dtype in dtypes)
            yield dict(zip(map(str, product), plain, strict=True))


def _key_that_needs_dtypes(option: Option) -> str | None:
    if isinstance(option.get("cname"), Mapping) or "$dtype" in option.cname or "${dtype}" in option.cname:
        return "cname"
    return "python_name" if isinstance(option.get("python_name"), Mapping) else None


def _overloads_of(option: Option, ctx: Compilation) -> list[Option]:
    if option.named_dtypes:
        return [option]
    dtypes = option.get(DTYPES_KEY)
    if not dtypes and (key := _key_that_needs_dtypes(option)):
        at = option.where(key if dtypes is None else DTYPES_KEY)
        raise Error("this needs a list of `dtypes`", at, "add `dtypes: [float32, float64]`")
    products = _products(option, ctx) if dtypes else []
    _refuse_too_many(products, option)
    return [specialised(option, combination) for combination in _combinations(products, option)] or [option]


def _expand(declarations: Sequence[Declaration], ctx: Compilation) -> Iterator[Declaration]:
    for declaration in declarations:
        try:
            options = tuple(overload for option in declaration.options for overload in _overloads_of(option, ctx))
        except Error as error:
            ctx.report.add(error)
            continue
        yield replace(declaration, options=options) if any(option.named_dtypes for option in options) else declaration


def _declare_names(wrapper: WrapperBuilder) -> None:
    """Lets hooks use `real` and `real_part`, and so for every other name."""
    named_dtypes, at = wrapper.option.named_dtypes, wrapper.option.where(DTYPES_KEY)
    for name in named_dtypes:
        wrapper.ctx.types.require(CType(name).with_dtypes(named_dtypes), at)  # so that the module has its headers
    for name, dtype in with_parts(named_dtypes).items():
        code = f"using {name} [[maybe_unused]] = {cpp_of(dtype)};"
        wrapper.add(Stage.PREPARE, code, at, declares=(name,), is_optional=True)


EXPAND_DTYPES = Pass("Dtypes", keys=(DTYPES_KEY,), rewrite=_expand, lower=_declare_names)
