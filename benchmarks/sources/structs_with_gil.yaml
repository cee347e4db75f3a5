# The same functions where they keep the GIL, and are at their shortest.
extends: [structs.yaml]
plugins: [keep_gil.py:KeepGil]
