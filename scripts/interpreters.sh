# Sourced by test-matrix and test-other-pythons. It fetches each supported Python from conda-forge, with micromamba.
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
export CUDACXX=none  # the reference kernels' CUDA parts are optional

# use_interpreters VERSION...: installs each in .venv-VERSION, and names those that have a GIL to the test of abi3.
use_interpreters() {
  local version
  export CWRAP_TEST_PYTHONS=
  for version in "$@"; do
    case $version in
      3.11) install_interpreter 3.11 python=3.11 'numpy==1.26.*' ;;
      3.12) install_interpreter 3.12 'python=3.12 pytorch=2.10.*=cpu_generic*' numpy 'jax==0.10.0' ;;
      3.13) install_interpreter 3.13 python=3.13 numpy jax flatbuffers ;;
      *t) install_interpreter "$version" "python=${version%t} python-freethreading" numpy ;;
      *) install_interpreter "$version" "python=$version" numpy ;;
    esac
    [[ $version = *t ]] || CWRAP_TEST_PYTHONS+=" $PWD/.venv-$version/bin/python"
  done
}

# install_interpreter VERSION "CONDA PACKAGES" [pip packages]: does nothing if the same ones are installed already.
install_interpreter() {
  local prefix=$PWD/.venv-$1 packages wanted
  read -ra packages <<< "$2"
  wanted=$(echo "$PWD $*" | cat - pyproject.toml | cksum)
  [ "$(cat "$prefix/installed" 2> /dev/null)" != "$wanted" ] || return 0
  conda_environment "$prefix" "${packages[@]}" pip
  "$prefix/bin/python" -m pip install --quiet --no-compile --root-user-action ignore --editable . hypothesis pytest "${@:3}"
  echo "$wanted" > "$prefix/installed"
}

# pytest_on VERSION [pytest arguments]
pytest_on() { ".venv-$1/bin/python" -m pytest -q -p no:cacheprovider "${@:2}"; }
