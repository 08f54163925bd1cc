# shellcheck shell=bash disable=SC2034
# Debian's side: Slurm's package, its source, and .debs as packaging/debian describes them.

owner_of_slurm_deb() { dpkg-query --search '*/libslurmfull.so' 2>/dev/null | sed -n '1s/:.*//p' || true; }

find_slurm_package_deb() {
  SLURM_PACKAGE=${SLURM_PACKAGE:-$(owner_of_slurm_deb)}
  [[ -n $SLURM_PACKAGE ]] ||
    die "no package has installed Slurm's libslurmfull.so. Give Slurm's source, and for packages also --slurm-package."
  INSTALLED_PACKAGE_VERSION=$(dpkg-query --show --showformat '${Version}' "$SLURM_PACKAGE" 2>/dev/null || true)
}

# fetch_source_deb PACKAGE_VERSION FOLDER
fetch_source_deb() {
  need dpkg-source dpkg-dev
  attempt "fetch the source of $SLURM_PACKAGE $1 into $2. Give apt deb-src lines, or name Slurm's source" \
    in_folder "$2" apt-get source -qq "$SLURM_PACKAGE=$1"
  read_unpacked_source "$2" "the source package of $SLURM_PACKAGE $1"
}

# write_ties_deb FOLDER writes what dpkg-gencontrol needs. A build for a newer Slurm has a newer version.
write_ties_deb() {
  local exact epoch='' major=${SOURCE_VERSION%.*} micro=${SOURCE_VERSION##*.} name=$SLURM_PACKAGE tie suffix
  exact=$(exact_package_version)
  if [[ ${exact:-$INSTALLED_PACKAGE_VERSION} =~ ^[0-9]+: ]]; then epoch=${BASH_REMATCH[0]}; fi
  tie="$name (>= $epoch$SOURCE_VERSION~), $name (<< $epoch$major.$((micro + 1))~)"
  if [[ -n $exact ]]; then tie="$name (= $exact)"; fi
  suffix=$(echo "${exact:-$epoch$SOURCE_VERSION}" | tr :- .+)
  {
    echo "$(<"$PLUGIN_SOURCE/VERSION")+slurm$suffix" >"$1/plugins.version" &&
      printf '%s\n' "slurm:Depends=$tie" "tollgate:Version=$(<"$PLUGIN_SOURCE/VERSION")" >>"$1/tollgate-controller.substvars" &&
      echo "slurm:Depends=$name (>= $epoch$major), $name (<< $epoch$major.999)" >>"$1/tollgate-node.substvars"
  } || die "cannot write to $1"
}

# assemble_deb PACKAGE does in the current folder what debhelper does for it in a full build.
assemble_deb() {
  local root=debian/$1 recipe=$PLUGIN_SOURCE/packaging/debian libraries
  libraries=$(find "$root" -name '*.so')
  # shellcheck disable=SC2086 # one file a line
  install -D -m 644 "$recipe/copyright" "$root/usr/share/doc/$1/copyright" &&
    gzip -9n <"$recipe/changelog" >"$root/usr/share/doc/$1/changelog.gz" &&
    install -D -m 644 "$recipe/$1.lintian-overrides" "$root/usr/share/lintian/overrides/$1" &&
    mkdir "$root/DEBIAN" &&
    in_folder "$root" find . -path ./DEBIAN -prune -o -type f -exec md5sum {} + | sed 's|  \./|  |' >"$root/DEBIAN/md5sums" &&
    { [[ ! -f $recipe/$1.prerm ]] || install -m 755 "$recipe/$1.prerm" "$root/DEBIAN/prerm"; } &&
    { [[ ! -f $recipe/$1.conffiles ]] || install -m 644 "$recipe/$1.conffiles" "$root/DEBIAN/conffiles"; } &&
    dpkg-shlibdeps --warnings=0 "-T$root.substvars" $libraries &&
    dpkg-gencontrol "-p$1" "-P$root" "-T$root.substvars" "-v$(<debian/plugins.version)" &&
    dpkg-deb --root-owner-group -Zgzip --build "$root" .
}

# Sets PACKAGES to the files, and INSTALLER.
make_packages_deb() {
  local package
  need dpkg-gencontrol dpkg-dev
  stage_packages "$WORK/debian"
  attempt "write to $WORK" cp "$PLUGIN_SOURCE"/packaging/debian/{control,changelog} "$WORK/debian"
  for package in tollgate-controller tollgate-node; do
    attempt "make $package in $WORK" in_folder "$WORK" assemble_deb "$package"
  done
  PACKAGES=("$WORK"/*.deb) INSTALLER=apt-get
}
