"""The calls that are timed, and the checks that a contender does the whole job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

X = np.arange(1.0, 9.0)
INPUTS = {
    "x": X,
    "y": np.full(8, 2.0),
    "integers": X.astype(np.int64),
    "s": torch.tensor(X),
    "t": torch.full((8,), 2.0, dtype=torch.float64),
}
MISALIGNED = np.zeros(65, np.uint8)[1:].view(np.float64)


@dataclass(frozen=True)
class Case:
    """Arguments are source text, in terms of INPUTS."""

    title: str
    function: str
    arguments: str
    answer: Any
    other_answers: Mapping[str, Any] = field(default_factory=dict)  # checked, but not timed
    bad_input: Mapping[str, str] = field(default_factory=dict)  # by description

    def verify(self, contender: str, function: Any) -> None:
        for arguments, expected in {self.arguments: self.answer, **self.other_answers}.items():
            # Twice from one call site, since that is what a keyword cache needs to come into play.
            for got in eval(f"[call({arguments}) for _ in range(2)]", {**INPUTS, "call": function}):
                if type(got) is not type(expected) or not np.array_equal(got, expected):
                    raise SystemExit(f"{contender}: {self.function}({arguments}) is {got!r}, not {expected!r}")

    def accepted_bad_input(self, function: Any) -> list[str]:
        return [what for what, arguments in self.bad_input.items() if _accepts(function, arguments)]


def _accepts(function: Any, arguments: str) -> bool:
    # Evaluated apart from the call, so that a slip in the text cannot pass for a refusal.
    scope = {**INPUTS, "misaligned": MISALIGNED, "collect": lambda *args, **kwargs: (args, kwargs)}
    args, kwargs = eval(f"collect({arguments})", scope)
    try:
        function(*args, **kwargs)
    except Exception:
        return False
    return True


RELEASED = Case("two integers, GIL released", "subtract_nogil", "9, 4", 5)
IN_TURN = Case("the same, taking the turn", "subtract_in_turn", "9, 4", 5)  # only cwrap has this
CASES = [
    Case("no arguments", "nothing", "", None, bad_input={"an extra argument": "0"}),
    Case(
        "two integers",
        "subtract",
        "9, 4",
        5,
        {"-3, 0": -3, "2**62, -(2**35)": 2**62 + 2**35},
        {
            "a missing argument": "9",
            "a string for an integer": "'9', 4",
            "a float for an integer": "9.5, 4",
            "an int64 out of range": "2**63, 4",
        },
    ),
    RELEASED,
    Case(
        "six scalars",
        "digits",
        "6, 5, 4.0, 3.0, True, 2",
        654312.0,
        bad_input={
            "an int32 out of range": "2**31, 5, 4.0, 3.0, True, 2",
            "a negative uint32": "6, 5, 4.0, 3.0, True, -2",
        },
    ),
    Case(
        "six keywords",
        "digits_by_keyword",
        "a=6, b=5, c=4.0, d=3.0, e=True, f=2",
        654312.0,
        {"6, 5, e=True, c=4.0, f=2, d=3.0": 654312.0},
        {
            "an unknown keyword": "6, 5, 4.0, 3.0, True, z=2",
            "an argument given twice": "6, 5, 4.0, 3.0, True, a=2",
        },
    ),
    Case("six keywords, reversed", "digits_by_keyword", "f=2, e=True, d=3.0, c=4.0, b=5, a=6", 654312.0),
    Case(
        "two NumPy arrays",
        "dot",
        "x, y",
        72.0,
        bad_input={
            "None for an array": "None, y",
            "an array of the wrong dtype": "integers, y",
            "an array of the wrong rank": "x[:, None], y",
            "arrays of unequal lengths": "x[1:], y",
            "a strided array": "x[::2], y[:4]",
            "a byte-swapped array": "x.astype(x.dtype.newbyteorder()), y",
            "a misaligned array": "misaligned, y",
        },
    ),
    Case(
        "two PyTorch tensors",
        "dot_of_tensors",
        "s, t",
        72.0,
        bad_input={
            "a tensor of the wrong dtype": "s.long(), t",
            "a tensor of the wrong rank": "s[:, None], t",
            "tensors of unequal lengths": "s[1:], t",
            "a strided tensor": "s[::2], t[:4]",
            "a lazily negated tensor": "s._neg_view(), t",  # its memory holds the opposite of its values
        },
    ),
    Case("allocated output", "scale", "x, 3.0", 3 * X, bad_input={"an array of the wrong dtype": "integers, 3.0"}),
    Case(
        "dispatch on four dtypes",
        "total",
        "integers",
        36.0,
        {f"x.astype('{dtype}')": 36.0 for dtype in ("float32", "float64", "int32")},
        {"an unsupported dtype": "x.astype('uint8')"},
    ),
]
