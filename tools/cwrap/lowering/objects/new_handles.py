"""Handles as results: guarding the new pointer until Python has it, and making its object."""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import KEEP_ALIVE, RAISES, VALUE
from cwrap.analysis.ownership import given_handles, is_stored
from cwrap.analysis.signature import Signature
from cwrap.lowering.objects.handle_freeing import checked_free, parents_named
from cwrap.lowering.objects.pointers import add_guard, guard_of, refuse_null
from cwrap.lowering.variables import raising, slots_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.location import place_of
from cwrap.model.text import is_identifier, unshadowed
from cwrap.tree.stages import Stage
from cwrap.types.freeing import filled, free_call, parents_in
from cwrap.types.handles import HandleType

_DROPS_A_REFERENCE = re.compile(r"(?i)unref|dec_?ref")


def latest_key(binding: Binding, signature: Signature) -> str:
    """The C++ string under which a handle holds an argument with `keep_alive: latest`. A later call replaces it."""
    return f'"{signature.full_name}({binding.name})"'


def _new_handles(signature: Signature) -> list[Result]:
    return [result for result in signature.results if result.handle and not result.given]


def _free_function(result: Result, handle: HandleType, signature: Signature) -> str | None:
    """`return` may name another function than the type does."""
    declared = signature.c_result.free if signature.c_result and result.binding is None else ""
    return declared or handle.free


def _is_counted(result: Result, signature: Signature) -> bool:
    """Whether `return` says that the caller frees the result. That then holds even if it is a handle of the call."""
    declared = signature.c_result if result.binding is None else None
    says_so = declared is not None and not result.borrowed and (declared.borrowed is False or bool(declared.free))
    return says_so and bool(given_handles(signature.bindings))


def _ask_if_counted(result: Result, handle: HandleType, signature: Signature) -> None:
    """Where C counts references, a function that returns its argument may or may not have added one."""
    if result.binding or _is_counted(result, signature) or not _DROPS_A_REFERENCE.search(handle.free or ""):
        return
    for binding in given_handles(signature.bindings):
        if binding.item.owner == handle.owner and not binding.consumed and not binding.argument.ctype.const:
            cname = signature.option.cname
            message = f"{handle.free} counts references, and {cname} may return '{binding.name}' itself"
            hint = "in `return`, write `borrowed: false` if the caller gets a new reference, or else `borrowed: true`"
            raise Error(message, signature.place_of(result), hint)


def _guarded_earlier(result: Result, signature: Signature) -> list[Result]:
    """The other new handles whose guards exist when this one's is declared. C's own result comes after the outputs."""
    outputs = [other for other in _new_handles(signature) if other.binding]
    earlier = outputs[: outputs.index(result)] if result.binding else outputs
    return [other for other in earlier if not other.borrowed and other.handle and other.handle.free]


def _parents(code: str, result: Result, signature: Signature) -> dict[str, Binding]:
    """The argument behind each `$Parent`. Raises unless the new handle is sure to hold exactly one of that class."""
    parents = {}
    for name in parents_in(code):
        held = [binding for binding in result.keeps if (owner := binding.item.owner) and owner.name == name]
        if len(held) != 1 or held[0].listed or held[0].may_be_null or held[0].consumed or held[0].default:
            assert result.owner
            message = f"a {result.owner.name} needs ${name}, so {signature.name}() must make it hold exactly one"
            hint = f"let it take one {name} that is required, and put `keep_alive: false` only on any other"
            raise Error(message, signature.place_of(result), hint)
        parents[name] = held[0]
    return parents


def _parent_pointers(code: str, result: Result, signature: Signature) -> dict[str, str]:
    parents = _parents(code, result, signature).items()
    return {name: f"(({found.handle.pointer}){found.variable})" for name, found in parents if found.handle}


def _freeing(result: Result, handle: HandleType, free: str, signature: Signature) -> str:
    return f"(void){free_call(free, handle.pointer, result.variable, _parent_pointers(free, result, signature))};"


def _release(wrapper: WrapperBuilder, result: Result, handle: HandleType, free: str) -> str:
    """The statement that frees a new handle when the call fails, unless its pointer is another handle's to free."""
    signature, release = wrapper.signature, _freeing(result, handle, free, wrapper.signature)
    if wrapper.ctx.stores_callbacks:  # `free` may wait for a thread that is in a callback, and so needs the GIL
        release = f"cwrap::free_after_failure([&] {{ {release} }});"
    if handle.has_storage or handle.is_allocated:
        return release
    tests = [f"(const void*){result.variable} != {other.variable}" for other in _guarded_earlier(result, signature)]
    if (given := given_handles(signature.bindings)) and not _is_counted(result, signature):
        tests.append(f"!cwrap::has_handle(call, {handle.descriptor}, {result.variable}, {slots_of(given)})")
    return f"if ({' && '.join(tests)}) {release}" if tests else release


