"""Branches: checks `values`, decides among `cases`, and repeats a statement for each branch.

Only the call is repeated, so one wrapper serves all the instances of a template:

    if (arg_d != 64 && arg_d != 128) call.fail_value("d", "64 or 128", arg_d);
    if (arg_d == 64) {
      attend<64>(arg_n, arg_x);
    } else {
      attend<128>(arg_n, arg_x);
    }

Both decisions come after `before_call`, so that a hook may round a value up or choose it.
"""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.analysis.keys import CASES, VALUES
from cwrap.analysis.signature import Branch, Constant, ValueList
from cwrap.lowering.expressions import check_bare_names, guarded
from cwrap.lowering.passes import Pass
from cwrap.lowering.user_code import variables_in
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.location import Location, place_of
from cwrap.model.placeholders import filled, first_placeholder
from cwrap.model.text import LINE_WIDTH, bare_code, indent, long_string_literal, one_of, string_literal
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage

CHOSEN_CASE = "chosen_case"
_BOTH_BOOLS = {"true", "false"}


def _equals(listed: ValueList, constant: Constant) -> str:
    if constant.cpp in _BOTH_BOOLS:
        return listed.variable if constant.cpp == "true" else f"!{listed.variable}"
    return f"{listed.variable} == {constant.cpp}"


def _check_value(wrapper: WrapperBuilder, listed: ValueList) -> None:
    if {constant.cpp for constant in listed.constants} == _BOTH_BOOLS:
        return
    binding = wrapper.signature.bindings[listed.name]
    allowed = string_literal(one_of(constant.shown for constant in listed.constants))
    given = f"cwrap::member_text({binding.enum.descriptor}, {listed.variable})" if binding.enum else listed.variable
    differs = [f"{listed.variable} != {constant.cpp}" for constant in listed.constants]
    condition = (" && " if len(" && ".join(differs)) < LINE_WIDTH - 8 else " &&\n    ").join(differs)
    failure = f"call.fail_value({string_literal(binding.name)}, {allowed}, {given});"
    separator = " " if len(condition + failure) < LINE_WIDTH - 8 else "\n  "
    code = f"if ({condition}){separator}{failure}"
    statement = wrapper.statement(Stage.RECHECK, code, listed.at, needs=(listed.variable,), runs_no_python=True)
    wrapper.body.add(statement._replace(blames_declaration=True, line_places=(listed.at,) * (code.count("\n") + 1)))


def _choose_case(wrapper: WrapperBuilder) -> None:
    """Each `when` is evaluated at most once, in order, while nothing has been written yet."""
    conditions = wrapper.signature.conditions
    tests = []
    for position, when in enumerate(conditions):
        at = place_of(when, wrapper.option.at)
        _refuse_placeholder(when, at)
        check_bare_names(when, wrapper, at)
        code = f"if ({guarded(when.strip(), wrapper, '`when`')}) {CHOSEN_CASE} = {position};"
        tests.append(wrapper.statement(Stage.RECHECK, f"else {code}" if position else code, at, user_code=when))
    start = f"[[maybe_unused]] int {CHOSEN_CASE} = {len(conditions)};"
    needs = [name for test in tests for name in test.needs]  # so that no declaration is scheduled between the tests
    wrapper.add(Stage.RECHECK, start, declares=(CHOSEN_CASE,), needs=needs, runs_no_python=True)
    for test in tests:
        wrapper.body.add(test)
    if wrapper.signature.branches[-1].case < len(conditions):  # every case has a `when`
        listed = long_string_literal("; ".join(" ".join(when.split()) for when in conditions), 4)
        code = (
            f'else call.fail("ValueError", "no kernel suits this call, since none of these holds: %s",\n    {listed});'
        )
        wrapper.add(Stage.RECHECK, code, wrapper.option.where(CASES), runs_no_python=True)


def _refuse_stray_constants(wrapper: WrapperBuilder) -> None:
    """GCC takes `$d` for a name, and would only say that it is not declared."""
    texts = [(statement.user_code, statement.at) for statement in wrapper.body]
    texts += [(passed.user_code, passed.at) for passed in wrapper.invocations[0].arguments]
    for listed in wrapper.signature.value_lists:
        for text, at in texts:
            code = bare_code(text).replace("$arg", "")
            if filled(code, {listed.name: ""}, listed.at) != code:
                message = f"`${listed.name}` has a meaning only in `cname` and `launch`"
                raise Error(message, at, f"in other C++, the value is {listed.variable}")


def _refuse_placeholder(when: str, at: Location) -> None:
    """This comes first, since any other check would take `$d` for a bare `d`."""
    if placeholder := first_placeholder(bare_code(when)):
        hint = "in `when`, an argument is arg_name, and a name of `dtypes` is a type"
        raise Error(f"`{placeholder}` has a meaning only in `cname` and `launch`", at, hint)


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    for listed in signature.value_lists:
        _check_value(wrapper, listed)
    if signature.conditions:
        _choose_case(wrapper)
    if signature.value_lists:
        _refuse_stray_constants(wrapper)


def _condition(branch: Branch, wrapper: WrapperBuilder) -> str:
    tests = [f"{CHOSEN_CASE} == {branch.case}"] if wrapper.signature.branches[-1].case else []
    return " && ".join([*tests, *(_equals(listed, constant) for listed, constant in branch.constants)])


def _deciding_variables(wrapper: WrapperBuilder) -> list[str]:
    """C learns these from which kernel runs. It also knows one that can have only a single value."""
    signature = wrapper.signature
    variables = [listed.variable for branch in signature.branches for listed, _ in branch.constants]
    in_conditions = variables_in(" ; ".join(signature.conditions))
    for listed in signature.value_lists:
        if len(listed.constants) == 1 or listed.variable in in_conditions:
            variables.append(listed.variable)
    return list(dict.fromkeys(variables))


def chained(wrapper: WrapperBuilder, statements: Sequence[Statement | None]) -> list[Statement]:
    """Makes an `if` and its `else`s of one statement for each branch. None stands for a branch with nothing to do."""
    present = [statement for statement in statements if statement]
    needs = tuple(_deciding_variables(wrapper))
    if len(statements) == 1 or not present:
        return [statement._replace(needs=(*statement.needs, *needs)) for statement in present]

    def punctuation(code: str) -> Statement:
        return wrapper.statement(present[0].stage, code, present[0].at, runs_no_python=True)

    # The first statement needs all that the others do, so that no declaration is scheduled between them.
    needs += tuple(name for statement in present for name in statement.needs)
    lines: list[Statement] = []
    for branch, statement in zip(wrapper.signature.branches, statements, strict=True):
        if statement is None:
            continue
        test = f"if ({_condition(branch, wrapper)}) "
        if not lines:
            lines.append(punctuation(f"{test}{{")._replace(needs=needs, blames_declaration=True))
        else:
            is_last_resort = statement is present[-1] and len(present) == len(statements)
            lines.append(punctuation("} else {" if is_last_resort else f"}} else {test}{{"))
        lines.append(statement._replace(code=indent(statement.code)))
    return [*lines, punctuation("}")]


BRANCHES = Pass("Branches", keys=(VALUES, CASES), lower=_lower)
