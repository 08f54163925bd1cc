#!/usr/bin/env bash
# build.sh [TARGET...] builds those targets, or all. build.sh --product builds only what cluster tests need.
source scripts/common.sh

if [[ ${1:-} == --product ]]; then set -- test_tools tollgate printed_files plugins tollgate-{engine,spank}.so; fi
build "$@"
