"""Plugins that only put keys in force: analysis acts on them, and the targets print the outcome."""

from __future__ import annotations

from cwrap.analysis.keys import (
    ALL_METHOD_FLAGS,
    DEFAULT,
    DEFINED_IF,
    KEEP_ALIVE,
    KWARG_ONLY,
    METHOD_FLAGS,
    NULLABLE,
    ONLY_REGISTER,
    PASS,
    SIGNATURE,
)
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin


class Conditions(Plugin):
    keys = (DEFINED_IF,)


class OnlyRegister(Plugin):
    keys = (ONLY_REGISTER, METHOD_FLAGS, ALL_METHOD_FLAGS)
    targets = PYTHON_TARGETS


class Bindings(Plugin):
    keys = (PASS,)


class Parameters(Plugin):
    keys = (SIGNATURE, DEFAULT, KWARG_ONLY, NULLABLE)


class Ownership(Plugin):
    keys = (KEEP_ALIVE,)
