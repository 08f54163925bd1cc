# shellcheck shell=bash
# What tollgate-controller and tollgate-node hold. deb.sh and rpm.sh have the functions that end in a FORMAT.

# Sets FORMAT and SLURM_PACKAGE, unless they were given, and INSTALLED_PACKAGE_VERSION, which may be empty.
find_slurm_package() {
  if [[ -z $FORMAT ]]; then
    if have dpkg-query && { ! have rpm || [[ -n $(owner_of_slurm_deb) ]]; }; then FORMAT=deb; else FORMAT=rpm; fi
  fi
  "find_slurm_package_$FORMAT"
}

# upstream_version PACKAGE_VERSION
upstream_version() { [[ ${1#*:} =~ ^[0-9]+\.[0-9]+\.[0-9]+ ]] && echo "${BASH_REMATCH[0]}"; }

# Prints the version of Slurm's package that the plugins are for, or nothing if only its point release is known. The
# plugins read Slurm's internal structs, which even a distribution's patch may change.
exact_package_version() {
  local version=${FOR_VERSION:-$INSTALLED_PACKAGE_VERSION}
  if [[ $(upstream_version "$version") == "$SOURCE_VERSION" ]]; then echo "$version"; fi
}

# stage_packages FOLDER writes each package's files to FOLDER/PACKAGE. A node needs no other package of ours, so it gets
# a copy of the engine.
stage_packages() {
  local controller=$1/tollgate-controller node=$1/tollgate-node engine=${ENGINE_FOLDER#"${DESTDIR:-}"}
  LDFLAGS="${LDFLAGS:-} -s" compile_plugins "$engine" "$engine-node"
  attempt "write to $1" mkdir -p "$controller$PLUGIN_FOLDER" "$node$PLUGIN_FOLDER" "$node$engine-node"
  attempt "write to $1" install -m 644 "$WORK"/{job_submit,jobcomp,burst_buffer}_tollgate*.so "$controller$PLUGIN_FOLDER"
  attempt "write to $1" install -m 644 "$WORK/spank_tollgate.so" "$node$PLUGIN_FOLDER"
  attempt "write to $1" cp --preserve=mode "$ENGINE_FOLDER"/tollgate-{engine,spank}.so "$node$engine-node"
  if [[ $FORMAT == deb ]]; then write_ties_deb "$1"; fi
}
