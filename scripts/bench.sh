#!/usr/bin/env bash
# bench.sh [NAME...] runs those programs of tests/bench, or all, with the engine of the packages. It exits with 1 if one
# misses a target. docs/performance.md explains the figures.
source scripts/common.sh

(($#)) || set -- worst hook before scale throughput gate budgets jobcomp idle questions \
  ledger ledger_commands shared_ledger awards policy_commands decisions diff
cp "$BUILD/trained/tollgate-engine.so" "$(grep '/tollgate-engine.so$' "$BUILD/install_manifest.txt")"
figures=$(mktemp)
for name; do
  echo "bench: $name"
  PYTHONPATH=$PYTHONPATH:/src/tests/cluster python3 -u "tests/bench/$name.py" | tee -a "$figures"
done
! grep -q MISSED "$figures" || { echo "dev: these targets were missed:" && grep MISSED "$figures" && exit 1; } >&2
