"""What names hint at. Most hints raise a question, or suggest its answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from cwrap.importer.prototypes import Direction, Form, Parameter

Parameters = Sequence[Parameter]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LENGTH = re.compile(
    r"(?i:len|size|count|byte|num|chars|capacity|rows|cols|width|height|nmemb|nitems|argc)"
    r"|(?i:sz|cnt|cap)$|^(?:[nNlm]|cb|cch)(?![a-z])|^n[a-z]$"
    r"|^(?i:n(?:rhs|pts|points?|dims?|elems?|vals?|samples?|obs|params?|vars?|eqs?))$"
)
_OF_LENGTH = re.compile(
    r"(?:length|len|size|count|bytes?|capacity|cap|sz|cnt)$|^(?:number|num|max|target$|nb|cb|cch|n(?=[a-z]?$))"
)
_STRIDE = re.compile(r"(?i:stride|pitch)|^(?i:inc|tda)_?[a-zA-Z]?\d?$|^(?i:ld)_?[a-zA-Z]{0,6}\d?$|(?:^|_)(?:inc|step)$")
_OF_STRIDE = re.compile(r"stride|pitch|step|^(?:inc|ld|tda)|inc$")
_SYNONYMS = dict.fromkeys(_set("dst dest destination output"), "out") | dict.fromkeys(_set("src source input"), "in")
_OF_FIXED_LENGTH = _set("key k nonce n iv pk sk npub nsec salt seed mac tag sig digest hash state")
_OF_SCRATCH = _set("work workspace scratch tmp temp")
_OF_ONE_VALUE = _set("ptr result len length size count min max index err error status value exponent sign")
_OF_MANY = _set("array buf buffer data vec vector values list table bytes block")
_OF_TEXT = _set("name path filename file format fmt mode sql url uri label title")
_OF_NO_LENGTH = _set("flag flags mode base level seed type op index idx id fd port code default option options value")
_OF_CONTEXT = re.compile(r"(?i)user|context|ctx|cookie|opaque|closure|client|priv|baton|arg|param|extra|^(?:p|data)$")
_OF_INPUT = _set("in input src source from")
_OF_OUTPUT = _set("out output dst dest destination result res to")
_COPIES = _set("copy clone dup duplicate")
_MAKES = re.compile(r"new|clone|allocate|create.*|open(?:dir)?|.{0,4}(?:open|dup|(?<!re)(?<!de)alloc)")
_FINDS = _set("get find lookup current last peek")
_FREES = re.compile(r"free|destroy|destruct|close|delete|release|unref|dispose|finali[sz]e|[rd]ealloc")
_FREES_MEMORY = re.compile(r"free|[rd]ealloc")
_ENDS = _set("finish fini done drop cleanup clear del term deinit decref kill discard")
_KEEPS = _set("ref attach load set bind register continue begin init use store keep retain borrow watch subscribe")
_KEEPS_HANDLES = _set("add push insert append put connect link assign")
_KEEPS_CALLBACKS = _set("handler hook listener callback notify on create install atexit")


@cache
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def _says(name: str, choices: frozenset[str]) -> bool:
    return not choices.isdisjoint(words(name))


def makes(function: str) -> bool:
    return any(map(_MAKES.fullmatch, words(function))) and not _says(function, _FINDS)


def copies(function: str) -> bool:
    return _says(function, _COPIES)


def returns_a_copy(function: str) -> bool:
    """As `thing_copy` does. `thing_copy_source` and `get_last_copy` may not."""
    return not _COPIES.isdisjoint(words(function)[-1:]) and not _says(function, _FINDS)


def surely_frees(function: str) -> bool:
    return bool(_FREES.search(function.lower()))


def frees(function: str) -> bool:
    return (
        surely_frees(function)
        or _says(function, _ENDS)
        or ("end" in (*words(function)[:2], *words(function)[-1:]) and not _is_setter(function))
    )


def frees_memory(function: str, pointer: Parameter) -> bool:
    is_destroyed = "destroy" in function.lower() and not _says(pointer.name, _OF_TEXT)
    return is_destroyed or bool(_FREES_MEMORY.search(function.lower()))


def _is_setter(function: str) -> bool:
    return any(word.startswith("set") and not word.startswith("sett") for word in words(function))


def frees_it(function: str, handle: Parameter) -> bool:
    """As `thing_free` and `free_thing` do, but not `thing_release_memory`."""
    parts = [word for word in words(function) if word != "v" and not word.isdigit()]
    rest = next((parts[i + 1 :] for i, word in enumerate(parts) if _FREES.search(word)), None)
    return rest is not None and all(word in handle.passed.written.lower() for word in rest)


def keeps(function: str, parameter: Parameter) -> bool:
    more = {Form.HANDLE: _KEEPS_HANDLES, Form.CALLBACK: _KEEPS_HANDLES | _KEEPS_CALLBACKS}
    return _is_setter(function) or _says(function, _KEEPS | more.get(parameter.passed.form, frozenset()))


def is_scratch(pointer: Parameter) -> bool:
    return _says(pointer.name, _OF_SCRATCH)


def direction_of(pointer: Parameter) -> Direction | None:
    is_input, is_output = _says(pointer.name, _OF_INPUT), _says(pointer.name, _OF_OUTPUT)
    if is_input == is_output:
        return "inout" if is_input or _says(pointer.name, _set("inout")) else None
    return "in" if is_input else "out"


def is_buffer(pointer: Parameter) -> bool:
    return _says(pointer.name, _OF_MANY | _OF_FIXED_LENGTH | _set("src source in input"))


def is_one_value(pointer: Parameter) -> bool:
    if points_to_extent(pointer) or (points_to_length(pointer) and not pointer.passed.dimensions):
        return True
    if pointer.passed.dimensions or pointer.passed.is_narrow or _says(pointer.name, _OF_MANY):
        return False
    if re.match(r"p[A-Z_]|\w+_p$", pointer.name) and pointer.passed.is_integer:
        return True
    return pointer.passed.is_struct or _says(pointer.name, _OF_ONE_VALUE)


def _is_integer(parameter: Parameter) -> bool:
    return parameter.passed.form is Form.VALUE and parameter.passed.is_integer


def is_stride(parameter: Parameter) -> bool:
    return _is_integer(parameter) and bool(_STRIDE.search(parameter.name))


def is_leading_dimension(stride: Parameter) -> bool:
    return stride.name.lower().startswith(("ld", "tda")) or _says(stride.name, _set("pitch row"))


def measured_by(number: Parameter) -> str | None:
    """The pointer whose length it is in Fortran's way of naming: `wa` for `lwa`, and `rwork` for `lrw`."""
    prefix, rest = number.name[:1].lower(), number.name[1:].lower()
    if prefix not in ("l", "n") or not rest:
        return None
    pointers = {name.lower(): name for name in number.pointers_beside}
    is_short_for_work = prefix == "l" and rest.endswith("w")
    return pointers.get(rest) or (pointers.get(f"{rest}ork") if is_short_for_work else None)


