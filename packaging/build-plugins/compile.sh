# shellcheck shell=bash
# Compiles the plugins. CC, CPPFLAGS, CFLAGS and LDFLAGS count as they do for make.

PLUGINS=(job_submit_tollgate job_submit_tollgate_before burst_buffer_tollgate jobcomp_tollgate spank_tollgate)

# A plugin gets only the parts of the shim whose symbols all of its loaders have.
sources_of() {
  local shim=common/slurm/shim
  case $1 in
    job_submit_tollgate)
      echo job_submit/plugin/job_submit.c $shim/{accounts,array,basics,cluster,controller,job,other_fields,queue,request,run,start}.c
      ;;
    job_submit_tollgate_before) echo job_submit/plugin/before.c $shim/request.c ;;
    burst_buffer_tollgate) echo job_submit/plugin/burst_buffer.c $shim/basics.c ;;
    jobcomp_tollgate) echo acct/jobcomp/plugin/jobcomp.c $shim/{basics,run}.c ;;
    spank_tollgate) echo spank/plugin/spank.c $shim/node.c ;;
  esac
}

find_compiler() {
  if [[ -z ${CC:-} ]]; then CC=$(command -v cc || command -v gcc || command -v clang || echo cc); fi
  have "${CC%% *}" || die "there is no C compiler \`$CC\`; install gcc and the C library's headers, or name one in CC"
}

# compile_plugin NAME ENGINE_FOLDER OUT_FOLDER
compile_plugin() {
  local source shim=$PLUGIN_SOURCE/common/slurm/shim
  # As one file, so that Slurm's headers are read once. nodelete: dlclose must not unmap code that a thread is running.
  # lazy: not every loader has every function.
  # shellcheck disable=SC2086 # the flags are meant to split
  for source in $(sources_of "$1") common/slurm/shim/engine.c; do echo "#include <$source>"; done |
    $CC -x c -std=gnu11 -O2 -fPIC -shared -pipe ${CPPFLAGS:-} ${CFLAGS:-} \
      -I "$PLUGIN_SOURCE" -I "$PLUGIN_SOURCE/common" -isystem "$shim/stand_ins" -isystem "$SOURCE_FOLDER" \
      -DTG_SLURM_NUMBER="$SOURCE_NUMBER" -DTG_SLURM_TEXT="\"$SOURCE_VERSION\"" \
      -DTG_ENGINE_FOLDER="\"$2\"" - -o "$3/$1.so" ${LDFLAGS:-} \
      -Wl,--version-script="$shim/exports.map",-z,nodelete,-z,lazy -ldl -pthread
}

# compile_plugins ENGINE_FOLDER SPANK_ENGINE_FOLDER compiles them side by side into WORK.
compile_plugins() {
  local name engine pipe said failure=''
  local -A pipes
  for name in "${PLUGINS[@]}"; do
    engine=$1
    if [[ $name == spank_tollgate ]]; then engine=$2; fi
    exec {pipe}< <(compile_plugin "$name" "$engine" "$WORK" 2>&1 && echo compiled)
    pipes[$name]=$pipe
  done
  for name in "${PLUGINS[@]}"; do
    said=$(cat <&"${pipes[$name]}")
    if [[ $said == *compiled ]]; then
      printf %s "${said%compiled}" >&2
    elif [[ -z $failure ]]; then
      failure="cannot compile $name.so in $WORK against $SOURCE_NAME:"$'\n'$said
    fi
  done
  [[ -z $failure ]] || die "$failure"
}
