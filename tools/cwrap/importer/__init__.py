"""Drafts the declarations for a C header: this is `cwrap import`. Only this package needs libclang.

A header states types, but not what a pointer means. For

    double sum(const double* x, int n);

the importer cannot know that `x` has `n` elements. It never guesses such a thing into a binding. It comments the
function out, and asks a question with the rule that would answer it:

    QUESTION: How many elements are in `const double* x`, or is it one value (`shape: one`)?
      - {type: const double*, argument: x, shape: "[n]"}

The user pastes that into a rules file and imports again.

    header ─parsing/─▶ prototypes ─drafting/─▶ entries and questions ─output/─▶ a checked .yaml file
                                      ▲
    rules file ─rules/─▶ answers ─────┘

`importing.py` runs those steps. `prototypes.py` is the model that they share, `settings.py` holds the module keys, and
`names.py` chooses the names that Python sees.
"""
