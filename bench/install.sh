#!/usr/bin/env bash
# Installs the committed sources in two ways, deletes them, and has each install generate tests for
# the bundled example: once by `cargo install --git`, and once from the output of `cargo package`.
#
# Both use the dev profile and one target directory: the first argument, or else a temporary one.
set -euo pipefail

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
target=$(realpath -m "${1:-$work/target}")
# Cargo names its own copies of a git repository after the last part of the URL.
name=testwright-$(basename "$work" | tr -dc '[:alnum:]' | tr '[:upper:]' '[:lower:]')
checkout=$work/$name
cargo_git=${CARGO_HOME:-$HOME/.cargo}/git

remove_sources() {
  rm -rf "$checkout" "$work/packages" "$cargo_git"/{db,checkouts}/"$name"-*
}
trap 'remove_sources; rm -rf "$work"' EXIT

install_from_git() {
  cargo install --git "file://$checkout" testwright --locked --debug --target-dir "$target" --root "$work/from-git"
}

install_from_packages() {
  cargo package --manifest-path "$checkout/Cargo.toml" --workspace --no-verify --target-dir "$checkout/target"
  mkdir "$work/packages"
  local archive package patches=()
  for archive in "$checkout"/target/package/*.crate; do
    package=$(basename "${archive%-[0-9]*}")
    mkdir "$work/packages/$package"
    tar -xzf "$archive" -C "$work/packages/$package" --strip-components=1
    if [ "$package" != testwright ]; then
      patches+=(--config "patch.crates-io.$package.path='$work/packages/$package'")
    fi
  done
  rm -rf "$checkout"
  cargo install --path "$work/packages/testwright" "${patches[@]}" --debug --target-dir "$target" \
    --root "$work/from-packages"
}

# Runs the install in folder $1, by the command that the other arguments give, on a copy of the example.
generate() {
  local root=$work/$1
  shift
  cp -r "$work/example" "$root/example"
  (
    cd "$root/example"
    PATH=$root/bin:$PATH "$@" generate --executions 50000
    unshare -rn cargo test --offline --test generated | tee "$root/log"
  )
  grep -Eq '^test result: ok\. [1-9]' "$root/log"
}

git clone --quiet "$repository" "$checkout"
cp -r "$checkout/examples/recipes" "$work/example"
cd "$work"
install_from_git
install_from_packages
remove_sources
generate from-git testwright
generate from-packages cargo testwright
echo "Both installs wrote passing tests."
