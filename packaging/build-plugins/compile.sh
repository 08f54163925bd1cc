# shellcheck shell=bash
# Compiles the four plugins. Expects PLUGIN_SOURCE, which is laid out as the checkout is.

PLUGINS=(job_submit burst_buffer jobcomp spank)

# A plugin gets only the parts of the shim whose symbols all of its loaders have.
sources_of() {
  local shim=common/slurm/shim
  case $1 in
    job_submit) echo job_submit/plugin/job_submit.c $shim/{accounts,array,basics,cluster,controller,job,queue,request,run,start}.c ;;
    burst_buffer) echo job_submit/plugin/burst_buffer.c $shim/basics.c ;;
    jobcomp) echo acct/jobcomp/plugin/jobcomp.c $shim/{basics,run}.c ;;
    spank) echo spank/plugin/spank.c $shim/node.c ;;
  esac
}

# compile_plugin NAME SLURM_SOURCE SLURM_VERSION ENGINE_FOLDER OUT_FOLDER
compile_plugin() {
  local year month micro source shim=$PLUGIN_SOURCE/common/slurm/shim
  IFS=. read -r year month micro <<<"$3"
  # As one file, so that Slurm's headers are read once. nodelete: dlclose must not unmap code that a thread is running.
  # lazy: not every loader has every function.
  # shellcheck disable=SC2086 # the flags are meant to split
  for source in $(sources_of "$1") common/slurm/shim/engine.c; do echo "#include \"$source\""; done |
    ${CC:-cc} -x c -std=gnu11 -O2 -fPIC -shared ${CPPFLAGS:-} ${CFLAGS:-} \
      -I "$PLUGIN_SOURCE" -I "$PLUGIN_SOURCE/common" -isystem "$shim/stand_ins" -isystem "$2" \
      -DTG_SLURM_NUMBER=$(((10#$year << 16) + (10#$month << 8) + 10#$micro)) -DTG_SLURM_TEXT="\"$3\"" \
      -DTG_ENGINE_FOLDER="\"$4\"" - -o "$5/$1_tollgate.so" ${LDFLAGS:-} \
      -Wl,--version-script="$shim/exports.map",-z,nodelete,-z,lazy -ldl -pthread
}
