"""ValueType, the base class of all types.

A wrapper has a local variable named `call`, which holds the caller's arguments in numbered *slots*. For `double x` in
slot 0, the wrapper needs these pieces of C++, and the type of `x` supplies each of them:

    double arg_x = call.scalar<double>(0);      // `cpp` and `read`
    return cwrap::to_python(result);            // `pack`

A new type must set `cpp`, and override `read` or `pack` or both. Everything else has a default. The C++ that it writes
can build on these, from include/cwrap/python/:

    call.scalar<T>(slot), call.string(slot)     a checked number or text
    call.object(slot)                           the argument as a borrowed PyObject*, for anything else
    call.expect_type(slot, ok, "a date", obj)   raises the usual TypeError unless `ok`
    call.expect_no_error()                      throws if Python's C API has set an exception
    cwrap::Object                               owns a new reference, and throws if it is given null
    cwrap::to_python(number)                    a new reference

If that takes more than an expression, put a function in a header there, and name the header in `headers`.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from cwrap.model.errors import Error
from cwrap.model.location import is_quoted
from cwrap.model.scalars import Scalar
from cwrap.model.text import unshadowed

if TYPE_CHECKING:
    from cwrap.types.parts import Parts

NULL_WORDS = ("NULL", "nullptr", "None", "null", "~")
EXACT_MATCH = "cwrap::Match::exact"


def is_null_word(text: str) -> bool:
    """Whether a declaration's text means a null pointer. In quotes, the same word is only text."""
    return text in NULL_WORDS and not is_quoted(text)


class DefaultValue(NamedTuple):
    """An argument's `default`, in both languages."""

    cpp: str
    python: str | None = None  # a Python literal, or None if only C++ can compute the value


NULL_DEFAULT = DefaultValue("nullptr", "None")


class FrameworkForm(NamedTuple):
    """The form in which JAX or PyTorch hands a value to a kernel, where there are no Python objects."""

    category: Literal["array", "bool", "int", "float", "complex", "str", "char", "enum", "dtype"]
    scalar: Scalar | None = None  # the number that stands for the value, or an array's element


class ValueType:
    """What cwrap knows about one type of value. A `slot` is C++ text for a position in `call`, such as "0"."""

    #: The C++ type of a variable that holds one value.
    cpp: str
    #: The types that this one is made of, such as a list's item or a struct's fields.
    inner: tuple[ValueType, ...] = ()
    #: The headers that this type's own C++ needs. A name without a suffix is a standard header.
    headers: tuple[str, ...] = ()
    #: Which number it is. Only a number can be a dimension, have `bounds`, or be checked against C's prototype.
    number: Scalar | None = None
    #: How it reaches a JAX or PyTorch kernel. None if it exists only as a Python object, so that they refuse it.
    framework_form: FrameworkForm | None = None
    #: Whether C can be given a null pointer for it, so that Python may pass None.
    can_be_null = False
    #: Whether `read` and `match` give None a meaning of their own, so that it needs no `OptionalType` around it.
    reads_none = False
    #: Whether C++ may convert it silently to another number type, which the prototype check looks for.
    may_be_number = False
    #: Whether, as an output, it is a Python object that the caller may supply with `out=`.
    can_be_supplied = False
    #: The arguments that one Python object holds, if that is how a value of this type is passed.
    parts: Parts | None = None

    # Facts that a compound type has if one of its inner types has them.

    @property
    def holds_python_object(self) -> bool:
        """Whether the value is, or belongs to, a Python object: a `PyObject*`, a handle or a callback."""
        return any(inner.holds_python_object for inner in self.inner)

    @property
    def points_to_host(self) -> bool:
        """Whether the value has an address in it that lasts only for the call, and that no GPU can read."""
        return any(inner.points_to_host for inner in self.inner)

    @property
    def user_code_in_read(self) -> str:
        """The C++ in `read` that a user or a plugin wrote. It is searched for the variables that it names."""
        return "\n".join(filter(None, (inner.user_code_in_read for inner in self.inner)))

    @property
    def other_user_code(self) -> str:
        """Any other C++ of the user's that this type may put into a wrapper, as in `pack`."""
        return "\n".join(filter(None, (inner.other_user_code for inner in self.inner)))

    # Describing the type to people and to type checkers.

    @property
    def annotation(self) -> str:
        """What Python may pass, as a stub writes it."""
        return "typing.Any"

    @property
    def result_annotation(self) -> str:
        """What Python gets back, as a stub writes it."""
        return self.annotation

    @property
    def summary(self) -> str:
        """A short name for comments and messages."""
        return self.result_annotation

    @property
    def identity(self) -> Hashable:
        """Equal for two types that accept the same objects, so that overloads which differ only in them clash."""
        return self.cpp

    # From Python to C.

    @property
    def read_cpp(self) -> str:
        """The C++ type of what `read` gives. An array differs from the rest: it is read as a view."""
        return self.cpp

    def read(self, slot: str) -> str:
        """An expression that checks the argument in `slot` and gives its value. It throws if the argument is wrong."""
        raise Error(f"'{self.cpp}' cannot be an argument", hint="give its type an `unpack`, or give it a `value`")

    def read_or_none(self, slot: str) -> str:
        """Like `read`, for an argument that may be None."""
        nothing = "nullptr" if self.can_be_null else f"cwrap::Value<{self.cpp}>()"
        return f"call.is_none({slot}) ? {nothing} : {self.read(slot)}"

    def read_or_default(self, slot: str, default: str) -> str:
        """Like `read`, for an argument that the caller may leave out. `default` is C++."""
        return f"call.given({slot}) ? {self.read(slot)} : {default}"

    def read_as_item(self, slot: str) -> str:
        """Like `read`, for the current item of the list in `slot`."""
        return self.read(slot)

    def match(self, slot: str) -> str:
        """An expression of type cwrap::Match that rates the argument, for choosing among overloads.

        Here `call` is the rating object of python/overloads.h, and the argument may have been left out. A simple rating
        is `call.passes(!call.given(slot) || test)`. The default accepts everything, and leaves it to `read` to refuse.
        """
        return EXACT_MATCH

    def default(self, text: str) -> DefaultValue:
        """Interprets the text of a `default` key. Raises an Error if it cannot be a value of this type."""
        if self.can_be_null and is_null_word(text):
            return NULL_DEFAULT
        if text in ("None", "~") and is_null_word(text):  # any other word may be C++
            raise Error(f"a '{self.cpp}' cannot be None", hint="give a value of that type, in C++")
        return DefaultValue(text)

    def convert(self, value: str, name: str) -> str:
        """Makes this type of C++ that a user wrote, with a check if it may not fit. `name` is for the error."""
        return value

    def passed(self, variable: str) -> str:
        """What C is called with, for a variable of this type."""
        return variable

    def respell(self, passed: str, is_address: bool) -> str:
        """Adapts `passed` to a parameter that C may spell in another way, as `long long*` is beside `int64_t*`."""
        return passed

    # From C to Python.

    def result_conversion(self, is_returned: bool) -> str:
        """The C++ function that makes this type of what C returns, or "" if none is needed.

        `is_returned` is false for a status, which Python never gets.
        """
        return ""

    def pack(self, value: str) -> str:
        """An expression that makes a Python object of the C++ `value`, as a new reference.

        On failure it may throw, or give null with a Python exception set.
        """
        raise Error(f"'{self.cpp}' cannot be returned", hint="give its type a `pack`")

    def pack_with_arrays(self, value: str, policy: str) -> str:
        """Like `pack`, for a value that may point to arrays. The C++ `policy` chooses between copies and views."""
        return self.pack(value)

    # As the element of an array. A loop and a framework give all their results as arrays.

    @cached_property
    def element(self) -> Scalar | None:
        """What an array of these values holds, or None if there can be no such array."""
        scalar = self.framework_form.scalar if self.framework_form else None
        return scalar.unpacked if scalar else None

    def to_element(self, value: str) -> str:
        """Converts the C++ `value` to the number that stands for it in an array."""
        return value

    def from_element(self, number: str, name: str) -> str:
        """The reverse of `to_element`, or "" if an array holds the value as it is. `name` is for an error."""
        return ""

    def pack_element(self, number: str) -> str:
        """Like `pack`, for the value that `number` stands for. It is "" if Python should get the number itself."""
        return ""

    # As a member of a C struct.

    #: Whether a NumPy dtype can describe its bytes. Only a struct of such members can be in an array.
    is_plain_data = False
    #: Whether some bytes are no value of it, as 2 is no bool. An array of structs is then checked before the call.
    has_invalid_bytes = False
    #: The further arguments of the runtime's `cwrap::field`, if it cannot tell the dtype from the member's C type.
    field_arguments: tuple[str, ...] = ()

    def assign_member(self, member: str, slot: str) -> str:
        """A statement that reads the argument in `slot` into a member, whose type in C may differ from `cpp`."""
        return f"{member} = {self.read(slot)};"

    def pack_member(self, member: str) -> str:
        """Like `pack`, for such a member."""
        return self.pack(member)


