# shellcheck shell=bash disable=SC2034
# Opens Slurm's source, which need not be configured. Sets SOURCE_NAME, SOURCE_FOLDER and SOURCE_VERSION.

# read_source FOLDER [NAME]
read_source() {
  local pattern='Major:\s*([0-9]+)\s+Minor:\s*([0-9]+)\s+Micro:\s*([0-9]+)'
  SOURCE_NAME=${2:-$1}
  [[ -f $1/META && -f $1/src/slurmctld/slurmctld.h ]] ||
    die "$SOURCE_NAME is not the top of Slurm's source: it must hold META and src/slurmctld/slurmctld.h."
  [[ $(<"$1/META") =~ $pattern ]] || die "the file META of $SOURCE_NAME names no Slurm version."
  local year=$((10#${BASH_REMATCH[1]})) month=$((10#${BASH_REMATCH[2]})) micro=$((10#${BASH_REMATCH[3]}))
  SOURCE_FOLDER=$(realpath -- "$1")
  SOURCE_NUMBER=$(((year << 16) + (month << 8) + micro))
  printf -v SOURCE_VERSION %d.%02d.%d $year $month $micro
  ((year * 100 + month >= 2205)) || die "tollgate needs Slurm 22.05 or later, and $SOURCE_NAME is Slurm $SOURCE_VERSION."
}

# read_unpacked_source FOLDER NAME: the source is that folder, or lies a little below it.
read_unpacked_source() {
  local found=("$1"/{*,*/*}/src/slurmctld)
  local top=${found[0]:-$1}
  read_source "${top%/src/slurmctld}" "$2"
}

# open_source FOLDER_OR_TARBALL
open_source() {
  if [[ -d $1 ]]; then
    read_source "$1"
  elif [[ -e $1 ]]; then
    attempt "make a folder in $WORK" mkdir "$WORK/source"
    attempt "unpack Slurm's META and headers from $1 into $WORK" \
      tar --extract --force-local --file "$1" --directory "$WORK/source" --no-same-owner --wildcards --no-anchored META '*.h'
    read_unpacked_source "$WORK/source" "$1"
  else
    die "there is no folder or tarball $1"
  fi
}

# fetch_source PACKAGE_VERSION asks the distribution, whose patches are then applied.
fetch_source() {
  attempt "make a folder in $WORK" mkdir "$WORK/source"
  "fetch_source_$FORMAT" "$1" "$WORK/source"
}
