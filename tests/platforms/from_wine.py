"""Runs a program of the Linux host, such as Debian's MinGW, for Python under Wine.

Wine starts one, but can neither wait for it nor give it pipes, so all goes through files.
"""

import _winapi
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DRIVE = re.compile(r"Z:(?=[\\/])", re.IGNORECASE)  # Wine's name for the host's root


def on_host(word):
    return "/dev/null" if word == "nul" else DRIVE.sub("", word).replace("\\", "/") if DRIVE.search(word) else word


with tempfile.TemporaryDirectory(dir="Z:\\tmp") as name:
    folder = Path(name)
    (folder / "in").write_bytes(sys.stdin.buffer.read() if "-" in sys.argv else b"")
    command = shlex.join(map(on_host, sys.argv[1:]))
    script = f"D={on_host(name)}; TMPDIR=$D PATH=/usr/bin:/bin {command} <$D/in >$D/out 2>$D/err; echo $? >$D/s; mv $D/s $D/status"
    (folder / "script").write_bytes(script.encode())
    _winapi.CreateProcess(
        None, f"/bin/sh {on_host(name)}/script", None, None, False, 0, None, None, subprocess.STARTUPINFO()
    )
    while not (folder / "status").exists():
        time.sleep(0.02)
    sys.stdout.buffer.write((folder / "out").read_bytes())
    sys.stderr.buffer.write((folder / "err").read_bytes())
    status = int((folder / "status").read_text())
sys.exit(status)
