#!/bin/sh
# Verify the manifest of the repository $1 against git's bytes, two files at a time.
set -e
cd "$1"
# shellcheck disable=SC2016 # the inner shell expands these
git cat-file blob change:SHA256SUMS |
  xargs -P 2 -L 1 sh -c 'test "$(git cat-file blob "change:$1" | sha256sum)" = "$0  -"'
