# shellcheck shell=bash
# The host's side of ./dev: finds or installs a container engine, builds the image and runs commands in it.
# Expects ROOT (the checkout) and SUITE (a Debian release).

RECIPE=$ROOT/packaging/container
MOUNT=/src
ENGINE=()
ENGINE_LIMITS=()
CONTAINER=tollgate-$$-$RANDOM

die() {
  echo "dev: $*" >&2
  exit 2
}

have() { command -v "$1" >/dev/null; }

install_packages() {
  local sudo=()
  have apt-get || die "install Podman or Docker first"
  ((EUID == 0)) || sudo=(sudo)
  echo "dev: installing $*" >&2
  "${sudo[@]}" apt-get update -qq >&2 || true # one unreachable third-party source must not stop the install
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# A docker client may have no engine behind it, so it is asked rather than looked for.
find_engine() {
  local name=${CONTAINER_ENGINE:-}
  if [[ -z $name ]]; then
    if ! have podman && have docker && timeout 10 docker info &>/dev/null; then
      name=docker
    else
      have podman || install_packages podman runc uidmap slirp4netns mmdebstrap debian-archive-keyring
      name=podman
    fi
  fi
  ENGINE=("$name")
  # crun fails on hosts with hybrid cgroups, and Podman's default limits exceed what a nested host may grant.
  if [[ $name == podman ]] && have runc; then ENGINE+=(--runtime runc); fi
  ENGINE_LIMITS=(--ulimit nofile=4096:4096 --ulimit nproc=4096:4096)
}

image_exists() { "${ENGINE[@]}" image inspect "$1" &>/dev/null; }

# Prints the base image's name. Bootstrapping it needs only a Debian mirror, not an image registry.
base_image() {
  local base=localhost/tollgate-base:$SUITE
  if [[ -n ${BASE_IMAGE:-} ]]; then
    base=$BASE_IMAGE
  elif ! image_exists "$base"; then
    if ! have mmdebstrap && [[ -f /etc/debian_version ]] && ((EUID == 0)); then
      install_packages mmdebstrap debian-archive-keyring
    fi
    if ! { have mmdebstrap && bootstrap_debian "$base" >&2; }; then base=debian:$SUITE; fi
  fi
  echo "$base"
}

bootstrap_debian() {
  local tarball=$ROOT/.build/base-$SUITE.tar status=0 options
  # Whatever lets apt reach its mirror on the host must also hold in the image.
  options=$(apt-config dump | grep -E '^Acquire::(Check-Valid-Until|Check-Date|https?::Proxy) ' || true)
  mmdebstrap --quiet --variant=apt ${options:+--aptopt="$options"} "$SUITE" "$tarball" &&
    "${ENGINE[@]}" import - "$1" <"$tarball" || status=$?
  rm -f "$tarball"
  return $status
}

# use_image NAME PARENT_FUNCTION CONTAINERFILE [FILE...] sets IMAGE, whose tag is a hash of those files of the recipe,
# and builds it on the image that the function prints if it is new.
use_image() {
  local hash base
  hash=$({ echo "${BASE_IMAGE:-}" && (cd "$RECIPE" && cat "${@:3}"); } | cksum | cut -d' ' -f1)
  IMAGE=localhost/tollgate-$1:$SUITE-$hash
  image_exists "$IMAGE" && return
  mkdir -p "$ROOT/.build"
  {
    if have flock; then flock 9; fi
    image_exists "$IMAGE" && return
    echo "dev: building $IMAGE, which takes a few minutes the first time" >&2
    base=$("$2")
    "${ENGINE[@]}" build --network=host "${ENGINE_LIMITS[@]}" --force-rm --build-arg "BASE_IMAGE=$base" \
      --tag "$IMAGE" --file "$RECIPE/$3" "$RECIPE" >&2
  } 9>"$ROOT/.build/image.lock"
}

ensure_image() { use_image dev base_image Containerfile provision.sh; }
development_image() { echo "$DEVELOPMENT_IMAGE"; }

use_lint_image() {
  ensure_image
  DEVELOPMENT_IMAGE=$IMAGE
  use_image lint development_image lint.Containerfile Containerfile provision.sh
}

# Debian 12 runs only the core tests, which do without that layer.
use_test_image() {
  ensure_image
  [[ $SUITE != bookworm ]] || return 0
  DEVELOPMENT_IMAGE=$IMAGE
  use_image test development_image test.Containerfile Containerfile provision.sh
}

# These two see the checkout at /checkout, and build from a copy of it.
use_package_image() {
  ensure_image
  DEVELOPMENT_IMAGE=$IMAGE MOUNT=/checkout
  use_image package development_image package.Containerfile Containerfile provision.sh
}

use_clean_image() {
  MOUNT=/checkout
  use_image clean base_image clean.Containerfile
}

remove_container() {
  "${ENGINE[@]}" kill "$CONTAINER" &>/dev/null || true
  "${ENGINE[@]}" rm --force "$CONTAINER" &>/dev/null || true
}

# Sets CONTAINER_OPTIONS for a container with no network, which is removed however this script ends.
prepare_container() {
  local name
  CONTAINER_OPTIONS=(--rm --name "$CONTAINER" --hostname minislurm --network=none --cap-add NET_ADMIN
    --security-opt label=disable "${ENGINE_LIMITS[@]}" --tmpfs "/var/lib/minislurm:exec,mode=755"
    --volume "$ROOT:$MOUNT" --workdir "$MOUNT" --env "TOLLGATE_BUILD=$MOUNT/.build/$SUITE${FLAVOUR:+-$FLAVOUR}"
    --env "PYTHONPATH=$MOUNT/packaging/container")
  for name in "${!TOLLGATE_@}"; do CONTAINER_OPTIONS+=(--env "$name"); done
  trap remove_container EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
}

# in_container [ENGINE_OPTION...] -- COMMAND...
in_container() {
  local options=(--interactive)
  while [[ $1 != -- ]]; do options+=("$1") && shift; done
  shift
  if [[ -t 0 && -t 1 ]]; then options+=(--tty); fi
  prepare_container
  # In the background, since bash puts off a trap until its foreground command has ended.
  "${ENGINE[@]}" run "${CONTAINER_OPTIONS[@]}" "${options[@]}" "$IMAGE" tini -g -- "$@" <&0 &
  wait $!
  trap - EXIT
}

# under_systemd COMMAND... runs it in a container whose first process is systemd, which starts none of Slurm's units.
under_systemd() {
  local status=0
  [[ ${ENGINE[0]} == podman ]] || die "only Podman boots systemd in a container; set CONTAINER_ENGINE=podman"
  prepare_container
  "${ENGINE[@]}" run "${CONTAINER_OPTIONS[@]}" --detach --systemd=always --cap-add SYS_ADMIN "$IMAGE" \
    /lib/systemd/systemd --unit=basic.target >/dev/null
  "${ENGINE[@]}" exec "$CONTAINER" "$@" &
  wait $! || status=$?
  remove_container
  trap - EXIT
  return $status
}
