extends: [functions.yaml]
split: false  # so that greeting.cpp stays the only C++ file, however large the module grows
