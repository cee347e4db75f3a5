"""`cwrap schema`: prints the JSON Schema with which an editor checks and completes declaration files."""

from __future__ import annotations

from argparse import Namespace

from cwrap.reference import json_schema
from cwrap.workflow.generation import declared_keys


def run(options: Namespace) -> int:
    print(json_schema(declared_keys(options.file, options.plugins)), end="")
    return 0
