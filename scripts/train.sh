#!/usr/bin/env bash
# train.sh builds the engine as the Debian packages do, into BUILD/trained, unless the source is unchanged.
source scripts/common.sh

build tollgate-engine.so
[[ $BUILD/tollgate-engine.so -nt $BUILD/trained/tollgate-engine.so ]] || exit 0
eval "$(DEB_BUILD_MAINT_OPTIONS=hardening=+all DEB_CXXFLAGS_APPEND=-g0 dpkg-buildflags --export=sh)"
packaging/training/build-engine.sh "$BUILD/trained" -G Ninja
