# shellcheck shell=bash disable=SC2034
# RPM's side: Slurm's package, its source, and RPMs as packaging/rpm/tollgate.spec describes them.

find_slurm_package_rpm() {
  have rpm || die "this machine has neither dpkg nor rpm. Give Slurm's source, with --install or --out."
  SLURM_PACKAGE=${SLURM_PACKAGE:-slurm}
  INSTALLED_PACKAGE_VERSION=$(rpm --query --queryformat '%{EVR}' "$SLURM_PACKAGE" 2>/dev/null) || INSTALLED_PACKAGE_VERSION=''
}

# fetch_source_rpm PACKAGE_VERSION FOLDER
fetch_source_rpm() {
  local folders=(--define "_topdir $2" --define "_sourcedir $2" --define "_specdir $2" --define "_builddir $2/build")
  need dnf "dnf, or name Slurm's source"
  need rpmbuild rpm-build
  attempt "fetch the source of $SLURM_PACKAGE $1 into $2. Give dnf a source repository, or name Slurm's source" \
    in_folder "$2" dnf --quiet download --source "$SLURM_PACKAGE-$1"
  attempt "unpack the source of $SLURM_PACKAGE $1 in $2" rpm "${folders[@]}" --install "$2"/*.src.rpm
  attempt "unpack the source of $SLURM_PACKAGE $1 in $2" rpmbuild "${folders[@]}" -bp --nodeps "$2"/*.spec
  read_unpacked_source "$2/build" "the source package of $SLURM_PACKAGE $1"
}

# Sets PACKAGES to the files, and INSTALLER.
make_packages_rpm() {
  local exact
  need rpmbuild rpm-build
  exact=$(exact_package_version)
  stage_packages "$WORK/staged"
  attempt "make the RPMs in $WORK" rpmbuild -bb --with plugins_only --define "staged $WORK/staged" \
    --define "_topdir $WORK/rpm" --define "_rpmdir $WORK/rpm/made" --define "_tmppath $WORK" \
    --define "_sourcedir $PLUGIN_SOURCE" --define "slurm_package $SLURM_PACKAGE" --define "slurm_version $SOURCE_VERSION" \
    --define "slurm_package_version ${exact:-$SOURCE_VERSION}" --define "slurm_plugin_dir $PLUGIN_FOLDER" \
    --define "engine_dir $ENGINE_FOLDER" "$PLUGIN_SOURCE/packaging/rpm/tollgate.spec"
  PACKAGES=("$WORK"/rpm/made/*/*.rpm) INSTALLER=dnf
}
