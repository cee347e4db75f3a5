"""The CPU time and memory that commands use."""

import resource
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float  # user and system time, summed over every process
    mebibytes: float  # the peak of the largest process

    def cells(self) -> list[str]:
        return [f"{self.seconds:.2f}", f"{self.mebibytes:.0f}"]


def measure(commands: Iterable[Sequence[str | Path]]) -> Usage:
    # Linux starts a child's peak at its parent's size, so each command gets a small parent: this file, run alone.
    reports = [subprocess.check_output([sys.executable, "-I", "-S", __file__, *command]) for command in commands]
    parts = [Usage(*map(float, report.split())) for report in reports]
    return Usage(sum(part.seconds for part in parts), max(part.mebibytes for part in parts))


if __name__ == "__main__":
    status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
    sys.exit(status)
