"""`cwrap schema`."""

from __future__ import annotations

from argparse import Namespace

from cwrap.generation import declared_keys
from cwrap.reference import json_schema


def run(options: Namespace) -> int:
    print(json_schema(declared_keys(options.file)), end="")
    return 0
