#!/usr/bin/env bash
# lint.sh [LINTER...] runs those linters, or all. One that fails does not stop the next.
source scripts/common.sh

lint_layout() {
  scripts/layers.sh || return
  scripts/format.sh --check || { echo "dev: run ./dev format" >&2 && return 1; }
}

lint_shell() {
  sources '*.sh' |
    xargs shellcheck --external-sources dev .ci/run scripts/cached/cmake packaging/debian/*.prerm packaging/build-plugins/*.in
}

lint_python() {
  sources '*.py' | xargs flake8 &&
    sources '*.py' | grep -v '^tests/' | xargs mypy --no-error-summary
}

# Most of clang-tidy's time goes to library headers, so each target is read as one unity file.
lint_tidy() {
  local folder=$BUILD-tidy
  mkdir -p "$folder"
  {
    flock 9 &&
      configure "$folder" -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
        -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DTOLLGATE_WERROR=OFF &&
      nice -n 19 python3 scripts/tidy.py "$folder"
  } 9>"$folder/lock"
}

(($#)) || set -- layout shell python tidy
failed=()
for linter; do
  declare -F "lint_$linter" >/dev/null || { echo "dev: there is no linter '$linter'" >&2 && exit 2; }
  echo "lint: $linter"
  "lint_$linter" || failed+=("$linter")
done
((${#failed[@]} == 0)) || { echo "dev: lint failed: ${failed[*]}" >&2 && exit 1; }
