"""Who frees what, and who holds whom: `borrowed`, `consumes`, `keep_alive` and `constructor`."""

from __future__ import annotations

from dataclasses import replace

from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import CONSTRUCTOR, CONSUMES, DEFAULT, KEEP_ALIVE
from cwrap.analysis.kind import Class, Kind
from cwrap.analysis.results import Results
from cwrap.analysis.signature import CResult
from cwrap.model.errors import Error
from cwrap.model.nodes import Option


def is_handle(kind: Kind) -> bool:
    return kind.owner is not None and kind.owner.is_handle


def frees(option: Option, binding: Binding) -> bool:
    """Whether the function is the one that frees this handle."""
    return binding.kind.free is not None and option.cname.lstrip(":") == binding.kind.free.lstrip(":")


def with_consumed(option: Option, bindings: Bindings) -> Bindings:
    consumed = {}
    for name, binding in bindings.items():
        argument = binding.argument
        if binding.kind.owner and is_handle(binding.kind) and binding.is_given:
            if argument.get(CONSUMES) or frees(option, binding):
                consumed[name] = binding._replace(consumed=True)
        elif argument.values and argument.get(CONSUMES):
            what = "one handle, and no list," if binding.kind.listed else "a handle that the caller gives"
            raise Error(f"only {what} can be consumed", argument.where(CONSUMES), "remove it")
    return {**bindings, **consumed} if consumed else bindings


def given_handles(bindings: Bindings) -> list[Binding]:
    """Lists of handles too."""
    return [binding for binding in bindings.values() if binding.is_given and is_handle(binding.item)]


def is_stored(binding: Binding) -> bool:
    """Whether C goes on using the argument. What it has taken over may still need what that held."""
    return binding.is_given and (binding.consumed or bool(binding.argument.get(KEEP_ALIVE)))


def _stored_in(owner: Class, bindings: Bindings) -> list[Binding]:
    """Only a handle can inherit what a consumed one held."""
    stored = filter(is_stored, bindings.values())
    return [binding for binding in stored if owner.is_handle or binding.argument.get(KEEP_ALIVE)]


def _is_parent(binding: Binding, owner: Class) -> bool:
    """A new handle may point into the handles that it was made from, as a cursor does into its database."""
    if not owner.is_handle or not binding.is_given or not is_handle(binding.item):
        return False
    return binding.item.owner != owner and binding.argument.get(KEEP_ALIVE) is None


def _held_by_result(owner: Class, bindings: Bindings, borrowed: bool, stores: bool) -> tuple[Binding, ...]:
    """A borrowed pointer lives in the objects that it came from, of which the likeliest, `self`, goes first."""
    stored = _stored_in(owner, bindings) if stores else []
    held = [
        binding
        for binding in bindings.values()
        if (binding in stored and not (borrowed and is_stored_callback(binding)))
        or (binding.is_given and binding.item.owner is not None if borrowed else _is_parent(binding, owner))
    ]
    return tuple(sorted(held, key=lambda binding: binding.role is not Role.SELF))


def _made_objects(results: Results) -> list[Result]:
    return [each for each in results if each.kind.owner and not each.given]


def _are_stored_in_results(results: Results, bindings: Bindings) -> bool:
    """A borrowed pointer outlives its Python object, so a handle of the call holds in its place, if one can."""
    made = _made_objects(results)
    if not all(result.borrowed and is_handle(result.kind) for result in made):
        return True
    holder = bindings["self"] if class_of_self(bindings) else first_handle(bindings)
    can_hold = holder and is_handle(holder.kind) and not (holder.consumed or holder.may_be_null or holder.default)
    return bool(made) and not can_hold


def with_owners(results: Results, bindings: Bindings, c_result: CResult | None) -> Results:
    made = _made_objects(results)
    if not made:
        return results
    first_bound = next((each for each in made if not is_handle(each.kind)), None)
    position = results.index(first_bound) if first_bound else 0

    def owned(result: Result) -> Result:
        kind = result.kind
        if kind.owner is None or result.given:
            return result
        if not kind.owner.is_handle and result is not first_bound:  # Python owns only the first
            return replace(result, borrowed=kind.can_be_null, optional=kind.can_be_null)
        own = c_result if result.binding is None else None
        borrowed = own.borrowed if own else None
        if borrowed is None:
            borrowed = kind.is_borrowed(has_free=bool(own and own.free))
        return replace(result, borrowed=borrowed)

    results = tuple(map(owned, results))
    stores = _are_stored_in_results(results, bindings)

    def holding(result: Result) -> Result:
        owner = result.kind.owner
        if owner is None or result.given or not (owner.is_handle or result is results[position]):
            return result
        return replace(result, keeps=_held_by_result(owner, bindings, result.borrowed, stores))

    return tuple(map(holding, results))


