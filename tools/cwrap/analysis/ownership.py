"""Who frees what, and who keeps whom alive: the keys `borrowed`, `consumes`, `keep_alive` and `constructor`.

C may go on using an argument after the call, as a cursor does its database, or a bus its callback. Some Python object
must then hold that argument. The holder is the first of these that exists:

1. a new object that the function returns;
2. the method's `self`;
3. the first handle among the arguments;
4. for a callback, the module.
"""

from __future__ import annotations

from dataclasses import replace

from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import CONSTRUCTOR, CONSUMES, DEFAULT, KEEP_ALIVE
from cwrap.analysis.results import Results
from cwrap.analysis.signature import CResult, Holding
from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.types.base import InstanceType, PythonClass
from cwrap.types.c_arrays import BORROWED
from cwrap.types.freeing import function_in


def is_freed_by(option: Option, binding: Binding) -> bool:
    """Whether the function is the `free` of this handle's type."""
    free = binding.handle.free if binding.handle else None
    return free is not None and option.cname.lstrip(":") == function_in(free).lstrip(":")


def with_consumed(option: Option, bindings: Bindings) -> Bindings:
    """Marks the handles that C takes over, by `consumes` or because the function is their `free`."""
    consumed = {}
    for name, binding in bindings.items():
        argument = binding.argument
        if binding.handle and binding.is_given:
            if argument.get(CONSUMES) or is_freed_by(option, binding):
                consumed[name] = replace(binding, type=replace(binding.handle, is_consumed=True))
        elif argument.get(CONSUMES):
            what = "one handle, and no list," if binding.listed else "a handle that the caller gives"
            raise Error(f"only {what} can be consumed", argument.where(CONSUMES), "remove it")
    return {**bindings, **consumed} if consumed else bindings


def given_handles(bindings: Bindings) -> list[Binding]:
    """The handles, and the lists of handles, that the caller gives."""
    return [binding for binding in bindings.values() if binding.is_given and binding.item.handle]


def first_handle(bindings: Bindings) -> Binding | None:
    """The first handle that the caller gives and still has after the call."""
    handles = (binding for binding in bindings.values() if binding.handle and binding.is_given)
    return next((binding for binding in handles if not binding.consumed), None)


def class_of_self(bindings: Bindings) -> PythonClass | None:
    """The class whose method the function is."""
    own = bindings.get("self")
    return own.owner if own and own.role is Role.SELF else None


def is_stored(binding: Binding) -> bool:
    """Whether C goes on using the argument. A handle that C has taken over may still need what it kept alive."""
    return binding.is_given and (binding.consumed or bool(binding.argument.get(KEEP_ALIVE)))


def is_stored_callback(binding: Binding) -> bool:
    return binding.callback is not None and is_stored(binding)


def _storable_in(holder: PythonClass, bindings: Bindings) -> list[Binding]:
    """The stored arguments that an object of this class can hold. Only a handle can inherit from a consumed one."""
    stored = filter(is_stored, bindings.values())
    return [binding for binding in stored if holder.is_handle or binding.argument.get(KEEP_ALIVE)]


def _new_objects(results: Results) -> list[Result]:
    return [result for result in results if result.owner and not result.given]


def _results_hold_stored(results: Results, bindings: Bindings) -> bool:
    """Whether the new objects hold the stored arguments.

    A borrowed pointer outlives its Python object. So if all the new objects are borrowed, a handle of the call holds
    the arguments instead, where there is one that can.
    """
    new = _new_objects(results)
    if not all(result.borrowed and result.handle for result in new):
        return True
    holder = bindings["self"] if class_of_self(bindings) else first_handle(bindings)
    can_hold = holder and holder.handle and not (holder.consumed or holder.may_be_null or holder.default)
    return bool(new) and not can_hold


def _is_parent(binding: Binding, child: PythonClass) -> bool:
    """Whether a new handle keeps this argument alive by default. It may point into a handle of another type."""
    if not child.is_handle or not binding.is_given or not binding.item.handle:
        return False
    return binding.item.owner != child and binding.argument.get(KEEP_ALIVE) is None


def _kept_by(result: Result, bindings: Bindings, holds_stored: bool) -> tuple[Binding, ...]:
    """The arguments that a new object keeps alive. `self` goes first, as the likeliest home of a borrowed pointer."""
    assert result.owner
    stored = _storable_in(result.owner, bindings) if holds_stored else []
    kept = []
    for binding in bindings.values():
        if result.borrowed:  # the pointer lives in one of the objects that it came from
            is_source = binding.is_given and binding.item.owner is not None
            is_kept = is_source or (binding in stored and not is_stored_callback(binding))
        else:
            is_kept = binding in stored or _is_parent(binding, result.owner)
        if is_kept:
            kept.append(binding)
    return tuple(sorted(kept, key=lambda binding: binding.role is not Role.SELF))


def _with_borrowed(result: Result, c_result: CResult | None) -> Result:
    """Sets `borrowed`. Unless the declaration says it, the type decides, by `const`."""
    assert isinstance(result.type, InstanceType)
    if result.binding and (is_borrowed := result.binding.argument.get(BORROWED)) is not None:
        return replace(result, borrowed=is_borrowed)
    declared = c_result if result.binding is None else None
    if declared and declared.borrowed is not None:
        return replace(result, borrowed=declared.borrowed)
    return replace(result, borrowed=result.type.is_borrowed(has_free=bool(declared and declared.free)))


