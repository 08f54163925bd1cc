#!/bin/sh
# Turns a bare Debian into the development image.
set -eu
export DEBIAN_FRONTEND=noninteractive

slurm="slurmctld slurmd slurmdbd slurm-client libslurm-dev mariadb-server postgresql munge iproute2 procps tini"
toolchain="g++ cmake ninja-build ccache pkg-config git"
python="python3-pytest python3-yaml python3-jsonschema"
libraries="libyaml-cpp-dev libfmt-dev libre2-dev libcli11-dev nlohmann-json3-dev libcctz-dev libsqlite3-dev sqlite3
  libcurl4-openssl-dev libpq-dev catch2 tzdata"

# Source packages come from wherever the binary ones do.
for file in /etc/apt/sources.list /etc/apt/sources.list.d/*; do
  [ ! -f "$file" ] || sed -i -e 's/^Types: deb$/Types: deb deb-src/' -e 's/^deb \(.*\)/&\ndeb-src \1/' "$file"
done

printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
printf '%s\n' force-unsafe-io 'path-exclude=/usr/share/doc/*' >/etc/dpkg/dpkg.cfg.d/image

mkdir -p /etc/postgresql-common
echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf

apt-get update -qq
# shellcheck disable=SC2086  # the lists are meant to split
apt-get install -qq --no-install-recommends $slurm $toolchain $python $libraries dpkg-dev jq openssl nano less >/dev/null

# A plugin must be built from the headers of the very Slurm that loads it.
cd "$(mktemp -d)"
apt-get source -qq "slurm-wlm=$(dpkg-query -W -f '${source:Version}' slurmctld)" >/dev/null
mv slurm-wlm-*/ /opt/slurm-source
rm -rf "$PWD" /var/lib/apt/lists/*
apt-get clean
