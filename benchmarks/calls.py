"""The time of one call, for each kind of argument and each contender."""

import subprocess
from functools import partial
from pathlib import Path

from benchmarks import recipes, report, timing
from benchmarks.cases import CASES, IN_TURN, INPUTS, RELEASED
from benchmarks.contenders import CONTENDERS

Times = dict[tuple[str, str], float]  # nanoseconds, by case title and contender

CALLS_PER_LOOP = 10


def build(folder: Path) -> None:
    kernels = recipes.compile_kernels(recipes.SOURCES / "kernels.c", folder)
    for name, contender in CONTENDERS.items():
        report.progress(f"Building {name}")
        for command in contender.recipe(contender.source, kernels, folder):
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def verify(folder: Path) -> list[str]:
    """Stops at a wrong answer. A skipped check only earns a note, since it saves time that others spend."""
    notes = []
    for name, contender in CONTENDERS.items():
        functions = contender.functions(folder)
        accepted = []
        for case in (*CASES, IN_TURN):
            if function := functions.get(case.function):
                case.verify(name, function)
                accepted += case.accepted_bad_input(function)
        if accepted:
            notes.append(f"- {name} accepts {', '.join(dict.fromkeys(accepted))}.")
    return notes


def time_calls(folder: Path) -> Times:
    subjects = {}
    for name, contender in CONTENDERS.items():
        functions = contender.functions(folder)
        for case in (*CASES, IN_TURN):
            if function := functions.get(case.function):
                expressions = [f"call({case.arguments})"] * CALLS_PER_LOOP
                subjects[case.title, name] = timing.Calls(expressions, {**INPUTS, "call": function})
    return timing.nanoseconds_per_call(subjects)


def run(folder: Path, repeat: int, chart_file: Path | None) -> str:
    build(folder)
    notes = verify(folder)
    report.progress("Timing calls")
    times = timing.best_of_processes(partial(time_calls, folder), repeat)
    turn = times.pop((IN_TURN.title, "cwrap")) - times[RELEASED.title, "cwrap"]
    notes += ["", f"Taking the turn adds {turn:.1f} ns to a call that releases the GIL."]
    titles = [case.title for case in CASES]
    if chart_file:
        from benchmarks import chart  # only this needs matplotlib

        chart.draw(times, titles, list(CONTENDERS), chart_file)
    cells = {key: f"{time:.1f}" for key, time in times.items()}
    rows = [[title, *(cells.get((title, name), "-") for name in CONTENDERS)] for title in titles]
    return "\n".join([report.table(["ns per call", *CONTENDERS], rows), "", *notes]).rstrip()
