#!/usr/bin/env bash
# Generates tests for some fixtures with other toolchains, and runs them.
#
#   bench/toolchains.sh TESTWRIGHT FOLDER...    each folder holds a toolchain's cargo, rustc and rustdoc
set -euo pipefail

testwright=$(realpath "${1:?name the testwright executable, and then the folders of the toolchains}")
shift
fixtures=$(realpath "$(dirname "$0")/../crates/testwright/tests/fixtures")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for folder in "${@:?name the folder of at least one toolchain}"; do
  for fixture in binaries stand_ins; do
    rm -rf "$work/project"
    cp -r "$fixtures/$fixture" "$work/project"
    (
      PATH=$(realpath "$folder"):$PATH
      cd "$work/project"
      "$testwright" generate --workspace --executions 20000 >"$work/summary"
      unshare -rn cargo test --offline --workspace --tests >"$work/log"
      passed=$(grep -c '\.\.\. ok$' "$work/log")
      echo "$(rustc --version), $fixture: $passed tests pass"
    )
  done
done