def class_of_self(bindings: Bindings) -> Class | None:
    own = bindings.get("self")
    return own.kind.owner if own and own.role is Role.SELF else None


def held_by_self(results: Results, bindings: Bindings) -> tuple[Binding, ...]:
    owner = class_of_self(bindings)
    if owner is None:
        return ()
    held = [each for each in _stored_in(owner, bindings) if each.role is not Role.SELF]
    made = [each for each in _made_objects(results) if is_handle(each.kind) == owner.is_handle]
    if not made or not _are_stored_in_results(results, bindings):
        return tuple(held)
    return tuple(filter(is_stored_callback, held)) if all(each.borrowed for each in made) else ()


def is_stored_callback(binding: Binding) -> bool:
    return binding.kind.calls_python and binding.is_given and bool(binding.argument.get(KEEP_ALIVE))


def unheld_callbacks(results: Results, bindings: Bindings) -> tuple[Binding, ...]:
    stored = tuple(filter(is_stored_callback, bindings.values()))
    if not stored or class_of_self(bindings):
        return ()
    return stored if all(each.borrowed for each in _made_objects(results)) else ()


def first_handle(bindings: Bindings) -> Binding | None:
    return next(
        (each for each in bindings.values() if is_handle(each.kind) and each.is_given and not each.consumed), None
    )


def held_by_first(results: Results, bindings: Bindings) -> tuple[Binding, ...]:
    kept = [each for each in bindings.values() if each.argument.values and is_stored(each)]
    if not kept or class_of_self(bindings) or _are_stored_in_results(results, bindings):
        return ()
    first = first_handle(bindings)
    return tuple(each for each in kept if first and each is not first and not each.kind.calls_python)


def _check_parents(results: Results, bindings: Bindings) -> None:
    """Between handles of one type no default is safe: a child needs its parent, but a copy that held its original
    would make `x = x.copy()` keep every earlier `x`."""
    new = {result.kind.owner for result in _made_objects(results) if not result.borrowed}
    for binding in given_handles(bindings) if new else ():
        owner = binding.item.owner
        if owner and owner in new and not binding.consumed and binding.argument.get(KEEP_ALIVE) is None:
            hint = "add `keep_alive: true` if it does, as a child does; or `keep_alive: false`, as for a copy"
            raise Error(f"does the new {owner.name} go on using '{binding.name}'?", binding.argument.at, hint)


def check_kept(option: Option, results: Results, bindings: Bindings) -> None:
    _check_parents(results, bindings)
    for binding in bindings.values():
        if not binding.argument.values or not binding.argument.get(KEEP_ALIVE):
            continue
        at, made = binding.argument.where(KEEP_ALIVE), _made_objects(results)
        owner = made[0].kind.owner if made else class_of_self(bindings)
        if binding.kind.calls_python and binding.is_given:
            if owner and not owner.is_handle:
                raise Error("only a handle or the module can hold a callback", at, "do not name the object `self`")
            continue
        if owner is None and (first := first_handle(bindings)) and first is not binding:
            if first.may_be_null or first.argument.get(DEFAULT):
                raise Error(f"'{first.name}' may be None, so it cannot keep '{binding.name}'", at, "make it required")
            owner = first.kind.owner
        if owner is None:
            raise Error(f"nothing can keep '{binding.name}' alive", at, "return a handle, or take one")
        if not owner.is_handle and binding.argument.get(KEEP_ALIVE) == "latest":
            raise Error("an object of pybind11's cannot let go of what it holds", at, "write `keep_alive: true`")
        if binding.kind.listed and binding.item.owner and not owner.is_handle:
            raise Error(f"only a handle can keep those in the list '{binding.name}'", at, "pass each on its own")
        copy_is_lost = binding.array and binding.array.converts and not owner.is_handle
        if not binding.is_given or not binding.kind.can_be_kept or copy_is_lost:
            hint = "`keep_alive` is for handles, arrays and strings that the caller gives"
            raise Error(f"what C gets for '{binding.name}' lasts only for the call", at, hint)


def constructed_class(option: Option, results: Results, bindings: Bindings) -> Class | None:
    if not option.get(CONSTRUCTOR):
        return None
    only = results[0] if len(results) == 1 else None
    if not only or not is_handle(only.kind) or only.given or only.optional or class_of_self(bindings):
        hint = "it returns one handle that is not nullable, or a status with `raises` and one `T**` output"
        raise Error("this function cannot be a constructor", option.where(CONSTRUCTOR), hint)
    return only.kind.owner
