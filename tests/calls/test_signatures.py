"""Keywords, defaults and the other keys of an argument."""

import ast
import inspect
import itertools
import math
import pickle

import pytest

import cwrap
from support import MODULES, assert_no_leak, failing, module_fixture

pytestmark = pytest.mark.each_python

m = module_fixture("calls/functions.yaml")


def test_defaulted_arguments_follow_the_required_ones(m):
    assert str(inspect.signature(m.keywords)) == "(b, a=1, *, c, d=4)"
    assert m.keywords(2, c=3) == 1234
    assert m.keywords(2, 9, c=3, d=8) == 9238


def test_keywords_in_any_order(m):
    for order in itertools.permutations("abcd"):
        call = compile(f"f({', '.join(f'{name}={1 + ord(name) - ord(min(order))}' for name in order)})", "", "eval")
        assert [eval(call, {"f": m.keywords}) for _ in range(3)] == [1234] * 3


def test_one_keyword_tuple_with_other_positionals(m):
    assert [m.keywords(2, c=3), m.keywords(2, 5, c=3), m.keywords(2, c=3)] == [1234, 5234, 1234]


def test_a_keyword_that_is_not_interned(m):
    assert m.octal(**{"".join(["mo", "de"]): 3}) == 3


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((), {"c": 1}, "missing required argument 'b'"),
        ((1, 2), {}, "missing required argument 'c'"),
        ((1, 2, 3), {}, "takes at most 2 positional arguments, got 3"),
        ((1,), {"b": 1, "c": 1}, "got multiple values for argument 'b'"),
        ((1,), {"c": 1, "e": 1}, "got an unexpected keyword argument 'e'"),
    ],
)
def test_calls_that_do_not_fit(m, arguments, keywords, message):
    with pytest.raises(TypeError, match=rf"keywords\(\): {message}"):
        m.keywords(*arguments, **keywords)


def test_fourteen_defaults_make_one_wrapper(m, tmp_path):
    assert m.fourteen(2, m=3) == 21111111111131
    assert (
        cwrap.generate(MODULES / "calls/functions.yaml", tmp_path)[0].read_text().count("PyObject* wrap_fourteen") == 1
    )


def test_defaults_are_read_as_typed(m):
    found = (m.octal(), m.tiny(), m.unbounded(), m.text_default(), m.null_default(), m.char_default())
    assert found == (8, 1e-8, -math.inf, "no", None, "N")
    for function, value in zip(
        (m.octal, m.tiny, m.unbounded, m.text_default, m.null_default, m.char_default), found, strict=True
    ):
        assert [parameter.default for parameter in inspect.signature(function).parameters.values()] == [value]
        assert function(value) == value


def test_a_computed_default_sees_later_arguments_and_is_range_checked(m):
    assert (m.computed_default(2), m.computed_default(2, 7)) == (32, 72)
    with pytest.raises(OverflowError, match="b must fit int8"):
        m.computed_default(127)


def test_constants_and_repeats(m):
    assert m.repeats(3) == 712733
    assert m.repeats(3, a=4) == 412433


def test_values_are_hidden_ordered_and_checked(m):
    assert str(inspect.signature(m.hidden)) == "(a)"
    assert m.hidden(7) == 637
    with pytest.raises(OverflowError, match="total must fit int8 .*got 200"):
        m.hidden(200)


def test_pass_and_assign_name(m):
    assert (m.by_address(1.5), m.python_only(1, extra=2), m.renamed(a=4)) == (1.5, 3, 8)


def test_if_true(m):
    assert (m.switch(), m.switch(True), m.switch(upper=False)) == ("L", "U", "L")
    assert str(inspect.signature(m.switch)) == "(upper=False)"


def test_results_then_outputs(m):
    assert m.divide(17, 5) == (103, 2)
    assert m.frexp(48.0) == math.frexp(48.0)


def test_returning_arguments(m):
    text, number = "some text", 10**6
    assert m.give_back(text, number)[0] is number
    assert m.give_back(text) == (3, text)
    assert_no_leak(lambda: m.give_back(text, n=number), text, number)


def test_awkward_names(m):
    assert m.delete(from_=1, class_=2, template=3) == 123
    assert (m.on(no=1, null=2), m.lambda_(4), m.call(1), m.angle(370)) == (12, 4, 2, 10)


def test_defined_if_and_init(m):
    assert (m.present(1), hasattr(m, "absent"), m.answer) == (1, False, 42)


def test_only_register(m):
    assert m.handwritten(1, "a") == (1, (1, "a"))
    assert m.no_arguments() == 42


def test_declared_types(m):
    assert (m.twice(1.5), m.twice(), m.std_string("hi")) == (3, 8, "hi!")
    with pytest.raises(TypeError, match=r"twice\(\): length must be float, got int"):
        m.twice(1)


def test_an_allocated_output_and_its_object(m):
    given = [1]
    assert m.listed(5) == [5]
    assert m.listed(5, out=given) is given
    assert given == [1, -5]
    with pytest.raises(TypeError, match=r"box must be list\[int\], got dict"):
        m.listed(5, out={})
    assert_no_leak(failing(m.listed, TypeError, "five", out=given), given)


def test_free_drops_a_custom_result_on_every_way_out(m):
    given = [1]
    assert m.again(given, False) is given
    assert_no_leak(lambda: m.again(given, False), given)
    assert_no_leak(failing(m.again, ValueError, given, True), given)


def test_functions_pickle_by_name(m):
    assert pickle.loads(pickle.dumps(m.keywords)) is m.keywords


def test_docs_stay_text(m, tmp_path):
    assert m.__doc__ == 'Quotes " \'\'\' """, %s, */, a backslash \\, ??/ and accents: é'
    assert m.keywords.__doc__ == 'Text: """ %s */ \\ é'
    stub = ast.parse(cwrap.generate(MODULES / "calls/functions.yaml", tmp_path)[1].read_text())
    functions = {node.name: node for node in stub.body if isinstance(node, ast.FunctionDef)}
    assert (ast.get_docstring(stub), ast.get_docstring(functions["keywords"])) == (m.__doc__, m.keywords.__doc__)
