# shellcheck shell=bash source-path=SCRIPTDIR
# for_cmake.sh PROGRAM [SOURCE] prints, as CMake's variables, what tollgate-build-plugins would find. It fails if SOURCE is
# not that of the installed Slurm. PROGRAM is as for --slurm, and may be empty.
here=$(dirname "$0")
source "$here/common.sh"
source "$here/installed_slurm.sh"
source "$here/slurm_source.sh"

find_slurm "$1"
if [[ -n ${2:-} ]]; then
  read_source "$2"
  [[ -z $SLURM_PROGRAM ]] || require_installed_slurms_source
fi
printf 'set(found_%s [[%s]])\n' program "$SLURM_PROGRAM" prefix "$SLURM_PREFIX" plugin_dir "$(find_plugin_folder)" \
  version "${SOURCE_VERSION:-}" number "${SOURCE_NUMBER:-}"
