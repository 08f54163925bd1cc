#!/usr/bin/env bash
# package.sh [--quick] builds the Debian packages into .build/packages/SUITE, from a copy of the checkout.
# --quick compiles as ./dev build does, and so from its cache, and does not train the engine.
source scripts/common.sh

packages=/checkout/.build/packages/${BUILD##*/}
mkdir /tmp/tollgate
tar --exclude=./.git --exclude=./.build --exclude='./build*' -c . | tar -C /tmp/tollgate -x
cd /tmp/tollgate
case ${1:-} in
  --quick) export PATH=/checkout/scripts/cached:$PATH CCACHE_BASEDIR=$PWD/build DEB_BUILD_OPTIONS=noopt ;;
  '') ;;
  *) echo "dev: package takes only --quick" >&2 && exit 2 ;;
esac

ln -s packaging/debian debian
lock_build
SLURM_SOURCE_DIR=/opt/slurm-source dpkg-buildpackage --build=binary --no-sign
unlock_build
lintian --allow-root --fail-on error ../tollgate_*.changes

rm -rf "$packages"
mkdir -p "$packages"
cp ../tollgate*.deb "$packages"
chown -R --reference=/checkout "${packages%/*}"
echo "dev: the packages are in ${packages#/checkout/}" >&2
