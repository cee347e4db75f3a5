"""What plugins see of a function, and how they change its numbers and its stub."""

import dataclasses
import inspect
import sys

import jax
import numpy as np
import pytest
import torch

import cwrap
from cwrap import Key, Phase, Plugin
from cwrap.testing import build
from support import KERNELS, faults, generated, run, write


class Collector(Plugin):
    def process_module(self, module, out):
        self.signatures = out.signatures


def signatures_of(path, folder, **keywords):
    collector = Collector()
    cpp = cwrap.generate(path, folder / "out", plugins=[collector], **keywords)[0].read_text()
    unwrapped = cpp.replace("\n//     ", " ")
    assert all(f"// {signature}    " in unwrapped for signature in collector.signatures)
    return collector.signatures


def described(values):
    return [(value.name, value.dtype, value.shape, value.default) for value in values]


def test_a_signature_is_in_pythons_order(tmp_path):
    text = """
        functions:
          - name: take
            doc: Gathers.
            return: double
            arguments: [int n, int k, {arg: float gain, default: 2}, "const double x[...][n]", {arg: const char* from, kwarg_only: true},
                        "const int idx[k]", {arg: "double y[...][k]", output: true}, CONSTANT view_x.batch]
    """
    (take,) = signatures_of(write(tmp_path, {"m.yaml": text}), tmp_path)
    assert (take.name, take.doc) == ("take", "Gathers.")
    assert described(take.parameters) == [
        ("x", "float64", ("...", "n"), None),
        ("idx", "int32", ("k",), None),
        ("gain", "float32", None, "2.0"),
        ("from_", None, None, None),
        ("out", "float64", ("...", "k"), "None"),
    ]
    assert described(take.results) == [("result", "float64", None, None), ("y", "float64", ("...", "k"), None)]
    assert described([take.arguments["n"], take.arguments["from"]]) == [
        ("n", "int32", None, None),
        ("from_", None, None, None),
    ]
    assert (str(take.parameters[2]), str(take.results[1])) == ("gain: float = 2.0", "float64[..., k]")
    for frozen, attribute in ((take, "name"), (take.parameters[0], "name"), (take.results[0], "optional")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(frozen, attribute, "other")


@pytest.mark.parametrize("target", ["cpython", "jax", "torch"])
def test_signatures_say_what_the_built_module_does(tmp_path, target):
    module = cwrap.load(KERNELS, target=target)
    signatures = signatures_of(KERNELS, tmp_path, target=target)
    for signature in signatures:
        if signature.name == "swap_pairs" and not hasattr(module, "swap_pairs"):  # it needs nvcc
            continue
        parameters = inspect.signature(getattr(module, signature.name)).parameters
        assert [parameter.name for parameter in signature.parameters] == list(parameters)
    assert [result.name for result in signatures[0].results] == (["y"] if target == "jax" else [])


class OneBased(Plugin):
    keys = (Key("one_based", on="argument", type=bool, doc=""),)

    def process_option(self, option, wrapper):
        for arg in option.arguments:
            if arg.get("one_based"):
                condition = f"{arg.var} >= 1 && {arg.var} <= view_x.ndim"
                wrapper.check(
                    Phase.VALIDATE,
                    condition,
                    "axis {} is not {1..{}}, 100%",
                    values=[arg.var, "view_x.ndim"],
                    error="IndexError",
                )
                wrapper.assign(arg, f"{arg.name} - 1")


ALONG = """
    code: static void count(int64_t n, float* y) { while (n--) y[n] = n; }
    functions:
      - name: along
        cname: count
        arguments:
          - {arg: "const float x[...]", pass: false}
          - {arg: int axis, one_based: true, pass: false}
          - {arg: int64_t n, value: "view_x.shape[axis]"}
          - {arg: "float y[n]", output: true}
"""


@pytest.mark.parametrize("target", ["cpython", "jax", "torch"])
def test_an_assignment_holds_in_the_kernel_and_while_tracing(target):
    along = build(ALONG, [OneBased()], target=target).along
    x = torch.zeros(2, 3) if target == "torch" else np.zeros((2, 3), "f4")
    assert [along(x, axis).tolist() for axis in (1, 2)] == [[0, 1], [0, 1, 2]]
    traced = {
        "torch": lambda axis: along(x.to("meta"), axis),
        "jax": lambda axis: jax.eval_shape(lambda: along(x, axis)),
    }
    call = traced.get(target, lambda axis: along(x, axis))
    assert [tuple(call(axis).shape) for axis in (1, 2)] == [(2,), (3,)]
    with pytest.raises(IndexError, match=r"along\(\): axis 3 is not \{1..2\}, 100%"):
        call(3)


def acting(action):
    return type("Actor", (Plugin,), {"process_option": lambda self, option, wrapper: action(wrapper)})()


def test_a_change_that_tracing_would_miss_is_an_error(tmp_path):
    plugin = acting(lambda wrapper: wrapper.add(Phase.VALIDATE, "arg_axis -= 1;"))
    with pytest.raises(cwrap.Error, match="(?s)Actor changes arg_axis in C\\+\\+ alone.*wrapper.assign"):
        generated(tmp_path, ALONG.replace("one_based: true, ", ""), plugins=[plugin], target="torch")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda w: w.assign("axes", "1"), "Actor assigns to 'axes', which is no argument"),
        (lambda w: w.assign("x", "1"), "Actor assigns to 'x', which is not a number"),
        (lambda w: w.assign("axis", "rank - 1"), "Actor sets 'axis' from 'rank', which is unknown here"),
        (lambda w: w.assign("axis", "x.ndim"), "hint: write view_x.ndim"),
        (lambda w: w.assign("axis", "x + 1"), "from 'x', which is not an integer"),
        (lambda w: w.assign("axis", "axis +"), "Actor sets 'axis' from a faulty expression"),
        (lambda w: w.check(Phase.VALIDATE, "true", "{} {}", values=["arg_axis"]), "a value for each {}"),
        (lambda w: w.decorate("deprecated('it's old')"), "Actor gives a decorator that is not Python"),
    ],
)
def test_misuse_is_located(tmp_path, action, message):
    said = faults(tmp_path, ALONG.replace("one_based: true, ", ""), plugins=[acting(action)])
    assert said.startswith(str(tmp_path / "m.yaml:"))
    assert message in said


