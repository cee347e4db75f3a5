# Sourced by the other scripts. It goes to the root of the checkout, and defines the functions that they share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
unset PYTHONDONTWRITEBYTECODE  # the tests start cwrap hundreds of times

# make_environment FOLDER [pip arguments]: makes a virtual environment with this checkout installed in it, unless that
# is done already.
make_environment() {
  local folder=$1 wanted
  shift
  wanted=$(echo "$PWD $*" | cat - pyproject.toml requirements-dev.txt benchmarks/requirements.txt | cksum)
  if [ "$(cat "$folder/installed" 2>/dev/null)" != "$wanted" ]; then
    echo "Setting up $folder ..." >&2
    "${PYTHON:-python3}" -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --editable . "$@"
    echo "$wanted" > "$folder/installed"
  fi
}

# use_environment FOLDER [pip arguments]: makes that environment and activates it. A machine with no compiler gets Zig.
use_environment() {
  make_environment "$@"
  export PATH="$PWD/$1/bin:$PATH"
  if ! python -c 'from cwrap.toolchain.environment import compiler_command; compiler_command("CXX")' 2> /dev/null; then
    python -m pip install --quiet --disable-pip-version-check --editable '.[compiler]'
  fi
}

# conda_environment FOLDER [micromamba arguments]: makes a new environment from conda-forge.
conda_environment() {
  command -v micromamba > /dev/null || { echo "$0 needs micromamba" >&2; exit 1; }
  rm -rf "$1"  # it may be left from a failure
  flock "${TMPDIR:-/tmp}/cwrap-micromamba.lock" \
    micromamba create --quiet --yes --override-channels -c conda-forge --prefix "$@" > /dev/null
}

# Runs each argument as a command, as many at a time as there are processors, and prints each one's output whole.
each_in_parallel() {
  local job running=0 failed=0
  for job in "$@"; do
    if [ "$running" -ge "$(nproc)" ]; then
      wait -n || failed=1
      running=$((running - 1))
    fi
    (
      start=$SECONDS
      set +e
      output=$(set -e; eval "$job" 2>&1)
      status=$?
      printf -- '--- %s (%d s)\n%s\n' "$job" $((SECONDS - start)) "$output"
      exit $status
    ) &
    running=$((running + 1))
  done
  for ((; running > 0; running--)); do wait -n || failed=1; done
  return $failed
}
