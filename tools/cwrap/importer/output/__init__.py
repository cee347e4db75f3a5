"""Prints the draft as YAML, and checks it.

    draft.lines(folder)   # each line, with the function and the rule that it came from
    check(draft)          # runs `cwrap check` on those lines, and reports each fault at its rule

`draft.py` lays the file out, `yaml_text.py` spells its values, `checking.py` checks it, and `stamp.py` ends it with a
checksum.
"""
