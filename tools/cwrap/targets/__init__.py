"""Turns a plan into C++ and a stub: a folder a target. Nothing here is public."""

from __future__ import annotations

import importlib

from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.targets import TARGETS
from cwrap.targets.base import Target


def get_target(name: str) -> Target:
    if name not in TARGETS:
        raise Error(f"unknown target '{name}'", hint=suggest_or_list(name, TARGETS))
    target: Target = importlib.import_module(f"{__name__}.{name}").TARGET
    return target
