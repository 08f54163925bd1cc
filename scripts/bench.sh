#!/usr/bin/env bash
# bench.sh [NAME...] runs those programs of tests/bench, or all. docs/performance.md explains the figures.
source scripts/common.sh

(($#)) || set -- worst hook scale throughput gate budgets jobcomp ledger ledger_commands decisions diff
for name; do
  echo "bench: $name"
  PYTHONPATH=$PYTHONPATH:/src/tests/cluster python3 -u "tests/bench/$name.py"
done
