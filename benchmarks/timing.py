"""Times Python statements on a machine that is never quite idle."""

import multiprocessing
import random
import timeit
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)

ROUNDS = 150
SAMPLE_SECONDS = 0.0005  # short enough that some samples go uninterrupted


class Calls(NamedTuple):
    """Call expressions that are timed together. Having several thins out the cost of the loop."""

    expressions: list[str]
    variables: Mapping[str, Any]


def _timer(calls: Calls) -> timeit.Timer:
    # What the setup assigns is local, so the timed code looks nothing up by name.
    setup = "\n".join(f"{name} = _given['{name}']" for name in calls.variables)
    return timeit.Timer("\n".join(calls.expressions), setup, globals={"_given": calls.variables})


def nanoseconds_per_call(
    subjects: Mapping[Key, Calls], between_samples: Callable[[], object] = tuple
) -> dict[Key, float]:
    """Noise only adds time, so the fastest sample counts. Subjects take turns, so a slow spell hits all alike."""
    timers = {key: _timer(calls) for key, calls in subjects.items()}
    # Sizing the samples also gives the interpreter time to specialize the calls.
    loops = {key: 1 + int(SAMPLE_SECONDS * 10 / min(timer.repeat(10, 10))) for key, timer in timers.items()}
    samples: dict[Key, list[float]] = {key: [] for key in subjects}
    for _ in range(ROUNDS):
        for key in random.sample(list(subjects), len(subjects)):
            between_samples()
            samples[key].append(timers[key].timeit(loops[key]))
    return {key: 1e9 * min(samples[key]) / loops[key] / len(calls.expressions) for key, calls in subjects.items()}


def best_of_processes(measure: Callable[[], dict[Key, float]], count: int) -> dict[Key, float]:
    """Where code and data land in memory moves a time by several percent, and is settled when a process starts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [pool.submit(measure).result() for _ in range(count)]
    return {key: min(times[key] for times in runs) for key in runs[0]}
