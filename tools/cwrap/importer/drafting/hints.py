"""Guesses from names: that `srcSize` is the length of `src`, or that `thing_free` frees a thing.

A guess decides which question is asked, and what answer it suggests. Only a few settle anything: see `results.py` for
new handles, and `may_be_counted` for text.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from cwrap.importer.prototypes import Direction, Form, Parameter, Prototype

Parameters = Sequence[Parameter]


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LENGTH = re.compile(
    r"(?i:len|size|count|byte|num|chars|capacity|rows|cols|width|height|nmemb|nitems|argc)"
    r"|(?i:sz|cnt|cap)$|^(?:[nNlm]|cb|cch)(?![a-z])|^n[a-z]$"
    r"|^(?i:n(?:rhs|pts|points?|dims?|elems?|vals?|samples?|obs|params?|vars?|eqs?))$"
)
_LENGTH_AFFIX = re.compile(
    r"(?:length|len|size|count|bytes?|capacity|cap|sz|cnt)$|^(?:number|num|max|target$|nb|cb|cch|n(?=[a-z]?$))"
)
_STRIDE = re.compile(r"(?i:stride|pitch)|^(?i:inc|tda)_?[a-zA-Z]?\d?$|^(?i:ld)_?[a-zA-Z]{0,6}\d?$|(?:^|_)(?:inc|step)$")
_STRIDE_AFFIX = re.compile(r"stride|pitch|step|^(?:inc|ld|tda)|inc$")
_SYNONYMS = dict.fromkeys(_word_set("dst dest destination output"), "out") | dict.fromkeys(
    _word_set("src source input"), "in"
)
_FIXED_LENGTH_WORDS = _word_set("key k nonce n iv pk sk npub nsec salt seed mac tag sig digest hash state")
_SCRATCH_WORDS = _word_set("work workspace scratch tmp temp")
_ONE_VALUE_WORDS = _word_set("ptr result len length size count min max index err error status value exponent sign")
_ARRAY_WORDS = _word_set("array buf buffer data vec vector values list table bytes block")
_TEXT_WORDS = _word_set("name path filename file format fmt mode sql url uri label title")
_NOT_LENGTH_WORDS = _word_set(
    "flag flags mode base level seed type op index idx id fd port code default option options value"
)
_CONTEXT = re.compile(r"(?i)user|context|ctx|cookie|opaque|closure|client|priv|baton|arg|param|extra|^(?:p|data)$")
_INPUT_WORDS = _word_set("in input src source from")
_OUTPUT_WORDS = _word_set("out output dst dest destination result res to")
_COPIES = _word_set("copy clone dup duplicate")
_MAKES = re.compile(r"new|clone|allocate|create.*|open(?:dir)?|.{0,4}(?:open|dup|(?<!re)(?<!de)alloc)")
_FINDS = _word_set("get find lookup current last peek")
_FREES = re.compile(r"free|destroy|destruct|close|delete|release|unref|dispose|finali[sz]e|[rd]ealloc")
_FREES_MEMORY = re.compile(r"free|[rd]ealloc")
_ENDS = _word_set("finish fini done drop cleanup clear del term deinit decref kill discard")
_KEEPS = _word_set("ref attach load set bind register continue begin init use store keep retain borrow watch subscribe")
_KEEPS_HANDLES = _word_set("add push insert append put connect link assign")
_KEEPS_CALLBACKS = _word_set("handler hook listener callback notify on create install atexit")


@cache
def words(name: str) -> tuple[str, ...]:
    """Splits a name into lower-case words: `srcSize2` gives `src`, `size` and `2`."""
    return tuple(word.lower() for word in _WORD.findall(name))


def _has_word(name: str, choices: frozenset[str]) -> bool:
    return not choices.isdisjoint(words(name))


def makes(function: str) -> bool:
    """Whether a function is named as if it created what it returns."""
    return any(map(_MAKES.fullmatch, words(function))) and not finds(function)


def finds(function: str) -> bool:
    """Whether a function is named as if it returned something that already exists."""
    return _has_word(function, _FINDS)


def copies(function: str) -> bool:
    return _has_word(function, _COPIES)


def returns_a_copy(function: str) -> bool:
    """Whether the name ends in a word for copying, as `thing_copy` does. `get_last_copy` does not count."""
    return not _COPIES.isdisjoint(words(function)[-1:]) and not finds(function)


def surely_frees(function: str) -> bool:
    """Whether the name has a word such as `free` or `destroy`."""
    return bool(_FREES.search(function.lower()))


def frees(function: str) -> bool:
    """Like `surely_frees`, but also counts weaker words such as `finish` and `end`."""
    return (
        surely_frees(function)
        or _has_word(function, _ENDS)
        or ("end" in (*words(function)[:2], *words(function)[-1:]) and not _is_setter(function))
    )


def frees_memory(function: str, pointer: Parameter) -> bool:
    """Whether the function seems to free this plain pointer."""
    is_destroyed = "destroy" in function.lower() and not _has_word(pointer.name, _TEXT_WORDS)
    return is_destroyed or bool(_FREES_MEMORY.search(function.lower()))


def _is_setter(function: str) -> bool:
    return any(word.startswith("set") and not word.startswith("sett") for word in words(function))


def frees_it(function: str, handle: Parameter) -> bool:
    """Whether the function seems to free this very handle, as `thing_free` does and `thing_release_memory` does not."""
    parts = [word for word in words(function) if word != "v" and not word.isdigit()]
    rest = next((parts[i + 1 :] for i, word in enumerate(parts) if _FREES.search(word)), None)
    return rest is not None and all(word in handle.passed.written.lower() for word in rest)


def keeps(function: str, parameter: Parameter) -> bool:
    """Whether the function is named as if it stored this parameter for later."""
    more = {Form.HANDLE: _KEEPS_HANDLES, Form.CALLBACK: _KEEPS_HANDLES | _KEEPS_CALLBACKS}
    return _is_setter(function) or _has_word(function, _KEEPS | more.get(parameter.passed.form, frozenset()))


def is_scratch(pointer: Parameter) -> bool:
    return _has_word(pointer.name, _SCRATCH_WORDS)


def direction_of(pointer: Parameter) -> Direction | None:
    is_input, is_output = _has_word(pointer.name, _INPUT_WORDS), _has_word(pointer.name, _OUTPUT_WORDS)
    if is_input == is_output:
        return "inout" if is_input or _has_word(pointer.name, _word_set("inout")) else None
    return "in" if is_input else "out"


def is_buffer(pointer: Parameter) -> bool:
    return _has_word(pointer.name, _ARRAY_WORDS | _FIXED_LENGTH_WORDS | _word_set("src source in input"))


def is_one_value(pointer: Parameter) -> bool:
    """Whether a pointer seems to point to one value, and not to an array."""
    if points_to_extent(pointer) or (points_to_length(pointer) and not pointer.passed.dimensions):
        return True
    if pointer.passed.dimensions or pointer.passed.is_narrow or _has_word(pointer.name, _ARRAY_WORDS):
        return False
    if re.match(r"p[A-Z_]|\w+_p$", pointer.name) and pointer.passed.is_integer:
        return True
    return pointer.passed.is_struct or _has_word(pointer.name, _ONE_VALUE_WORDS)


def _is_integer(parameter: Parameter) -> bool:
    return parameter.passed.form is Form.VALUE and parameter.passed.is_integer


def is_stride(parameter: Parameter) -> bool:
    return _is_integer(parameter) and bool(_STRIDE.search(parameter.name))


def is_leading_dimension(stride: Parameter) -> bool:
    return stride.name.lower().startswith(("ld", "tda")) or _has_word(stride.name, _word_set("pitch row"))


def measured_by(number: Parameter) -> str | None:
    """The pointer whose length this is, by Fortran's way of naming: `wa` for `lwa`, and `rwork` for `lrw`."""
    prefix, rest = number.name[:1].lower(), number.name[1:].lower()
    if prefix not in ("l", "n") or not rest:
        return None
    pointers = {name.lower(): name for name in number.pointers_beside}
    is_short_for_work = prefix == "l" and rest.endswith("w")
    return pointers.get(rest) or (pointers.get(f"{rest}ork") if is_short_for_work else None)


