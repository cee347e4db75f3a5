name: CI
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"  # every Monday
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      # requirements-dev.txt pins PyTorch to a stable release.
      - run: .ci/run

  other-pythons:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      CWRAP_FAIL_ON_SKIP: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test-other-pythons

  native:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install ".[import]" hypothesis numpy pytest
      - run: python -m pytest -m "each_platform or whole_tool"

  msvc:
    runs-on: windows-latest
    timeout-minutes: 30
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install . numpy
      - run: cmake -S tests/platforms/cmake -B build -Dcwrap_DIR="$(cwrap --cmake-dir)" -DPython_EXECUTABLE="$(which python)"
      - run: cmake --build build --config Release
      - run: cd build/Release && python -c "import everywhere; assert everywhere.blend([1, 3], 5).tolist() == [3, 4]"