def _allocate(wrapper: WrapperBuilder, result: Result, handle: HandleType) -> None:
    """Makes an output with its type's `allocate`, which is C++ or the name of a function."""
    signature, allocate = wrapper.signature, str(handle.allocate)
    at = place_of(handle.allocate, signature.place_of(result))
    parents_named(allocate, at, wrapper.ctx)
    call = filled(allocate, _parent_pointers(allocate, result, signature))
    if is_identifier(call):
        call = f"{unshadowed(call)}()"
    failure = raising("MemoryError", f"{signature.name}(): cannot allocate a {handle.owner.name} for {result.name}")
    code = f"{handle.cpp} const {result.variable} = {call};\nif (!{result.variable}) {failure}"
    wrapper.add(Stage.ALLOCATE, code, at, declares=(result.variable,), user_code=call)


def guard_new_handle(wrapper: WrapperBuilder, result: Result, handle: HandleType) -> None:
    signature = wrapper.signature
    if not handle.has_storage and not handle.is_allocated:
        refuse_null(wrapper, result)
    elif result.binding and result.binding.argument.get(VALUE) is not None:
        raise Error(f"cwrap allocates '{result.name}', so it has no `value`", result.binding.argument.at, "remove it")
    if handle.is_allocated:
        _allocate(wrapper, result, handle)
    if result.borrowed:
        return
    _ask_if_counted(result, handle, signature)
    free = _free_function(result, handle, signature) or ""
    parents_named(free, signature.place_of(result), wrapper.ctx)
    parents = _parents(free, result, signature).values()
    for parent in parents:  # one that C has lent to a callback would be gone when this handle is freed
        wrapper.add(Stage.RECHECK, f"cwrap::expect_lasting(call, nullptr, {parent.slot_in_cpp});", parent.argument.at)
    # A struct that cwrap has zeroed needs freeing only if C has initialised it.
    stage = Stage.SUCCEED if handle.has_storage else Stage.ALLOCATE if handle.is_allocated else None
    needs = [parent.variable for parent in parents] + [result.variable] * handle.is_allocated
    add_guard(wrapper, result, _release(wrapper, result, handle, free) if free else "{}", stage, needs=needs)


def freeing_if_initialised(signature: Signature, condition: str) -> list[str]:
    """For leaving the wrapper on `condition` before `raises` has been tested, and so before those guards exist.

    The statements free each struct that cwrap has allocated, unless C says that it has failed.
    """
    test = " && ".join([condition, *(f"!({rule['when'].strip()})" for rule in signature.option.get(RAISES, ()))])
    return [
        f"if ({test}) {_freeing(result, handle, handle.free, signature)}"
        for result in signature.results
        if (handle := result.handle) and handle.has_storage and handle.free
    ]


def _relatives(result: Result, signature: Signature) -> str:
    """The last argument of the runtime's functions that make a handle, with its comma. It is a `cwrap::Relatives`."""
    parents, stored, latest = [], [], []
    for binding in result.keeps:
        if not is_stored(binding) or (result.borrowed and binding.item.owner):  # a borrowed pointer lives in those
            parents.append(binding)
        elif binding.argument.get(KEEP_ALIVE) == "latest":
            latest.append(f"{{{binding.slot_in_cpp}, {latest_key(binding, signature)}}}")
        else:
            stored.append(binding)
    members = [
        f"/* given */ {slots_of(given_handles(signature.bindings))}",
        f"/* parents */ {slots_of(parents)}",
        f"/* stored */ {slots_of(stored)}",
        f"/* latest */ {{{', '.join(latest)}}}",
    ]
    while members and members[-1].endswith("{}"):
        members.pop()
    return f", {{{', '.join(members)}}}" if members else ""


def _make_handle(result: Result, handle: HandleType, wrapper: WrapperBuilder) -> str:
    signature = wrapper.signature
    start, relatives = f"call, {handle.descriptor}, {result.variable}", _relatives(result, signature)
    if result.borrowed:
        return f"cwrap::borrowed_handle({start}{relatives})"
    function = _free_function(result, handle, signature)
    free = (
        checked_free(function, handle, wrapper.ctx)
        if function and function != handle.free
        else f"{handle.descriptor}.free"
    )
    maker = "counted_handle" if _is_counted(result, signature) else "owned_handle"
    made = f"cwrap::{maker}({start}, {guard_of(result)}, {free}{relatives})"
    return f"storage_{result.binding.stem}.give_to(\n      {made})" if handle.has_storage and result.binding else made


def pack_new_handle(result: Result, handle: HandleType, wrapper: WrapperBuilder) -> str:
    made = _make_handle(result, handle, wrapper)
    # Two results may be the same pointer, and must then be the same object.
    return f"cwrap::note_result(call, {made})" if len(_new_handles(wrapper.signature)) > 1 else made
