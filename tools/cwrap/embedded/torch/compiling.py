"""What torch.compile and torch.export need to be told: about lengths that depend on data, and about their caches."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import torch
import torch.compiler.config

from .. import MODULE
from ..shared.conditions import TRACER

# The binary holds the module's Python too, so this changes with any shape rule or gradient.
FINGERPRINT = hashlib.sha256(Path(str(MODULE.__file__)).read_bytes()).hexdigest()
CACHE_TAG = f"+cwrap-{FINGERPRINT[:16]}"


def may_hold(condition: Any) -> bool:
    """See shared/conditions.py. Under torch.compile, a symbolic condition looks like a plain bool."""
    if not isinstance(condition, torch.SymBool) and not torch.compiler.is_dynamo_compiling():
        return bool(condition)
    from torch.fx.experimental.symbolic_shapes import guard_or_true  # it loads SymPy, which eager calls can do without

    return bool(guard_or_true(condition))


def assume(condition: Any) -> None:
    """Tells the tracer that the condition holds, and has the compiled program check it."""
    if isinstance(condition, torch.SymBool):
        torch._check(condition)


def tag_caches() -> None:
    """Adds this build to the keys of torch.compile's caches on disk.

    They know an op by its name alone, and would otherwise serve the shapes and gradients of another build.
    The fake kernels call this too, since the setting belongs to one thread, and a program may replace it.
    """
    if CACHE_TAG not in torch.compiler.config.cache_key_tag:
        torch.compiler.config.cache_key_tag += CACHE_TAG


TRACER.update(may_hold=may_hold, assume=assume, min=torch.sym_min, max=torch.sym_max)
tag_caches()