def with_owners(results: Results, bindings: Bindings, c_result: CResult | None) -> Results:
    """Says of each new object whether Python frees it, and which arguments it keeps alive."""
    new = _new_objects(results)
    if not new:
        return results
    # Of several objects of pybind11's, Python owns only the first.
    further_bound = [result for result in new if not result.handle][1:]
    revised = {result: _with_borrowed(result, c_result) for result in new if result not in further_bound}
    may_hold = list(revised)
    for result in further_bound:
        revised[result] = replace(result, borrowed=result.type.can_be_null, optional=result.type.can_be_null)
    holds_stored = _results_hold_stored(tuple(revised.values()), bindings)
    for result in may_hold:
        revised[result] = replace(revised[result], keeps=_kept_by(revised[result], bindings, holds_stored))
    return tuple(revised.get(result, result) for result in results)


def _held_by_self(owner: PythonClass, results: Results, bindings: Bindings) -> tuple[Binding, ...]:
    """The stored arguments of a method that no new object holds, and that `self` must therefore hold."""
    stored = tuple(binding for binding in _storable_in(owner, bindings) if binding.role is not Role.SELF)
    new = [result for result in _new_objects(results) if bool(result.handle) == owner.is_handle]
    if not new or not _results_hold_stored(results, bindings):
        return stored
    # A borrowed object never holds a callback, since C may call it after that object has gone.
    return tuple(filter(is_stored_callback, stored)) if all(result.borrowed for result in new) else ()


def holding(results: Results, bindings: Bindings) -> Holding:
    """Finds a holder for each stored argument that no new object holds."""
    stored = list(filter(is_stored, bindings.values()))
    if not stored:
        return Holding()
    if owner := class_of_self(bindings):
        return Holding(by_self=_held_by_self(owner, results, bindings))
    first = first_handle(bindings)
    callbacks, others = [], []
    if all(result.borrowed for result in _new_objects(results)):
        callbacks = [binding for binding in stored if binding.callback]
    if first and not _results_hold_stored(results, bindings):
        others = [
            binding for binding in stored if binding.argument.values and binding is not first and not binding.callback
        ]
    holder = first if others or callbacks else None
    return Holding(by_first_handle=tuple(others), callbacks=tuple(callbacks), first_handle=holder)


def _check_parents(results: Results, bindings: Bindings) -> None:
    """Requires `keep_alive` on a handle from which a new one of the same type is made, since no default is safe.

    A child needs its parent. But if a copy held its original, `x = x.copy()` would keep every earlier `x`.
    """
    new = {result.owner for result in _new_objects(results) if not result.borrowed}
    for binding in given_handles(bindings) if new else ():
        owner = binding.item.owner
        if owner and owner in new and not binding.consumed and binding.argument.get(KEEP_ALIVE) is None:
            hint = "add `keep_alive: true` if it does, as a child does; or `keep_alive: false`, as for a copy"
            raise Error(f"does the new {owner.name} go on using '{binding.name}'?", binding.argument.at, hint)


def _check_kept(binding: Binding, results: Results, bindings: Bindings) -> None:
    """Raises an Error if nothing can hold this `keep_alive` argument, or if holding it would not help C."""
    at, new = binding.argument.where(KEEP_ALIVE), _new_objects(results)
    holder = new[0].owner if new else class_of_self(bindings)
    if binding.callback and binding.is_given:
        if holder and not holder.is_handle:
            raise Error("only a handle or the module can hold a callback", at, "do not name the object `self`")
        return
    if holder is None and (first := first_handle(bindings)) and first is not binding:
        if first.may_be_null or first.argument.get(DEFAULT):
            raise Error(f"'{first.name}' may be None, so it cannot keep '{binding.name}'", at, "make it required")
        holder = first.owner
    if holder is None:
        raise Error(f"nothing can keep '{binding.name}' alive", at, "return a handle, or take one")
    if not holder.is_handle and binding.argument.get(KEEP_ALIVE) == "latest":
        raise Error("an object of pybind11's cannot let go of what it holds", at, "write `keep_alive: true`")
    if binding.listed and binding.item.owner and not holder.is_handle:
        raise Error(f"only a handle can keep those in the list '{binding.name}'", at, "pass each on its own")
    points_into_object = binding.type.can_be_null or binding.owner
    copy_is_lost = binding.array and binding.array.converts and not holder.is_handle
    if not binding.is_given or not points_into_object or copy_is_lost:
        hint = "`keep_alive` is for handles, arrays and strings that the caller gives"
        raise Error(f"what C gets for '{binding.name}' lasts only for the call", at, hint)


def check_kept(option: Option, results: Results, bindings: Bindings) -> None:
    """Refuses a `keep_alive` that cannot be honoured, and asks for one where cwrap cannot guess."""
    _check_parents(results, bindings)
    for binding in bindings.values():
        if binding.argument.get(KEEP_ALIVE):
            _check_kept(binding, results, bindings)


def constructed_class(option: Option, results: Results, bindings: Bindings) -> PythonClass | None:
    """The class whose constructor the function is."""
    if not option.get(CONSTRUCTOR):
        return None
    only = results[0] if len(results) == 1 else None
    if not only or not only.handle or only.given or only.optional or class_of_self(bindings):
        hint = "it returns one handle that is not nullable, or a status with `raises` and one `T**` output"
        raise Error("this function cannot be a constructor", option.where(CONSTRUCTOR), hint)
    return only.owner
