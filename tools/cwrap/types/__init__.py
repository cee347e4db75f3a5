"""Types: how each kind of C value is read from Python, given back to Python and described to people.

A type is a small object that writes C++ expressions. Types nest, and a compound type asks its inner types, so a new
pairing needs no new code:

    >>> from cwrap.model.scalars import DTYPES
    >>> from cwrap.types.compounds import ListType, OptionalType
    >>> from cwrap.types.numbers import NumberType
    >>> weight = NumberType(DTYPES["float64"])
    >>> weight.read("0")
    'call.scalar<double>(0)'
    >>> OptionalType(ListType(weight, "n")).summary
    'list[float] | None'

To add a type, write one file in this folder. It holds a subclass of `ValueType` (base.py), and a `FAMILY` that says
which C types it stands for (table.py). text.py is a short one to copy. The new type then works as an argument and as a
result, in a list, as a struct's field and as a callback's parameter.

Types know nothing of functions. analysis/ decides which type each argument has, and lowering/ writes the statements.
"""