def _is_named_like_length(number: Parameter) -> bool:
    return bool(_LENGTH.search(number.name) or re.fullmatch(r"(?i)l[a-z]?work", number.name) or measured_by(number))


def is_length(parameter: Parameter) -> bool:
    if not _is_integer(parameter) or is_stride(parameter):
        return False
    is_size = "size_t" in parameter.passed.written and not re.search(
        r"limit|align|offset|index", parameter.name.lower()
    )
    return not parameter.is_named or is_size or _is_named_like_length(parameter)


def is_spare_length(number: Parameter, parameters: Parameters) -> bool:
    """It is named like a length, but not as a second one of some pointer, which is likely to be only a wish."""
    pointers = _named_by(number, _pointers(parameters))
    is_second = pointers and all(length_of(each, parameters) is not number for each in pointers)
    return is_length(number) and _is_named_like_length(number) and not is_second


def is_set_by_c(table: Parameter) -> bool:
    """As a `char** error` is, unlike a list."""
    return bool(re.search(r"(?i:err|msg|message|out|end|tail|result|ptr)|^p[a-z]?[A-Z]", table.name))


def points_to_length(parameter: Parameter) -> bool:
    passed = parameter.passed
    is_written_integer = passed.form is Form.POINTER and passed.is_integer and not passed.const
    return is_written_integer and ("size_t" in passed.written or bool(_LENGTH.search(parameter.name)))


def points_to_extent(pointer: Parameter) -> bool:
    """As the `lda` and `lwork` of a Fortran routine do."""
    is_number = pointer.passed.form is Form.POINTER and pointer.passed.is_integer and not pointer.passed.dimensions
    is_work_length = pointer.name[0] in "lL" and measured_by(pointer) is not None
    return is_number and (is_work_length or bool(re.match(r"(?i)ld[a-z]{1,6}\d?$|inc[a-z]$", pointer.name)))


def _stem(number: Parameter) -> list[str]:
    """What is left of a length's or a stride's name once the words for that are gone: `src` of `srcSize`."""
    if not number.is_named or (len(number.name) == 1 and not is_stride(number)):
        return []
    pattern = _OF_STRIDE if is_stride(number) else _OF_LENGTH
    return [_SYNONYMS.get(rest, rest) for word in words(number.name) if (rest := pattern.sub("", word))]


def _named_by(number: Parameter, pointers: Parameters) -> list[Parameter]:
    if not is_stride(number) and (name := measured_by(number)):
        return [pointer for pointer in pointers if pointer.name == name]
    stem = _stem(number)
    own = [(each, [_SYNONYMS.get(word, word) for word in words(each.name)]) for each in pointers if stem]
    exact = [each for each, parts in own if set(stem) <= set(parts)]
    return exact or [
        each
        for each, parts in own
        if all(any(part.startswith(word) for part in parts) for word in stem) and not _says(each.name, _OF_FIXED_LENGTH)
    ]


def _pointers(parameters: Parameters) -> list[Parameter]:
    return [each for each in parameters if each.passed.has_length]


def _after(parameter: Parameter, parameters: Parameters) -> Parameters:
    return parameters[parameters.index(parameter) + 1 :]


