# What the scripts share: a build folder, and Python environments inside it. Source it from the root.

mkdir -p "${CARGO_TARGET_DIR:=target}"
build="$(cd "$CARGO_TARGET_DIR" && pwd)"
export CARGO_TARGET_DIR="$build"

# Makes and activates an environment with one of the dependency groups in pyproject.toml.
make_environment() {
  local environment="$build/$1-environment"
  [ -x "$environment/bin/python" ] || "${PYTHON:-python3}" -m venv --clear "$environment"
  source "$environment/bin/activate"
  python -m pip install --quiet 'pip>=25.1'
  python -m pip install --quiet --group "$1"
}

# Builds the wheel with the given Cargo profile, and installs it as a user would.
install_wheel() {
  # setuptools would keep shipping files that have since been deleted.
  rm -rf build
  SETUPTOOLS_RUST_CARGO_PROFILE="$1" python -m pip install --quiet --force-reinstall --no-deps .
}
