"""Asks about what could still go wrong in a call, even when every argument has a declarator.

`f(double x[3], int n)` can be declared as it stands. But if `n` is the length of `x`, a caller could send C past the
end. The names decide which such questions are asked.
"""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.pointers import DraftedArgument
from cwrap.importer.drafting.questions import BLANK, Question, question_about
from cwrap.importer.prototypes import Form, Parameter, Prototype
from cwrap.importer.rules.model import ONE, Answers, is_set, names_used

Arguments = dict[str, DraftedArgument]  # by parameter
_KEYS_THAT_SETTLE_DIRECTION = {"arg", "shape", "output", "workspace", "copy", "value", "keep_alive"}


def _is_in_a_shape(number: Parameter, drafted: Arguments, answers: Answers) -> bool:
    name = answers.arguments[number.name].get("name", number.name)
    return any(name in names_used({"arg": arg.declarator, **arg.keys}, ("arg", "list")) for arg in drafted.values())


def _is_unchecked(number: Parameter, drafted: Arguments, answers: Answers) -> bool:
    """Whether a caller could give this number any value, whatever the arrays are."""
    given = answers.arguments[number.name]
    if {"value", "bounds", "arg", "pass"} & given.keys() or given.get("shape") == ONE:
        return False
    return not _is_in_a_shape(number, drafted, answers)


def _is_unchecked_by_address(number: Parameter, drafted: Arguments, answers: Answers) -> bool:
    """Like `_is_unchecked`, for an `lda` or `lwork` that a Fortran routine takes through a pointer."""
    given = answers.arguments[number.name]
    if not hints.points_to_extent(number) or given.get("shape") != ONE or is_set(given, "output"):
        return False
    return not {"value", "bounds", "pass"} & given.keys() and not _is_in_a_shape(number, drafted, answers)


def _stride_in(array: Parameter, stride: Parameter, drafted: Arguments, answers: Answers) -> str:
    """The `value` to suggest for an array's stride. Only a matrix has a leading dimension."""
    argument, view = drafted[array.name], f"view_{answers.arguments[array.name].get('name', array.name)}"
    rank = None if argument.question else argument.declarator.count("[")
    if array.passed.is_bytes or rank == 0 or "list" in argument.keys:
        return BLANK
    if hints.is_leading_dimension(stride):
        return BLANK if rank == 1 else f"{view}.ld"
    return f"{view}.stride[0]"


def ask_about_lengths(prototype: Prototype, drafted: Arguments, answers: Answers) -> Iterator[Question]:
    """Asks about each length or stride that no shape accounts for, since it could take C past an array's end."""
    parameters = prototype.parameters
    pointers = [
        parameter for parameter in parameters if parameter.passed.is_memory and is_given_memory(drafted[parameter.name])
    ]
    otherwise = f"If it is neither, write `shape: {ONE}`."
    for stride in filter(hints.is_stride, parameters):
        array = next((pointer for pointer in pointers if hints.stride_of(pointer, parameters) == stride), None)
        if any(pointer.passed.form is Form.POINTER for pointer in pointers) and _is_unchecked(stride, drafted, answers):
            value = _stride_in(array, stride, drafted, answers) if array else BLANK
            text = f"Is `{stride}` the stride or the leading dimension of an array? {otherwise}"
            yield question_about(stride, text, {"value": value})
    for length in _lengths_of(pointers, prototype, drafted, answers):
        if _is_unchecked(length, drafted, answers):
            text = f"Is `{length}` a length or a capacity? No shape names it, so it needs a `value`. {otherwise}"
            yield question_about(length, text, {"value": BLANK})
    if any("[" in drafted[pointer.name].declarator for pointer in pointers):
        for number in parameters:
            if _is_unchecked_by_address(number, drafted, answers):
                text = f"Is `{number}` the length or the stride of an array? Give it a `value`, or else `bounds`."
                yield question_about(number, text, {"value": BLANK})
        for pointer in filter(hints.points_to_length, pointers):
            if (given := drafted[pointer.name].companion) and "bounds" not in given:
                text = f"Does `{pointer}` tell C how much room an array has? Then Python must not choose it."
                yield question_about(pointer, text, {"shape": "~", "output": True, "value": BLANK})


def _lengths_of(
    pointers: list[Parameter], prototype: Prototype, drafted: Arguments, answers: Answers
) -> list[Parameter]:
    """The parameters that may be lengths of these pointers."""
    parameters, found = prototype.parameters, []
    if any(parameter.passed.is_memory and drafted[parameter.name].question for parameter in parameters):
        return []  # its answer may name them
    for pointer in pointers:
        argument = drafted[pointer.name]
        is_text = "char*" in argument.declarator
        if not is_text or answers.arguments[pointer.name].keys() & {"shape", "arg"}:
            found.append(hints.length_of(pointer, parameters))
        if "[" in argument.declarator or not (is_text or hints.is_one_value(pointer) or "list" in argument.keys):
            found += [parameter for parameter in parameters if hints.is_spare_length(parameter, parameters)]
    return [length for length in dict.fromkeys(found) if length]


def ask_about_userdata(pointer: Parameter, prototype: Prototype, answers: Answers) -> Question | None:
    """Asks whether a `void*` is a callback's userdata. This replaces the question of its length."""
    parameters = prototype.parameters
    callbacks = [callback for callback in parameters if hints.userdata_of(callback, parameters) is pointer]
    if not callbacks:
        return None
    text = f"Is `{pointer}` the userdata, which C hands back to a callback? If it is an array, give it a `shape`."
    for callback in callbacks:
        given = answers.arguments[callback.name]
        if not given.keys() & {"value", "arg"}:
            return question_about(pointer, text, {"arg": f"CONSTANT userdata_{given.get('name', callback.name)}"})
    is_declared_anew = any("arg" in answers.arguments[callback.name] for callback in callbacks)
    return question_about(pointer, text, {"arg": BLANK} if is_declared_anew else {"value": "nullptr"})


