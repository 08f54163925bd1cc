#!/usr/bin/env bash
# Checks that each library includes only those above it in common/CMakeLists.txt, that no program includes another,
# that only the plugins' C files name anything of Slurm's, and that the unit tests have the libraries' names.
set -euo pipefail

mapfile -t libraries < <(sed -n 's/^ *add_subdirectory(\(.*\))$/\1/p' common/CMakeLists.txt)
programs=(job_submit acct spank cli)
status=0

complain() {
  echo "layout: $*" >&2
  status=1
}

# forbid FOLDER NAME...
forbid() {
  local IFS='|'
  if grep -rnE "^#include \"(\.\.|${*:2})/" "$1"; then complain "$1 may not use what these lines include"; fi
}

for index in "${!libraries[@]}"; do
  forbid "common/${libraries[index]}" "${libraries[@]:index+1}" "${programs[@]}"
done
forbid job_submit acct spank cli
forbid acct job_submit spank cli
forbid spank job_submit acct cli
forbid cli job_submit spank slurm

slurms='^ *# *include <(slurm|src)/|\b(job_record(_t)?|job_desc_msg_t|spank_t|NO_VAL[0-9]*|SLURM_(SINCE|VERSION_[A-Z]+))\b'
if grep -rnE --include='*.cpp' --include='*.h' --exclude-dir=shim "$slurms|#include \"slurm/shim/" common "${programs[@]}"; then
  complain "only common/slurm/shim/ and the plugin/ folders may name what is Slurm's"
fi
if find common/slurm/shim {job_submit,acct/jobcomp,spank}/plugin -name '*.cpp' | grep .; then complain "the plugins are C"; fi

boundary=$(LC_ALL=C && cat common/slurm/boundary/*.{h,inc} spank/{host,worker}.h | grep -v 'define TG_BOUNDARY_VERSION' | cksum)
grep -q "define TG_BOUNDARY_VERSION ${boundary% *}U" common/slurm/boundary/version.h ||
  complain "the boundary has changed: set TG_BOUNDARY_VERSION to ${boundary% *}U in common/slurm/boundary/version.h"

for folder in common/*/ tests/unit/*/; do
  known=" ${libraries[*]} "
  [[ $folder == common/* ]] || known+="${programs[*]} fake_slurm robustness simulation support "
  [[ $known == *" $(basename "$folder") "* ]] || complain "$folder is no library of common/CMakeLists.txt"
done
exit $status
