"""The subcommands of `cwrap`, one in each file.

cli.py parses the command line, and imports only the file that it needs, so that a command starts quickly. For
`cwrap check kernels.yaml`, it calls

    check.run(Namespace(files=[Path("kernels.yaml")], target="cpython", plugins=[]))

`run` returns the exit status. To fail with a message it raises cwrap.Error, which cli.py prints.
"""