def checked_result(cpp: str, is_returned: bool) -> str:
    """A `result_conversion` that raises if C's result does not fit. A status may differ in sign."""
    return f"call.result<{cpp}>" if is_returned else f"call.status<{cpp}>"


class ViewedType(ValueType):
    """A type that a wrapper holds in two variables: `view_x` has its lengths, and `arg_x` is the pointer for C."""

    can_be_null = True

    def pointer(self, view: str) -> str:
        """The value of `arg_x`, given the name of the view."""
        return f"{view}.data"


class PythonClass(NamedTuple):
    """A Python class that can have methods."""

    name: str
    is_handle: bool  # otherwise pybind11 has bound it
    cpp_class: str = ""  # the C++ class, for one of pybind11's

    @property
    def descriptor(self) -> str:
        """The C++ variable with the runtime's record of a handle's class."""
        return f"class_{self.name}"

    @property
    def type_object(self) -> str:
        """C++ for the class's `PyObject*`, which is valid once the module has been imported."""
        if self.is_handle:
            return f"{self.descriptor}.type"
        return f'cwrap::bound_class<{unshadowed(self.cpp_class)}>("{self.name}")'


class InstanceType(ValueType):
    """An object of a Python class that wraps something of C's: a handle, or a class that pybind11 has bound."""

    holds_python_object = True
    owner: PythonClass

    @property
    def annotation(self) -> str:
        return self.owner.name

    @property
    def identity(self) -> Hashable:
        return self.owner

    def is_borrowed(self, has_free: bool) -> bool:
        """Whether a result stays C's to free, where the declaration does not say."""
        raise NotImplementedError


class FilledType(ValueType):
    """The type of an argument with `fields`: a struct that Python never sees, and that the wrapper fills."""

    def __init__(self, cpp: str) -> None:
        self.cpp = cpp

    def pack(self, value: str) -> str:
        raise Error("a struct with `fields` cannot be returned", hint="give `output: true` to the fields that C sets")


class OpaqueType(ValueType):
    """The type of an argument with `value`, if only C++ knows it. Python never sees such an argument."""

    may_be_number = True

    def __init__(self, cpp: str) -> None:
        self.cpp = cpp
