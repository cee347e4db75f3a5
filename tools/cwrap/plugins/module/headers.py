"""`headers`: includes each one, adding `extern "C"` where a C header lacks it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from cwrap.analysis.devices import WITH_CUDA, device_of, is_optional
from cwrap.analysis.keys import CUDA
from cwrap.analysis.kind import Device
from cwrap.dialect import c_math, header_text
from cwrap.dialect.preprocessed import is_standard
from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration, Module, Option
from cwrap.model.text import LITERAL_OR_COMMENT, bare_code, names_in
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import Include, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.cuda.device_code import HeaderNeeds, is_toolkit_header
from cwrap.plugins.module.build_settings import cuda_sources, include_dirs, source_names
from cwrap.plugins.module.includes import HeaderFiles, find_header

HEADERS = Key("headers", on="module", type=list[str], doc='Headers to include. A C header needs no `extern "C"` guard.')
_LINKAGE = re.compile(r'(extern\s*"C|\b__BEGIN_DECLS\b)|' + LITERAL_OR_COMMENT)


def _has_linkage(text: str) -> bool:
    return any(match[1] for match in _LINKAGE.finditer(text))


class Headers(Plugin):
    keys = (HEADERS,)
    _files: HeaderFiles
    _scanned: list[Path]
    _codes: dict[Path, str]
    _own_code: list[str]
    _cuda: dict[str, HeaderNeeds]  # by name; empty in a module without CUDA
    _macros: dict[str, set[str]]  # those of C headers that call math.h, each with the names in its body
    _math_in_macros: set[str]

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
        module, c_names = ctx.module, ctx.c_names
        files = self._files = HeaderFiles(include_dirs(module))
        self._codes = {}
        paths = self._scanned = list(filter(None, (files.find(name.strip('<>"')) for name in module.get(HEADERS, ()))))
        code = module.get("code")  # by name, since a plugin may have replaced ModuleCode
        own_code = self._own_code = [text for text in code if isinstance(text, str)] if isinstance(code, tuple) else []
        c_names.sources += [*files.with_includes(paths).values(), *own_code, *module.passages]
        c_names.defines += module.get("defines", ())
        c_names.further_headers = lambda: files.library_parts(paths)
        options = (option for declaration in declarations for option in declaration.options)
        self._cuda = {}
        if module.get(CUDA) or cuda_sources(module) or any(device_of(each) is Device.CUDA for each in options):
            self._read_device_code([*own_code, *module.passages], ctx)
        self._macros, self._math_in_macros = {}, set()
        for header in module.get(HEADERS, ()):
            c_code = self._c_code(header.strip('<>"'))
            if names := self._math_calls(c_code, ctx):
                self._macros |= header_text.macros_in(c_code)
                self._math_in_macros |= names
        return declarations

    def _c_code(self, name: str) -> str:
        """The code of a header that may be C, with that of the headers that it includes of its own library."""
        path = self._files.find(name) if name.endswith(".h") else None
        if path is None or (is_standard(name) and not find_header(name, self._files.folders)):
            return ""
        if path not in self._codes:
            texts = dict.fromkeys([*self._files.with_includes([path]).values(), *self._files.library_parts([path])])
            self._codes[path] = "\n".join(map(bare_code, texts))
        return self._codes[path]

    def _math_calls(self, code: str, ctx: Context) -> set[str]:
        """Less those that somebody has made macros of, as tgmath.h does."""
        names = header_text.math_calls(code)
        if not names:
            return names
        everything = "\n".join([code, ctx.c_names.code, *ctx.module.get(HEADERS, ())])
        macros = {*header_text.macros_in(everything), *names_in(" ".join(ctx.c_names.defines))}
        return set() if "tgmath.h" in everything else names - macros

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        """A C header's macro expands in the wrapper that calls it, so the call needs C's prototypes too."""
        if option.cname not in self._macros or option.cname in c_math.NAMES:
            return
        if names := sorted(header_text.reached_from(option.cname, self._macros) & self._math_in_macros):
            wrapper.body.add(Stage.CALL, "\n".join(c_math.defines(names)), option.at, runs_no_python=True)
            wrapper.body.add(Stage.ADOPT, "\n".join(c_math.undefines(names)), option.at, runs_no_python=True)

    def _read_device_code(self, own_code: list[str], ctx: Context) -> None:
        files, names = self._files, [name.strip('<>"') for name in ctx.module.get(HEADERS, ())]
        self._cuda = {name: HeaderNeeds(name, files) for name in names}
        for_host = filter(None, (files.find(name) for name in names if not self._cuda[name].nvcc))
        seen = names_in("\n".join([*files.with_includes(for_host).values(), *own_code]))
        sources = cuda_sources(ctx.module)
        ctx.c_names.sources += files.with_includes(sources).values()
        libraries = {name.partition("/")[0] for name in names if self._cuda[name].nvcc}  # such as cub, never read here
        ctx.c_names.only_for_nvcc = (names_in("\n".join(ctx.c_names.sources)) | libraries) - seen
        if any(text.endswith(".c") for text in source_names(ctx.module)):
            # A header that C includes too has C's linkage in the wrappers, but without a guard, not in a .cu file.
            for source in sources:
                if not any(map(_has_linkage, files.with_includes([source]).values())):
                    ctx.c_names.only_for_nvcc |= names_in(files.text(source))

    def process_module(self, module: Module, out: Output) -> None:
        self._files.folders = out.build.include_dirs  # a build system's plugin may have added some
        out.has_static_data |= header_text.may_have_variable(map(bare_code, self._own_code))
        for header in module.get(HEADERS, ()):
            name, at = header.strip('<>"'), place_of(header, module.at)
            if not name or re.search(r'["<>\n]', name):
                raise Error(f"'{header}' is not the name of a header", at, "write `headers: [math.h, zlib.h]`")
            spelling = f"<{name}>" if header[0] == "<" or "." not in name else f'"{name}"'
            is_local = find_header(name, out.build.include_dirs) is not None
            include = Include(spelling, at, *self._needs(name, out), is_local)
            include = self._with_c_math(include, name, out)
            cuda = self._cuda.get(name)
            if cuda and cuda.nvcc:
                out.device_includes[name] = include._replace(c_linkage=False, c_math=())
            elif cuda and cuda.toolkit and is_optional(module):
                out.includes[name] = include._replace(condition=f"defined({WITH_CUDA})")
            else:
                out.includes[name] = include

    def _with_c_math(self, include: Include, name: str, out: Output) -> Include:
        code = self._c_code(name)
        names, path = self._math_calls(code, out.ctx), self._files.find(name)
        if not names or path is None or self._is_defined_in_cplusplus(path, out.build.sources):
            return include
        return include._replace(c_math=tuple(sorted(names)), uses_complex="complex.h" in code)

    def _needs(self, name: str, out: Output) -> tuple[bool, bool]:
        """Whether the header needs C linkage, and whether it uses C's `restrict`."""
        may_be_c = name.endswith(".h") and not name.startswith(("pybind11/", "cwrap/"))
        path = self._files.find(name)
        out.has_unread_headers |= "." in name and path not in self._scanned
        if path is None:
            out.has_inline_code |= "." in name
            return may_be_c and not (self._cuda and is_toolkit_header(name)), False
        files = self._files.with_includes([path])
        out.inputs += files
        texts = list(files.values())
        code = [bare_code(text) for text in texts]
        out.has_inline_code |= any(re.search(r"\)\s*(?:const|noexcept)?\s*\{", bare) for bare in code)
        out.has_static_data |= header_text.may_have_variable(code)
        # An included header with its own guard may have C++ inside that guard.
        is_cplusplus = any(header_text.has_cplusplus(bare) and "__cplusplus" not in bare for bare in code[1:])
        plain = (
            _has_linkage(texts[0])
            or header_text.has_cplusplus(code[0])
            or is_cplusplus
            or self._is_defined_in_cplusplus(path, out.build.sources)
        )
        return may_be_c and not plain, any(re.search(r"[*\[]\s*restrict\b", bare) for bare in code)

    def _is_defined_in_cplusplus(self, header: Path, sources: list[Path]) -> bool:
        """Whether the only sources that belong to the header are C++ ones that ask for no C linkage."""
        users = [
            source
            for source in sources
            if source.is_file() and (source.stem == header.stem or header in self._files.with_includes([source]))
        ]
        return bool(users) and all(each.suffix != ".c" and not _has_linkage(self._files.text(each)) for each in users)
