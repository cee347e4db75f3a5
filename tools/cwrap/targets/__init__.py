"""Targets: they print a planned module as C++ files and a stub. Nothing here is public.

A wrapper's body is the same on every target. A target supplies what surrounds it: the function's heading, the choice
among overloads, and the registration with Python or a framework. Each target is a folder with a `TARGET` (base.py):

    target = get_target("jax")
    target.sources(plan, "kernels_jax")     # {"kernels_jax.cpp": a Listing}
    target.stub(plan)                       # the text of kernels_jax.pyi

The files beside this one are what the targets share. frameworks/ has what only `jax` and `torch` share.
"""

from __future__ import annotations

import importlib

from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.targets import TARGETS
from cwrap.targets.base import Target


def get_target(name: str) -> Target:
    """Imports only the target that is asked for."""
    if name not in TARGETS:
        raise Error(f"unknown target '{name}'", hint=suggest_or_list(name, TARGETS))
    target: Target = importlib.import_module(f"{__name__}.{name}").TARGET
    return target