def ask_about_directions(prototype: Prototype, answers: Answers) -> Iterator[Question]:
    """Asks which arrays are inputs, if there are several and the function uses no `const` at all."""
    parameters = prototype.parameters
    arrays = [parameter for parameter in parameters if parameter.shape and parameter.passed.form is Form.POINTER]
    if len(arrays) < 2 or any(parameter.passed.is_memory and parameter.passed.const for parameter in parameters):
        return
    if any(array.direction or answers.arguments[array.name].keys() & _KEYS_THAT_SETTLE_DIRECTION for array in arrays):
        return
    text = (
        "Which of these arrays, none of them `const`, does C read and which does it write? One that it only reads is"
        " `const`, one that it only writes has `output: true`, and one that it changes in place has `output: false`."
    )
    for array in arrays:
        direction = prototype.body_does.get(array.name) or hints.direction_of(array)
        if direction == "in":
            element = "void" if array.passed.is_bytes else array.passed.name
            yield question_about(array, text, {"arg": f"const {element} $name{array.shape}"})
        else:
            yield question_about(array, text, {"output": direction == "out" if direction else BLANK})


def is_given_memory(argument: DraftedArgument) -> bool:
    """Whether the argument is a real one, and not a `CONSTANT` or a fixed `value`."""
    is_computed = "value" in argument.keys and not is_set(argument.keys, "output")
    return not argument.declarator.startswith("CONSTANT") and not is_computed


def can_be_kept(parameter: Parameter, argument: DraftedArgument) -> bool:
    """Whether C gets something of the caller's that it could go on using after the call."""
    if any(is_set(argument.keys, key) for key in ("output", "workspace", "value", "consumes", "list", "pass")):
        return False
    is_memory = parameter.passed.is_memory and ("[" in argument.declarator or "char*" in argument.declarator)
    return is_given_memory(argument) and (is_memory or parameter.passed.form in (Form.HANDLE, Form.CALLBACK))


def _suggests_callers_memory(question: Question) -> bool:
    return question.keys.keys() <= {"shape", "layout"} and question.keys.get("shape") != ONE


def ask_about_keeping(prototype: Prototype, drafted: Arguments, handles: list[Parameter]) -> Iterator[Question]:
    """Asks whether C keeps an argument, in a function that makes no handle.

    The first handle among the arguments would hold it. Without one, only a callback can be kept.
    """
    can_hold = bool(handles) and not handles[0].passed.const
    for parameter in prototype.parameters:
        argument, is_callback = drafted[parameter.name], parameter.passed.form is Form.CALLBACK
        is_pointer = is_callback or (can_hold and (parameter.passed.is_memory or parameter in handles[1:]))
        is_one_output = is_set(argument.keys, "output") and "[" not in argument.declarator
        is_answered = (
            is_one_output or not is_given_memory(argument) or {"keep_alive", "consumes"} & argument.keys.keys()
        )
        if argument.question and not _suggests_callers_memory(argument.question):
            continue  # its answer may leave nothing to keep
        if not is_pointer or is_answered or not hints.keeps(prototype.name, parameter):
            continue
        if is_callback:
            text = "Does C store the callback? Write `keep_alive: latest` if it replaces the last one, or `false`."
            yield Question("its callback", text, {"keep_alive": True}, {"type": parameter.passed.written})
        else:
            text = f"Does C still use `{parameter}` after the call? If not, write `keep_alive: false`."
            yield question_about(parameter, text, {"keep_alive": True if can_be_kept(parameter, argument) else BLANK})


def ask_about_freeing(prototype: Prototype, drafted: Arguments, handles: list[Parameter]) -> Iterator[Question]:
    """Asks whether a function that is named like a destructor frees its handles."""
    for parameter in handles if hints.frees(prototype.name) else ():
        if "consumes" not in drafted[parameter.name].keys:
            written = parameter.passed.written
            text = f"Does the call free its `{written}`, as its name suggests? If not, write `consumes: false`."
            is_likely = hints.frees_it(prototype.name, parameter) and len(prototype.parameters) == 1
            yield Question(str(parameter), text, {"consumes": True if is_likely else BLANK}, {"type": written})


def _is_filled_for_call(parameter: Parameter) -> bool:
    return parameter.passed.form is Form.COMPOSITE and not parameter.passed.const


def ask_about_freeing_memory(prototype: Prototype, drafted: Arguments) -> Question | None:
    """Asks whether C frees a plain pointer. Whatever shape a rule gave it, that memory would be Python's."""
    pointers = [own for own in prototype.parameters if own.passed.has_length or _is_filled_for_call(own)]
    first = next((pointer for pointer in pointers if is_given_memory(drafted[pointer.name])), None)
    if first is None or not hints.frees_memory(prototype.name, first) or "consumes" in drafted[first.name].keys:
        return None
    if (
        any(parameter.passed.form is Form.HANDLE for parameter in prototype.parameters)
        and first.passed.written != "void*"
    ):
        return None
    text = "Does C free a pointer that it is given? Python has none to give. If not, give that `consumes: false`."
    return Question(str(first), text)
