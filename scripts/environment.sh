# What the scripts share: a build folder, and the tools that they install. Source it from the root.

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

# What we compare the sandbox with: the core interpreter's Python, and the science interpreter's libraries.
make_native_python() {
  local environment="$build/native-environment"
  export PXLAB_NATIVE_PYTHON="$environment/bin/python"
  if [ ! -x "$PXLAB_NATIVE_PYTHON" ]; then
    if python -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14))'; then
      python -m venv "$environment"
    else
      micromamba create --yes --quiet --prefix "$environment" --channel conda-forge python=3.14 pip
    fi
  fi
  python -m pip --python "$PXLAB_NATIVE_PYTHON" install --quiet --group native
}

# For the test of the example page, which alone puts this folder on its path.
install_streamlit() {
  export PXLAB_TEST_STREAMLIT="$build/streamlit-$(python -c 'import sys; print(sys.implementation.cache_tag)')"
  [ -d "$PXLAB_TEST_STREAMLIT/streamlit" ] ||
    python -m pip install --quiet --no-compile --no-warn-conflicts --target "$PXLAB_TEST_STREAMLIT" --group streamlit
}

# Installs the web app's packages and builds it, once for all the Cargo builds that follow.
build_studio() {
  if ! node -e 'const [major, minor] = process.versions.node.split(".").map(Number)
                process.exit(major * 100 + minor >= 2019 ? 0 : 1)' 2>/dev/null; then
    [ -x "$build/nodejs/bin/node" ] ||
      micromamba create --yes --quiet --prefix "$build/nodejs" --channel conda-forge 'nodejs>=22.12'
    PATH="$build/nodejs/bin:$PATH"
  fi
  npm --prefix host/studio ci --ignore-scripts --no-audit --no-fund --loglevel error
  npm --prefix host/studio run --silent build -- --logLevel warn
  # An app that has not changed keeps its files' times, and Cargo then has nothing to do.
  export PXLAB_STUDIO_DIST="$build/studio"
  diff -rq host/studio/dist "$PXLAB_STUDIO_DIST" >/dev/null 2>&1 ||
    { rm -rf "$PXLAB_STUDIO_DIST" && cp -R host/studio/dist "$PXLAB_STUDIO_DIST"; }
}

# Builds the wheel with the given Cargo profile, and installs it as a user would.
install_wheel() {
  # setuptools would keep shipping files that have since been deleted.
  rm -rf build
  SETUPTOOLS_RUST_CARGO_PROFILE="$1" python -m pip install --quiet --force-reinstall --no-deps .
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs the Debian packages that are missing.
install_debian() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# Puts a Debian package's programs on PATH without installing it, which would start its service.
unpack_debian() {
  local folder="$build/$1"
  [ -d "$folder/usr/bin" ] || (
    mkdir -p "$folder" && cd "$folder"
    as_root apt-get update -qq
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1"
    dpkg --extract ./*.deb .
  )
  PATH="$folder/usr/bin:$PATH"
}

# PostgreSQL and MinIO, for scripts/services.py.
install_services() {
  install_debian openssl postgresql
  [ -x "$build/minio-server/bin/minio" ] ||
    micromamba create --yes --quiet --prefix "$build/minio-server" --channel conda-forge minio-server
  PATH="$PATH:$build/minio-server/bin"
}

# Installs Rust's WebAssembly targets. Where rustup cannot, they are built from the standard library's sources.
install_wasm_targets() {
  rustup target add "$@" 2>/dev/null && return
  install_debian wasi-libc
  export PXLAB_RUST_SRC="$build/rust-src/lib/rustlib/src/rust/library"
  [ -d "$PXLAB_RUST_SRC" ] || micromamba create --yes --quiet --no-deps --prefix "$build/rust-src" \
    --channel conda-forge "rust-src=$(rustc --version | cut -d ' ' -f 2)"
}