def _is_named_like_length(number: Parameter) -> bool:
    return bool(_LENGTH.search(number.name) or re.fullmatch(r"(?i)l[a-z]?work", number.name) or measured_by(number))


def is_length(parameter: Parameter) -> bool:
    """Whether an integer may be a length. An unnamed one always may."""
    if not _is_integer(parameter) or is_stride(parameter):
        return False
    is_size = "size_t" in parameter.passed.written and not re.search(
        r"limit|align|offset|index", parameter.name.lower()
    )
    return not parameter.is_named or is_size or _is_named_like_length(parameter)


def is_spare_length(number: Parameter, parameters: Parameters) -> bool:
    """Whether a number is named like a length, and is not the second length of some pointer.

    Beside `dstCapacity`, a `targetDstSize` is probably only a wish, and cannot take C out of bounds.
    """
    pointers = _named_by(number, _pointers(parameters))
    is_second = pointers and all(length_of(other, parameters) is not number for other in pointers)
    return is_length(number) and _is_named_like_length(number) and not is_second


def is_set_by_c(pointer: Parameter) -> bool:
    """Whether a `T**` seems to be an output, as `char** error` is, and not a list."""
    return bool(re.search(r"(?i:err|msg|message|out|end|tail|result|ptr)|^p[a-z]?[A-Z]", pointer.name))


