"""Finds the .cu source or the header that has a kernel. A template or a static kernel can be named only there."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from pathlib import Path

from cwrap.headers.files import HeaderFiles, SourceFile, joined_code
from cwrap.model.errors import Error, suggest
from cwrap.model.location import Location
from cwrap.model.text import names_in

_KERNEL = re.compile(r"__global__[^;{]*?\b(?!__launch_bounds__|__cluster_dims__)(\w+)\s*\(")
_DEFINITION_AFTER_NAME = r"\s*(?:<[^<>;{]*>\s*)?\((?:[^(){;]|\([^()]*\))*\)\s*(?:noexcept\s*)?\{"


def _pieces_needed(name: str, code: str) -> float:
    """How many of the words in `code` a macro must paste together with `##` to make `name`."""
    pieces = [word for word in {*re.findall(r"\w+", code), "_"} if word in name]
    fewest = [0.0] + [math.inf] * len(name)  # for each prefix of the name, by its length
    for end in range(1, len(name) + 1):
        counts = (fewest[end - len(piece)] + 1 for piece in pieces if name.endswith(piece, 0, end))
        fewest[end] = min(counts, default=math.inf)
    return fewest[-1]


class KernelFiles:
    """The files that nvcc can see. The code of each also holds that of the headers which it includes."""

    def __init__(self, files: HeaderFiles, sources: Iterable[Path], header_names: Iterable[str]) -> None:
        self._files = files
        self.paths: list[Path] = []  # every file that was read
        cuda_sources = [source for source in sources if source.suffix == ".cu" and source.is_file()]
        self.sources = {source: self._code(files.read(source)) for source in cuda_sources}
        self.headers = {name: self._code(files.find(name)) for name in header_names}  # empty if it was not found

    def _code(self, file: SourceFile | None) -> str:
        reached = self._files.with_includes([file]) if file else []
        self.paths += [part.path for part in reached]
        return joined_code(reached)

    def source_of(self, name: str, namespaces: set[str], at: Location) -> Path | None:
        """The source that has this kernel or host function. None if the headers alone have it."""
        sources = {source: code for source, code in self.sources.items() if namespaces <= names_in(code)}
        definition = re.compile(rf"\b{re.escape(name)}{_DEFINITION_AFTER_NAME}")
        defining = [source for source in sources if definition.search(self._files.read(source).code)]
        if len(defining) > 1:
            message = f"both {defining[0].name} and {defining[1].name} define '{name}'"
            raise Error(message, at, "rename one, or put it in a namespace")
        if defining:
            return defining[0]
        # The next best is a definition in an included file, and after that any mention of the name.
        for is_match in (definition.search, lambda code: name in names_in(code)):
            if found := [source for source, code in sources.items() if is_match(code)]:
                return found[0]
            if any(map(is_match, self.headers.values())):
                return None
        # No file spells the name, but a macro may paste it together, or a header that was not found may have it.
        if pasting := [source for source, code in sources.items() if "##" in code]:
            return min(pasting, key=lambda source: _pieces_needed(name, sources[source]))
        if any("##" in code or not code for code in self.headers.values()):
            return None
        kernels = _KERNEL.findall("\n".join([*self.sources.values(), *self.headers.values()]))
        hint = suggest(name, kernels) or "list its file under `sources` or `headers`: nvcc never sees `code`"
        raise Error(f"no .cu source or header has the kernel '{name}'", at, hint)
