# shellcheck shell=bash
# kyarn's binary and image.

# Prints the path of a kyarn built from this checkout.
kyarn_binary() {
  if [ -n "${KYARN_BINARY:-}" ]; then
    absolute "$KYARN_BINARY"
  else
    cargo_build --bin kyarn
  fi
}

# cargo_build TARGET...: prints the path of the executable.
cargo_build() {
  have cargo || die "building kyarn needs Rust 1.95 or later; see https://rustup.rs"
  say "Building ${*: -1}; the first build takes a few minutes"
  # Under `cargo test` these are set, and a build script that watches them would have everything built again.
  unset CARGO_MANIFEST_DIR CARGO_MANIFEST_PATH "${!CARGO_PKG_@}"
  cargo build --locked --manifest-path "$ROOT/Cargo.toml" --message-format json-render-diagnostics "$@" |
    sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}

# A new tag at each build makes `helm upgrade` replace the pods.
new_image() { echo "localhost/kyarn:$(date +%s)"; }

# install_image IMAGE [HELM FLAG...]
install_image() {
  install_chart --set image.repository="${1%:*}" --set-string image.tag="${1##*:}" "${@:2}"
}
