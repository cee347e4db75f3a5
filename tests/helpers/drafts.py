"""Runs `cwrap import` in this process, and pastes the answers that it suggests."""

import contextlib
import io
import re
from pathlib import Path

import yaml

from cwrap.cli import main
from support import write


def import_header(header, rules="", status=0):
    """Drafts lib.yaml in the working directory, and gives what was said."""
    write(Path.cwd(), {"lib.h": header, "rules.yaml": rules})
    with contextlib.redirect_stderr(io.StringIO()) as said:
        returned = main(["import", "lib.h", "--rules", "rules.yaml", "-o", "lib.yaml"])
    assert returned == status, said.getvalue()
    return said.getvalue()


def ready():
    draft = yaml.load(Path("lib.yaml").read_text(), yaml.BaseLoader)
    return {function["name"]: function for function in draft.get("functions") or ()}


def suggestions(said):
    """Those without a blank, each with its section."""
    blocks = re.findall(r"(?s)Under\s`(\w+)`:\n(.*?)\n\n", said)
    return [(section, line) for section, lines in blocks for line in lines.splitlines() if "?" not in line]


def as_rules(pasted):
    sections = dict.fromkeys(section for section, _ in pasted)
    return "".join(f"{name}:\n" + "".join(f"{line}\n" for own, line in pasted if own == name) for name in sections)


def paste_all(header):
    """Imports until nothing more can be pasted. No suggestion may come twice. Gives what the last import said."""
    pasted = []
    while new := suggestions(said := import_header(header, as_rules(pasted))):
        assert not set(new) & set(pasted)
        pasted += new
    return said
