"""The examples of docs/cuda.md that only a GPU can run, as one module."""

import re

from cwrap.toolchain.cache import cache_folder
from cwrap.toolchain.files import write_files
from support import ROOT

_NAMED_BLOCK = re.compile(r"^```\w+\n((?:#|//) (\w+\.\w+)\n.*?)^```$", re.MULTILINE | re.DOTALL)


def declaration():
    """Writes the page's files into the cache, where all tests share their builds, and returns the module's."""
    files = {name: text for text, name in _NAMED_BLOCK.findall((ROOT / "docs/cuda.md").read_text())}
    files["cuda_page.yaml"] = "extends: [shifting.yaml, normalizing.yaml, tiling.yaml]"
    folder = cache_folder() / "cuda-page"
    write_files({folder / name: text.encode() for name, text in files.items()})
    return folder / "cuda_page.yaml"
