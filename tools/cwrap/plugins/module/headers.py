"""`headers`: includes each one in the way that its contents need. `cwrap.headers` finds out what those are."""

from __future__ import annotations

import re
from collections.abc import Sequence

from cwrap.analysis.devices import WITH_CUDA, device_of, is_optional
from cwrap.analysis.keys import CUDA
from cwrap.analysis.kind import Device
from cwrap.dialect import c_math
from cwrap.headers.contents import ModuleHeaders, ModuleInputs
from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration, Module, Option
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import Include, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.module.build_settings import cuda_sources, include_dirs, source_names

HEADERS = Key("headers", on="module", type=list[str], doc='Headers to include. A C header needs no `extern "C"` guard.')


class Headers(Plugin):
    keys = (HEADERS,)
    _headers: ModuleHeaders

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
        module = ctx.module
        code = module.get("code")  # by name, since a plugin may have replaced ModuleCode
        devices = (device_of(option) for declaration in declarations for option in declaration.options)
        inputs = ModuleInputs(
            header_names=[header.strip('<>"') for header in module.get(HEADERS, ())],
            folders=include_dirs(module),
            defines=module.get("defines", ()),
            code=[text for text in code if isinstance(text, str)] if isinstance(code, tuple) else [],
            passages=module.passages,
            uses_cuda=bool(module.get(CUDA) or cuda_sources(module) or Device.CUDA in devices),
            cuda_sources=cuda_sources(module),
            has_c_sources=any(name.endswith(".c") for name in source_names(module)),
        )
        self._headers = ModuleHeaders(inputs)
        self._headers.add_names_to(ctx.c_names)
        return declarations

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        """A C header's macro expands in the wrapper that calls it, so math.h needs C's prototypes there too."""
        if calls := self._headers.math_in_macro(option.cname):
            wrapper.body.add(Stage.CALL, "\n".join(c_math.defines(calls)), option.at, runs_no_python=True)
            wrapper.body.add(Stage.ADOPT, "\n".join(c_math.undefines(calls)), option.at, runs_no_python=True)

    def process_module(self, module: Module, out: Output) -> None:
        self._headers.search_in(out.build.include_dirs)
        out.has_static_data |= self._headers.code_may_have_variable
        for written in module.get(HEADERS, ()):
            name, at = written.strip('<>"'), place_of(written, module.at)
            if not name or re.search(r'["<>\n]', name):
                raise Error(f"'{written}' is not the name of a header", at, "write `headers: [math.h, zlib.h]`")
            header = self._headers.describe(name, out.build.sources)
            out.inputs += header.paths
            out.has_unread_headers |= header.is_unread
            out.has_inline_code |= header.may_define_functions
            out.has_static_data |= header.may_have_variable
            spelling = f"<{name}>" if written[0] == "<" or "." not in name else f'"{name}"'
            include = Include(spelling, at, uses_restrict=header.uses_restrict, is_local=header.is_local)
            if header.cuda.nvcc:
                out.device_includes[name] = include
                continue
            out.includes[name] = include._replace(
                c_linkage=header.needs_c_linkage,
                condition=f"defined({WITH_CUDA})" if header.cuda.toolkit and is_optional(module) else "",
                c_math=header.math.calls,
                before_c_math=header.math.standard_headers,
            )
