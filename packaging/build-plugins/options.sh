# shellcheck shell=bash disable=SC2034
# The command line of tollgate-build-plugins.

usage() {
  cat <<'END'
usage: tollgate-build-plugins [--install | --package | --out DIR] [OPTION...] [SOURCE]

Builds tollgate's plugins for one Slurm, with a C compiler alone. SOURCE is Slurm's source, as a folder or a tarball.
Without it, apt or dnf fetches that of the installed Slurm.

  --install             replace the plugins in Slurm's plugin folder; SOURCE must be that of the installed Slurm
  --package             write new tollgate-controller and tollgate-node packages to the current folder
  --out DIR             write the plugins to DIR (default: the current folder)
  --stage DIR           write each package's files to DIR/PACKAGE, for a packager; DESTDIR is where tollgate is staged

  --for VERSION         build for this version of Slurm's package, such as an update that is held back
  --slurm PROGRAM       Slurm's slurmctld or slurmd, if it is not on the PATH; `none` builds for another machine
  --plugin-dir DIR      Slurm's plugin folder, if it is not found
  --slurm-package NAME  the package that holds Slurm, if it is not found
  --format deb|rpm      the kind of package (default: that of the installed Slurm)

CC, CPPFLAGS, CFLAGS, LDFLAGS and TMPDIR are used. After an error, the installed plugins are as they were.
END
}

misused() {
  say "error: $*; see --help"
  exit 2
}

set_mode() {
  [[ -z $MODE ]] || misused "--$MODE and --$1 do not go together"
  MODE=$1
}

read_options() {
  MODE='' OUT=. SOURCE='' FOR_VERSION='' SLURM_PROGRAM='' PLUGIN_FOLDER='' SLURM_PACKAGE='' FORMAT=''
  while (($#)); do
    case $1 in
      -h | --help) usage && exit ;;
      --version) echo "tollgate-build-plugins $(<"$PLUGIN_SOURCE/VERSION")" && exit ;;
      --install | --package) set_mode "${1#--}" ;;
      --out | --stage | --for | --slurm | --plugin-dir | --slurm-package | --format)
        [[ -n ${2:-} && $2 != --* ]] || misused "$1 needs a value"
        take_value "$1" "$2"
        shift
        ;;
      --?*=*) set -- "$1" "${1%%=*}" "${1#*=}" "${@:2}" ;;
      -*) misused "there is no option $1" ;;
      '') misused "SOURCE is empty" ;;
      *)
        [[ -z $SOURCE ]] || misused "there are two sources, $SOURCE and $1"
        SOURCE=$1
        ;;
    esac
    shift
  done
  MODE=${MODE:-out}
  [[ $FORMAT =~ ^(deb|rpm|)$ ]] || misused "--format is deb or rpm, not $FORMAT"
  [[ $MODE != install || -z $FOR_VERSION ]] || misused "--install builds for the installed Slurm, so it takes no --for"
}

# take_value OPTION VALUE
take_value() {
  case $1 in
    --out | --stage) set_mode "${1#--}" && OUT=$2 ;;
    --for) FOR_VERSION=$2 ;;
    --slurm) SLURM_PROGRAM=$2 ;;
    --plugin-dir) PLUGIN_FOLDER=$(realpath -ms -- "$2") ;;
    --slurm-package) SLURM_PACKAGE=$2 ;;
    --format) FORMAT=$2 ;;
  esac
}
