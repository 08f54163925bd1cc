# shellcheck shell=bash
# What every part of tollgate-build-plugins uses. PLUGIN_SOURCE is the checkout, or the installed part of it.
set -euo pipefail
shopt -s nullglob
umask 022
export LC_ALL=C

PLUGIN_SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export PLUGIN_SOURCE
TEMPORARY=()

say() { echo "tollgate-build-plugins: $*" >&2; }

die() {
  say "error: $*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# need PROGRAM PACKAGE
need() { have "$1" || die "there is no \`$1\` on the PATH; install $2"; }

# attempt WHAT COMMAND... runs it quietly, or stops with what it said. That is kept in memory, as the disk may be full.
attempt() {
  local said
  said=$("${@:2}" 2>&1) || die "cannot $1:"$'\n'"$said"
}

# in_folder FOLDER COMMAND...
in_folder() { (cd "$1" && "${@:2}"); }

# temporary_folder VARIABLE PARENT makes a folder that is removed however the command ends.
temporary_folder() {
  local made
  made=$(mktemp -d "$(realpath -m "$2")/.tollgate-XXXXXX" 2>&1) || die "cannot write to $2: ${made##*: }"
  TEMPORARY+=("$made")
  trap 'rm -rf "${TEMPORARY[@]}"' EXIT
  printf -v "$1" %s "$made"
}

# deliver FOLDER FILE... copies all beside their targets before it renames any, so a failure changes nothing.
deliver() {
  local staged file
  attempt "make $1" mkdir -p -- "$1"
  temporary_folder staged "$1"
  attempt "write to $1, which is as it was" install -m 644 "${@:2}" "$staged"
  attempt "write to $1, which is as it was" sync "$staged"/*
  for file in "${@:2}"; do
    [[ ! -d $1/${file##*/} ]] || die "cannot replace $1/${file##*/}: it is a folder"
  done
  attempt "rename the new files in $1" mv -f -- "$staged"/* "$1"
  for file in "${@:2}"; do echo "$1/${file##*/}"; done
}
