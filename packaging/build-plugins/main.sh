# shellcheck shell=bash source-path=SCRIPTDIR
# main.sh ENGINE_FOLDER ARGUMENT... is tollgate-build-plugins.
here=$(dirname "$0")
source "$here/common.sh"
source "$here/options.sh"
source "$here/installed_slurm.sh"
source "$here/slurm_source.sh"
source "$here/compile.sh"
source "$here/packages.sh"
source "$here/deb.sh"
source "$here/rpm.sh"

check_prerequisites() {
  local file
  find_compiler
  find_slurm "$SLURM_PROGRAM"
  for file in "$ENGINE_FOLDER"/tollgate-{engine,spank}.so; do
    [[ $MODE == out || -f $file ]] || die "there is no $file, which the plugins load; install tollgate again"
  done
  [[ $MODE != install || -n $SLURM_PROGRAM ]] || die "no Slurm was found to install into; name its slurmctld with --slurm"
  if [[ $MODE != out && -z $PLUGIN_FOLDER ]]; then
    PLUGIN_FOLDER=$(find_plugin_folder) || die "Slurm's plugin folder was not found; name it with --plugin-dir"
  fi
  [[ $MODE != install || -d $PLUGIN_FOLDER ]] || die "there is no plugin folder $PLUGIN_FOLDER"
  if [[ $MODE == package || $MODE == stage || -z $SOURCE ]]; then find_slurm_package; fi
}

choose_source() {
  if [[ -n $SOURCE ]]; then
    open_source "$SOURCE"
  elif [[ -n ${FOR_VERSION:-$INSTALLED_PACKAGE_VERSION} ]]; then
    fetch_source "${FOR_VERSION:-$INSTALLED_PACKAGE_VERSION}"
  else
    die "the package $SLURM_PACKAGE is not installed; give Slurm's source, or name its package with --slurm-package"
  fi
  if [[ -n $FOR_VERSION && $(upstream_version "$FOR_VERSION") != "$SOURCE_VERSION" ]]; then
    die "$SOURCE_NAME is the source of Slurm $SOURCE_VERSION, but --for names $FOR_VERSION"
  fi
  if [[ $MODE == install ]]; then
    require_installed_slurms_source
  elif ! is_installed_slurms_source; then
    say "building for Slurm $SOURCE_VERSION, which is not the installed one (${INSTALLED_VERSION:-none})"
  fi
}

ENGINE_FOLDER=$1
read_options "${@:2}"
check_prerequisites
temporary_folder WORK "${TMPDIR:-/tmp}"
choose_source
case $MODE in
  out)
    compile_plugins "$ENGINE_FOLDER" "$ENGINE_FOLDER"
    deliver "$OUT" "$WORK"/*_tollgate*.so
    ;;
  install)
    compile_plugins "$ENGINE_FOLDER" "$ENGINE_FOLDER"
    deliver "$PLUGIN_FOLDER" "$WORK"/*_tollgate*.so
    say "installed for Slurm $SOURCE_VERSION; slurmctld loads them when it next starts"
    ;;
  stage) stage_packages "$OUT" ;;
  package)
    "make_packages_$FORMAT"
    deliver . "${PACKAGES[@]}"
    say "on a controller, this installs it with the Slurm that it needs: $INSTALLER install ./${PACKAGES[0]##*/}"
    ;;
esac
