# Sourced by the other scripts: `use_environment FOLDER [pip arguments]` makes a virtual
# environment with this checkout installed in it, unless that is done already, and activates it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

use_environment() {
  local folder=$1 wanted
  shift
  wanted=$(echo "$PWD $*" | cat - pyproject.toml requirements-dev.txt benchmarks/requirements.txt | cksum)
  if [ "$(cat "$folder/installed" 2>/dev/null)" != "$wanted" ]; then
    echo "Setting up $folder ..." >&2
    "${PYTHON:-python3}" -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --editable . "$@"
    echo "$wanted" > "$folder/installed"
  fi
  export PATH="$PWD/$folder/bin:$PATH"
}
