"""Runs the examples of the README and the manual.

A fenced block whose first line is a comment with a file name is written to that file. Then, in
order, each `console` block is run by the shell and each `pycon` block by doctest.
"""

import doctest
import os
import re
import sys
from pathlib import Path

import pytest

from support import ROOT, run, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) ([\w/.]+\.\w+)\n")
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
WITH_EXAMPLES = [page for page in PAGES if re.search("```(console|pycon)", page.read_text())]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    blocks = BLOCK.findall(page.read_text())
    files = {match[1]: text for _, text in blocks if (match := FILE_NAME.match(text))}
    write(tmp_path, {"session.txt": "\n".join(text for language, text in blocks if language == "pycon"), **files})
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, text in blocks:
        for line, expected in (
            re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE) if language == "console" else ()
        ):
            result = run("bash", "-c", f"{line} 2>&1", cwd=tmp_path, env=path, check="error" not in expected)
            assert doctest.OutputChecker().check_output(expected, result.stdout, FLAGS), f"{line}\n{result.stdout}"
    run(
        sys.executable,
        "-m",
        "doctest",
        "-o",
        "ELLIPSIS",
        "-o",
        "NORMALIZE_WHITESPACE",
        "session.txt",
        cwd=tmp_path,
        env={"CHECKOUT": str(ROOT)},
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_no_declaration_goes_untested(page):
    text = page.read_text()
    targets = re.findall(r"\]\(([^):#]+)[)#]", re.sub(r"(?s)```.*?```|`.*?`", "", text))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert all(FILE_NAME.match(code) for language, code in BLOCK.findall(text) if language == "yaml")


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_demo_does_what_the_readme_shows(tmp_path):
    hello = ROOT / "examples/hello"
    assert (hello / "hello.yaml").read_text() in (ROOT / "README.md").read_text()
    run(sys.executable, "-m", "cwrap", "build", hello / "hello.yaml", "-o", tmp_path)
    printed = run(sys.executable, hello / "demo.py", env={"PYTHONPATH": str(tmp_path)}).stdout
    assert printed == "[1. 3. 5. 7.]\naxpy(): y has shape (3,), expected (n=4,)\n"
