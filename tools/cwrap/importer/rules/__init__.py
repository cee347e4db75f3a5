"""The rules file, in which the user answers the importer's questions.

    rules:
      - {function: "ZSTD_*", argument: src, shape: "[srcSize]"}

A rule has selectors (here `function` and `argument`) and keys to set on what they select (here `shape`).

| file | job |
| --- | --- |
| `model.py`, `reading.py` | `Rule` and `Rules`, and how a file becomes them |
| `index.py`, `globs.py` | find the functions that each rule reaches, quickly even for thousands of both |
| `unused.py` | warns of a rule that matches nothing |
| `called_headers.py` | finds the headers for the C functions that the rules call |
"""
