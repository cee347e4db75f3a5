"""The key `headers`. The pass Headers reads them early, since the analysis asks what C's names are.

The pass Includes writes their `#include`s late, since a plugin may add a folder or a source that changes how.
`cwrap.headers` finds out what each header needs.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from cwrap.analysis.devices import WITH_CUDA, device_of, is_cuda_optional
from cwrap.analysis.keys import CUDA
from cwrap.dialect import c_math
from cwrap.headers.contents import ModuleHeaders, ModuleInputs, may_be_c
from cwrap.headers.math_calls import MathInHeader
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.module.linking import cuda_sources, include_dirs, source_names
from cwrap.lowering.module_builder import Include, ModuleBuilder
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.devices import Device
from cwrap.model.errors import Error
from cwrap.model.graphs import reachable
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Declaration
from cwrap.tree.nodes import BlockKind
from cwrap.tree.stages import Stage

HEADERS = Key("headers", on="module", type=list[str], doc='Headers to include. A C header needs no `extern "C"` guard.')


def _read_headers(declarations: Sequence[Declaration], ctx: Compilation) -> Sequence[Declaration]:
    module = ctx.module
    code = module.get("code")  # by name, since the key is a plugin's, and another plugin may have taken it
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
    ctx.headers = ModuleHeaders(inputs)
    ctx.headers.add_names_to(ctx.c_names)
    return declarations


def _keep_c_math(wrapper: WrapperBuilder) -> None:
    """A C header's macro expands in the wrapper that calls it, so math.h needs C's prototypes there too."""
    headers = wrapper.ctx.headers
    callees = wrapper.signature.callees
    if headers and (calls := dict.fromkeys(call for callee in callees for call in headers.math_in_macro(callee))):
        defines, undefines = "\n".join(c_math.defines(calls)), "\n".join(c_math.undefines(calls))
        wrapper.enclose(BlockKind.BRACKET, Stage.CALL, Stage.CALL, defines, undefines, runs_no_python=True)


def _from_plugins(out: ModuleBuilder, headers: ModuleHeaders) -> list[str]:
    """The headers from `out.include` that may be C. One that cwrap cannot read, as one that a plugin writes, is C++."""
    return [
        include.spelling
        for name, include in out.includes.items()
        if may_be_c(name) and name not in out.files and headers.can_find(name)
    ]


def _refuse_math_in_macros(name: str, math: MathInHeader, out: ModuleBuilder) -> None:
    """For a header from a plugin. The wrappers are finished, so `_keep_c_math` can no longer serve its macros."""
    calls = {call.name for call in math.calls}
    callees = [(signature, callee) for signature in out.signatures for callee in signature.callees]
    for signature, macro in callees:
        if macro in math.macros and (reached := calls.intersection(reachable(macro, math.macros))):
            message = f"the macro {macro} of '{name}' calls {min(reached)}, which would get C++'s meaning and not C's"
            hint = f"a plugin includes that header too late to prevent this: add `headers: [{name}]`"
            out.ctx.report.error(message, signature.option.where("cname"), hint)


def _write_includes(out: ModuleBuilder) -> None:
    headers, module = out.ctx.headers, out.module
    if headers is None:  # a plugin has replaced the pass Headers
        return
    headers.search_in(out.build.include_dirs)
    out.has_static_data |= headers.code_may_have_variable
    includes = {}
    declared_names = [header.strip('<>"') for header in module.get(HEADERS, ())]
    for declared in (*module.get(HEADERS, ()), *_from_plugins(out, headers)):
        name, at = declared.strip('<>"'), place_of(declared, module.at)
        if name in includes:
            continue
        if not name or re.search(r'["<>\n]', name):
            raise Error(f"'{declared}' is not the name of a header", at, "write `headers: [math.h, zlib.h]`")
        header = headers.describe(name, out.build.sources)
        if name not in declared_names:
            _refuse_math_in_macros(name, header.math, out)
        out.inputs += header.paths
        out.has_unread_headers |= header.is_unread
        out.has_inline_code |= header.may_define_functions
        out.has_static_data |= header.may_have_variable
        spelling = f"<{name}>" if declared[0] == "<" or "." not in name else f'"{name}"'
        include = Include(spelling, at, uses_restrict=header.uses_restrict, is_local=header.is_local)
        if header.cuda.nvcc:
            out.device_includes[name] = include
            continue
        includes[name] = include._replace(
            c_linkage=header.needs_c_linkage,
            condition=f"defined({WITH_CUDA})" if header.cuda.toolkit and is_cuda_optional(module) else "",
            c_math=header.math.calls,
            before_c_math=header.math.standard_headers,
        )
    # The declaration's headers come first, and the others keep their order.
    out.includes = {name: includes[name] for name in declared_names if name in includes} | out.includes | includes


READ_HEADERS = Pass("Headers", keys=(HEADERS,), rewrite=_read_headers, lower=_keep_c_math)
INCLUDES = Pass("Includes", finish=_write_includes, is_essential=True)
