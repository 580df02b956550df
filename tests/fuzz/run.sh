#!/usr/bin/env bash
# run.sh FOLDER SECONDS: runs each fuzzer of FOLDER, starting from its inputs here. Findings are saved in FOLDER.
set -euo pipefail
for inputs in "$(dirname "${BASH_SOURCE[0]}")"/inputs/*; do
    fuzzer=$1/$(basename "$inputs")
    mkdir -p "$fuzzer.corpus"
    if ! "$fuzzer" -seed=1 -max_total_time="$2" -timeout=20 -artifact_prefix="$fuzzer." "$fuzzer.corpus" "$inputs" \
        2>"$fuzzer.log"; then
        tail -n 60 "$fuzzer.log"
        exit 1
    fi
    echo "$(basename "$fuzzer"): $(tail -n 1 "$fuzzer.log")"
done