def test_braces_are_text_without_values():
    plugin = acting(lambda wrapper: wrapper.check(Phase.VALIDATE, "arg_x", "not {}"))
    with pytest.raises(ValueError, match=r"abs\(\): not \{\}"):
        build("functions: [{name: abs, return: int, arguments: [int x]}]", [plugin]).abs(0)


class Deprecated(Plugin):
    keys = (Key("deprecated", on="function", type=str, doc=""),)

    def process_option(self, option, wrapper):
        if reason := option.get("deprecated"):
            wrapper.decorate(f"@typing_extensions.deprecated({reason!r})")


def test_a_decorator_lands_on_its_own_overload(tmp_path):
    text = """
        types: {Box*: {handle: Box}}
        functions:
          - {name: first, arguments: [int x]}
          - {name: old, deprecated: use numpy.abs, arguments: [int x]}
          - {name: mixed, options: [{arguments: [int x]}, {arguments: [const char* x], deprecated: no text}]}
          - {name: peek, deprecated: gone, arguments: [Box* self]}
    """
    cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path, plugins=[Deprecated()])
    write(
        tmp_path,
        {"use.py": "import m\nm.first(1)\nm.old(1)\nm.mixed(1)\nm.mixed('a')\ndef f(b: m.Box) -> None: b.peek()"},
    )
    said = run(
        sys.executable, "-m", "mypy", "--enable-error-code=deprecated", "use.py", cwd=tmp_path, check=False
    ).stdout
    assert [line.split(":")[:2] for line in said.splitlines()[:-1]] == [["use.py", number] for number in "356"], said


@pytest.mark.parametrize("axis", [-1, 2])
def test_an_axis_that_the_array_lacks(axis):
    text = ALONG.replace("one_based: true, ", "")
    for along, x in (
        (build(text).along, np.zeros((2, 3), "f4")),
        (build(text, target="torch").along, torch.zeros(2, 3, device="meta")),
    ):
        with pytest.raises(IndexError, match=f"x has no axis {axis}"):
            along(x, axis)
