#!/usr/bin/env bash
# Runs pytest or a Node test. Both count a skipped case as a success, so this turns a run that
# skipped one into the status that Meson reports as a skip.
set -euo pipefail

output=$(mktemp)
trap 'rm -f "$output"' EXIT
"$@" | tee "$output"
if grep -qE '^SKIPPED \[|^[^ ]+ skipped [1-9]' "$output"; then
    exit 77
fi