def neighbours(parameter: Parameter, parameters: Parameters) -> Parameters:
    position = parameters.index(parameter)
    return parameters[max(position - 1, 0) : position + 2]


def stride_of(pointer: Parameter, parameters: Parameters) -> Parameter | None:
    pointers = _pointers(parameters)
    for stride in filter(is_stride, parameters):
        named = _named_by(stride, pointers)
        if pointer in named or (not named and stride in _after(pointer, parameters)[:1]):
            return stride
    return None


def _count_of_rows(array: Parameter, parameters: Parameters, free: Parameters) -> Parameter | None:
    """Arrays that are written with `[]` and stand side by side share the length that follows them, or the only one."""
    following = next((later for later in _after(array, parameters) if not later.passed.dimensions), None)
    if following and following in free and not any(later in free for later in _after(following, parameters)[:1]):
        return following
    has_rows = len(array.passed.dimensions) > 1 and None not in array.passed.dimensions[1:]
    return free[0] if has_rows and len(free) == 1 else None


def userdata_of(callback: Parameter, parameters: Parameters) -> Parameter | None:
    """The `void*` that C is likely to hand back to this callback."""
    if not callback.passed.has_userdata:
        return None
    pointers, lengths = _pointers(parameters), list(filter(is_length, parameters))

    def is_buffer_with_length(pointer: Parameter) -> bool:
        if any(pointer in _named_by(length, pointers) for length in lengths):
            return True
        is_followed = any(later in lengths and later.is_named for later in _after(pointer, parameters)[:1])
        return is_followed and pointer.name != "p" and not is_context(pointer)

    def is_context(pointer: Parameter) -> bool:
        return pointer.is_named and bool(_OF_CONTEXT.search(pointer.name))

    def distance(pointer: Parameter) -> tuple[int, bool]:
        offset = parameters.index(pointer) - parameters.index(callback)
        return abs(offset), offset < 0

    untyped = [pointer for pointer in pointers if pointer.passed.written == "void*"]
    beside = [pointer for pointer in untyped if len(untyped) == 1 and distance(pointer) == (1, False)]
    candidates = [pointer for pointer in untyped if not is_buffer_with_length(pointer)] or beside
    return min(candidates, key=lambda pointer: (not is_context(pointer), distance(pointer)), default=None)


def length_of(pointer: Parameter, parameters: Parameters) -> Parameter | None:
    """A length that names one pointer is never offered to another."""
    pointers, lengths = _pointers(parameters), list(filter(is_length, parameters))
    if points_to_length(pointer) and not pointer.passed.dimensions:
        return None
    if own := [each for each in lengths if pointer in _named_by(each, pointers)]:
        return max(own, key=lambda each: _says(each.name, _set("max capacity cap")))
    free = [each for each in lengths if not _named_by(each, pointers)]
    if pointer.passed.dimensions[:1] == (None,) and (count := _count_of_rows(pointer, parameters, free)):
        return count
    waiting = [each for each in pointers if not any(each in _named_by(length, pointers) for length in lengths)]
    if len(waiting) > 1 and (_says(pointer.name, _OF_FIXED_LENGTH | _OF_SCRATCH) or is_one_value(pointer)):
        return None
    if _says(pointer.name, _OF_FIXED_LENGTH):
        free = [each for each in free if not _stem(each)]
    if is_one_value(pointer):
        free = [each for each in free if each in neighbours(pointer, parameters)]
        free = [] if pointer.passed.is_struct and _says(pointer.name, _set("result")) else free
    position = parameters.index(pointer)
    following = next((each for each in _after(pointer, parameters) if not is_stride(each)), None)
    follows_another = position > 0 and parameters[position - 1] in waiting
    if following and following in free and not (follows_another and _stem(following)):
        is_one_of_two = any(each in free and each.is_named for each in _after(following, parameters)[:1])
        return None if is_one_of_two and pointer.passed.form is not Form.TEXT else following
    is_left_out = not stride_of(pointer, parameters) and any(stride_of(each, parameters) for each in pointers)
    if len(free) != 1 or not free[0].is_named or is_left_out:
        return None
    return free[0] if len(waiting) == 1 or not _stem(free[0]) else None


def may_be_counted(text: Parameter, parameters: Parameters) -> bool:
    """Whether a `const char*` could be anything but text that ends in NUL."""
    beside = neighbours(text, parameters)
    if _says(text.name, _OF_MANY) or any(words(each.name)[-1:] == ("end",) for each in beside):
        return True
    lengths = [each for each in parameters if is_length(each) or points_to_length(each)]
    if any(each in beside or text in _named_by(each, _pointers(parameters)) for each in lengths):
        return True
    if _says(text.name, _OF_TEXT):
        return length_of(text, parameters) is not None
    is_followed = any(
        _is_integer(each) and not _says(each.name, _OF_NO_LENGTH) for each in _after(text, parameters)[:1]
    )
    has_buffer = any(each.passed.is_bytes and not each.passed.const for each in parameters)
    return bool(lengths) or is_followed or has_buffer or _says(text.name, _OF_FIXED_LENGTH - {"key"})
