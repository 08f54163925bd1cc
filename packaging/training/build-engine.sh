#!/usr/bin/env bash
# build-engine.sh FOLDER [CMAKE_OPTION...] builds FOLDER/tollgate-engine.so with GCC's profile-guided and link-time
# optimisation. The profile comes from the cases of the shipped policies. CXXFLAGS, CPPFLAGS and LDFLAGS are kept.
set -euo pipefail

source_folder=$(cd "${0%/*}/../.." && pwd)
folder=${1:?usage: build-engine.sh FOLDER [CMAKE_OPTION...]}
options=("${@:2}")

# build TARGET FLAGS
build() {
  cmake -S "$source_folder" -B "$folder" -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF -DTOLLGATE_TRAINING=ON \
    -DCMAKE_CXX_FLAGS="${CPPFLAGS:-} ${CXXFLAGS:-} -O2 $2" \
    ${options[@]+"${options[@]}"} >/dev/null
  cmake --build "$folder" --parallel "$(nproc)" --target "$1"
}

build train '-g0 -fprofile-generate'
find "$folder" -name '*.gcda' -delete
"$folder/packaging/training/train" "$source_folder"/policies/*/tests.yaml

# A function that runs once for a job counts as hot, and not only those that run in loops.
build tollgate-engine.so '-fprofile-use -Wno-missing-profile -flto=auto -fno-plt --param=hot-bb-count-ws-permille=999'
