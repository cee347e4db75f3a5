"""`cwrap init`: writes a small package, from the templates in scaffold/."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace

from cwrap.model.errors import Error
from cwrap.scaffold import package_files, package_name
from cwrap.toolchain.files import write_files


def run(options: Namespace) -> int:
    name = package_name(options.folder)
    files = {options.folder / path: text.encode() for path, text in package_files(name, options.cuda).items()}
    if existing := [str(path) for path in files if os.path.lexists(path)]:
        raise Error(f"nothing was written, since init would overwrite {', '.join(existing)}", hint="name a new folder")
    write_files(files)
    print(
        f"Wrote the package {name}. Next: cd {shlex.quote(str(options.folder))} && pip install -e '.[test]' && pytest"
    )
    return 0
