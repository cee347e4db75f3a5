"""`Type`: a conversion written as C++ templates, by a plugin or under `types:`."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Type:
    """How a C type crosses to and from Python.

    Without `via`, `$arg` in `check` and `unpack` is the PyObject*, and `pack` makes a new reference
    from `$result`. With `via`, `$arg` is that scalar and `pack` gives one, on every target.
    """

    via: str | None = None
    check: str | None = None
    unpack: str | None = None
    pack: str | None = None
    allocate: str | None = None
    python_type: str | None = None
    headers: tuple[str, ...] = ()