def points_to_length(parameter: Parameter) -> bool:
    """Whether it seems to be a length that C may change, such as `size_t* written`."""
    passed = parameter.passed
    is_written_integer = passed.form is Form.POINTER and passed.is_integer and not passed.const
    return is_written_integer and ("size_t" in passed.written or bool(_LENGTH.search(parameter.name)))


def count_set_with(pointer: Parameter | None, parameters: Parameters) -> Parameter | None:
    """The `size_t* n` through which C seems to tell the length of an array that it gives: `pointer`, or the result."""
    counts = list(filter(points_to_length, parameters))
    named = [count for count in counts if pointer in _named_by(count, _pointers(parameters))]
    return named[0] if named else counts[0] if len(counts) == 1 else None


def lends(prototype: Prototype) -> bool:
    """Whether the memory that a function gives seems to lie in its handle."""
    has_handle = any(parameter.passed.form is Form.HANDLE for parameter in prototype.parameters)
    is_access = _has_word(prototype.name, _FINDS | _word_set("data ptr pointer view buffer values array"))
    return has_handle and is_access and not makes(prototype.name) and not copies(prototype.name)


def points_to_extent(pointer: Parameter) -> bool:
    """Whether it is a stride or a length that is passed by address, as Fortran's `lda` and `lwork` are."""
    is_number = pointer.passed.form is Form.POINTER and pointer.passed.is_integer and not pointer.passed.dimensions
    is_work_length = pointer.name[0] in "lL" and measured_by(pointer) is not None
    return is_number and (is_work_length or bool(re.match(r"(?i)ld[a-z]{1,6}\d?$|inc[a-z]$", pointer.name)))


def _stem(number: Parameter) -> list[str]:
    """The words of a length's or a stride's name that say what it measures: `src` for `srcSize`."""
    if not number.is_named or (len(number.name) == 1 and not is_stride(number)):
        return []
    pattern = _STRIDE_AFFIX if is_stride(number) else _LENGTH_AFFIX
    return [_SYNONYMS.get(rest, rest) for word in words(number.name) if (rest := pattern.sub("", word))]


def _named_by(number: Parameter, pointers: Parameters) -> list[Parameter]:
    """The pointers that a length or a stride is named after. Whole words win over abbreviations."""
    if not is_stride(number) and (name := measured_by(number)):
        return [pointer for pointer in pointers if pointer.name == name]
    stem = _stem(number)
    own = [(other, [_SYNONYMS.get(word, word) for word in words(other.name)]) for other in pointers if stem]
    exact = [other for other, parts in own if set(stem) <= set(parts)]
    return exact or [
        other
        for other, parts in own
        if all(any(part.startswith(word) for part in parts) for word in stem)
        and not _has_word(other.name, _FIXED_LENGTH_WORDS)
    ]


def _pointers(parameters: Parameters) -> list[Parameter]:
    return [parameter for parameter in parameters if parameter.passed.has_length]


def _after(parameter: Parameter, parameters: Parameters) -> Parameters:
    return parameters[parameters.index(parameter) + 1 :]


def neighbours(parameter: Parameter, parameters: Parameters) -> Parameters:
    """The parameter, with the one before it and the one after it."""
    position = parameters.index(parameter)
    return parameters[max(position - 1, 0) : position + 2]


def stride_of(pointer: Parameter, parameters: Parameters) -> Parameter | None:
    """The stride that is named after a pointer, or else directly follows it."""
    pointers = _pointers(parameters)
    for stride in filter(is_stride, parameters):
        named = _named_by(stride, pointers)
        if pointer in named or (not named and stride in _after(pointer, parameters)[:1]):
            return stride
    return None


