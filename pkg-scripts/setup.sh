# Sourced by the other scripts. Moves to the project's root and defines the `need_*` steps, each of which does nothing
# when its tool is already there. Tools that need no root go into .tools/.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly TOOLS=$PWD/.tools
readonly WASM_TARGET=wasm32-unknown-unknown
readonly CONDA_RUST_VERSION=1.96.0
readonly BINARYEN_VERSION=132.0.0
readonly WASM_PACK_VERSION=0.14.0
readonly WASM_SPLIT_VERSION=0.2.4
readonly GECKODRIVER_VERSION=0.37.1

export PATH=$TOOLS/bin:$TOOLS/rust/bin:$TOOLS/node_modules/.bin:$PATH
export CARGO_TARGET_DIR=$PWD/target

step() { printf '\n==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }

# Prints the path of the first of these commands that exists.
first_of() {
  local name
  for name; do command -v "$name" && return; done
  return 1
}

# install_system_packages DEBIAN_PACKAGE...
install_system_packages() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo -n)
  step "Installing $*"
  has apt-get && "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2 && return
  fail "cannot install the system package $*. On Debian or Ubuntu, run: sudo apt-get install $*"
}

# need_program COMMAND DEBIAN_PACKAGE...
need_program() { has "$1" || install_system_packages "${@:2}"; }

# install_crate NAME VERSION [OPTION...]
install_crate() {
  step "Compiling $1 $2 into .tools/ (a few minutes, once)"
  env -u CARGO_TARGET_DIR cargo install --locked --force --root "$TOOLS" --version "$2" "$1" "${@:3}"
}

# For a Rust that rustup does not manage, or may not add to.
install_conda_rust() {
  local conda
  conda=$(first_of micromamba mamba conda) ||
    fail "Rust lacks $1, and rustup cannot add it. Install Rust from https://rustup.rs, or install micromamba."
  step "Installing Rust $CONDA_RUST_VERSION from conda-forge into .tools/"
  "$conda" create -y -q -p "$TOOLS/rust" --override-channels -c conda-forge \
    "rust=$CONDA_RUST_VERSION" "rust-std-$WASM_TARGET=$CONDA_RUST_VERSION" >&2
  hash -r
}

need_rust() {
  has cargo || fail "Rust is needed. Install it from https://rustup.rs"
  need_program cc build-essential
  # zstd is C, and only clang compiles that to WebAssembly.
  need_program clang clang
  [ -d "$(rustc --print target-libdir --target $WASM_TARGET)" ] ||
    { has rustup && rustup target add $WASM_TARGET; } ||
    install_conda_rust "the $WASM_TARGET target"
}

need_rust_linters() {
  { cargo fmt --version && cargo clippy --version; } &>/dev/null ||
    { has rustup && rustup component add rustfmt clippy; } ||
    install_conda_rust "rustfmt or clippy"
}

# The program must have exactly the version of the library that the module was linked with.
need_wasm_bindgen() {
  local version
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/^version = "\(.*\)"$/\1/p;}' Cargo.lock)
  { [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $version" ] && has wasm-bindgen-test-runner; } ||
    install_crate wasm-bindgen-cli "$version"
  hash -r
}

# Optimising it would take minutes, and it runs for a second.
need_wasm_split() {
  [ -x "$TOOLS/bin/wasm-split-cli" ] ||
    install_crate wasm_split_cli_support $WASM_SPLIT_VERSION --features build-binary --debug
}

need_wasm_pack() { has wasm-pack || install_crate wasm-pack $WASM_PACK_VERSION; }

need_node() { has npm || fail "Node.js 20.19 or later is needed, with npm. Install it from https://nodejs.org"; }

need_wasm_opt() {
  [[ $(wasm-opt --version 2>/dev/null) == "wasm-opt version ${BINARYEN_VERSION%%.*}"* ]] && return
  need_node
  step "Installing binaryen $BINARYEN_VERSION into .tools/"
  npm install --prefix "$TOOLS" --no-audit --no-fund "binaryen@$BINARYEN_VERSION"
  hash -r
}

need_node_modules() {
  need_node
  [ node_modules/.package-lock.json -nt package-lock.json ] && return
  step "Installing the npm packages"
  npm ci --no-audit --no-fund
}

# Leaves the browser's path in $CHROMIUM, where the tests and the benchmark look for it.
need_chromium() {
  local names=(chromium chromium-browser google-chrome)
  [ -n "${CHROMIUM:-}" ] || first_of "${names[@]}" >/dev/null || install_system_packages chromium
  CHROMIUM=${CHROMIUM:-$(first_of "${names[@]}")}
  export CHROMIUM
}

# The same for $FIREFOX.
need_firefox() {
  local names=(firefox-esr firefox)
  [ -n "${FIREFOX:-}" ] || first_of "${names[@]}" >/dev/null || install_system_packages firefox-esr
  FIREFOX=${FIREFOX:-$(first_of "${names[@]}")}
  export FIREFOX
}

need_geckodriver() { has geckodriver || install_crate geckodriver $GECKODRIVER_VERSION; }

build_page() {
  need_node_modules
  pkg-scripts/build-wasm
  step "Building the page"
  npm run build
}
