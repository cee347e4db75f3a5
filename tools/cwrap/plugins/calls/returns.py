"""`return`: packs each result for Python."""

from __future__ import annotations

import re

from cwrap.analysis.interface import Result
from cwrap.analysis.keys import RETURN
from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.pipeline.declared_kinds import ObjectKind
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.loops.operands import gathered_result

_PYTHON_OBJECT = re.compile(r"Py\w*Object\*")


def _may_be_new_reference(result: Result, wrapper: Wrapper) -> bool:
    """Whether C has given a Python object that only its type's `pack` can dispose of."""
    kind, c_result = result.kind, wrapper.signature.c_result
    if not isinstance(kind, ObjectKind) or result.given or not _PYTHON_OBJECT.fullmatch(kind.type_name):
        return False
    return not result.binding.from_out if result.binding else not (c_result and c_result.free)


def _packed_on_every_way_out(result: Result, packed: str, wrapper: Wrapper) -> str:
    wrapper.ctx.headers["cwrap/python/values/unreturned.h"] = None
    name = wrapper.fresh(f"returned_{result.binding.stem}" if result.binding else "returned")
    code = f"cwrap::ReturnedObject {name}({result.variable}, [&]() -> PyObject* {{ return {packed}; }});"
    stage = Stage.COMMIT if result.binding else Stage.RETAKE  # the kernel may fill an output and then throw
    wrapper.body.add(stage, code, wrapper.signature.place_of(result), needs=(result.variable,))
    return f"{name}.pack()"


class Results(Plugin):
    keys = (RETURN,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        for result in signature.results:
            try:
                packed = gathered_result(result) if result.gathered else result.kind.pack_result(result, signature)
                if _may_be_new_reference(result, wrapper):
                    packed = _packed_on_every_way_out(result, packed, wrapper)
                wrapper.body.returns.append(packed)
            except Error as error:
                wrapper.ctx.report.add(error, signature.place_of(result))