def _count_of_rows(array: Parameter, parameters: Parameters, unclaimed: Parameters) -> Parameter | None:
    """The length of an array that is written with `[]`, from among the `unclaimed` lengths.

    Such arrays that stand side by side share the length that follows them, or else the function's only length.
    """
    following = next((later for later in _after(array, parameters) if not later.passed.dimensions), None)
    if (
        following
        and following in unclaimed
        and not any(later in unclaimed for later in _after(following, parameters)[:1])
    ):
        return following
    has_rows = len(array.passed.dimensions) > 1 and None not in array.passed.dimensions[1:]
    return unclaimed[0] if has_rows and len(unclaimed) == 1 else None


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
        return pointer.is_named and bool(_CONTEXT.search(pointer.name))

    def distance(pointer: Parameter) -> tuple[int, bool]:
        offset = parameters.index(pointer) - parameters.index(callback)
        return abs(offset), offset < 0

    untyped = [pointer for pointer in pointers if pointer.passed.written == "void*"]
    beside = [pointer for pointer in untyped if len(untyped) == 1 and distance(pointer) == (1, False)]
    candidates = [pointer for pointer in untyped if not is_buffer_with_length(pointer)] or beside
    return min(candidates, key=lambda pointer: (not is_context(pointer), distance(pointer)), default=None)


def length_of(pointer: Parameter, parameters: Parameters) -> Parameter | None:
    """The parameter that is probably this pointer's length.

    A length that is named after the pointer wins, and is never offered to another. Otherwise it is the length that
    follows the pointer, or the only one that is left.
    """
    pointers, lengths = _pointers(parameters), list(filter(is_length, parameters))
    if points_to_length(pointer) and not pointer.passed.dimensions:
        return None
    if own := [length for length in lengths if pointer in _named_by(length, pointers)]:
        return max(own, key=lambda length: _has_word(length.name, _word_set("max capacity cap")))
    unclaimed = [length for length in lengths if not _named_by(length, pointers)]
    if pointer.passed.dimensions[:1] == (None,) and (count := _count_of_rows(pointer, parameters, unclaimed)):
        return count
    unmeasured = [other for other in pointers if not any(other in _named_by(length, pointers) for length in lengths)]
    if len(unmeasured) > 1 and (_has_word(pointer.name, _FIXED_LENGTH_WORDS | _SCRATCH_WORDS) or is_one_value(pointer)):
        return None
    if _has_word(pointer.name, _FIXED_LENGTH_WORDS):
        unclaimed = [length for length in unclaimed if not _stem(length)]
    if is_one_value(pointer):
        unclaimed = [length for length in unclaimed if length in neighbours(pointer, parameters)]
        unclaimed = [] if pointer.passed.is_struct and _has_word(pointer.name, _word_set("result")) else unclaimed
    position = parameters.index(pointer)
    following = next((later for later in _after(pointer, parameters) if not is_stride(later)), None)
    follows_another = position > 0 and parameters[position - 1] in unmeasured
    if following and following in unclaimed and not (follows_another and _stem(following)):
        is_one_of_two = any(later in unclaimed and later.is_named for later in _after(following, parameters)[:1])
        return None if is_one_of_two and pointer.passed.form is not Form.TEXT else following
    is_left_out = not stride_of(pointer, parameters) and any(stride_of(other, parameters) for other in pointers)
    if len(unclaimed) != 1 or not unclaimed[0].is_named or is_left_out:
        return None
    return unclaimed[0] if len(unmeasured) == 1 or not _stem(unclaimed[0]) else None


def may_be_counted(text: Parameter, parameters: Parameters) -> bool:
    """Whether a `const char*` could be anything but text that ends in NUL. If not, it is drafted as text."""
    beside = neighbours(text, parameters)
    is_named_like_array = _has_word(text.name, _ARRAY_WORDS) and _TEXT_WORDS.isdisjoint(words(text.name)[-1:])
    if is_named_like_array or any(words(neighbour.name)[-1:] == ("end",) for neighbour in beside):
        return True
    lengths = [parameter for parameter in parameters if is_length(parameter) or points_to_length(parameter)]
    if any(length in beside or text in _named_by(length, _pointers(parameters)) for length in lengths):
        return True
    if _has_word(text.name, _TEXT_WORDS):
        return length_of(text, parameters) is not None
    is_followed = any(
        _is_integer(later) and not _has_word(later.name, _NOT_LENGTH_WORDS) for later in _after(text, parameters)[:1]
    )
    has_buffer = any(parameter.passed.is_bytes and not parameter.passed.const for parameter in parameters)
    return bool(lengths) or is_followed or has_buffer or _has_word(text.name, _FIXED_LENGTH_WORDS - {"key"})
