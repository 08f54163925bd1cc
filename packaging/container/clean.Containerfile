# Debian's Slurm and what boots it, with no compiler and none of tollgate's libraries. The tests have no network, so
# apt's only source is a folder with the packages that the install page asks for.
ARG BASE_IMAGE
FROM ${BASE_IMAGE} AS slurm
ENV DEBIAN_FRONTEND=noninteractive
RUN printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d && \
    echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/image && \
    printf '%s\n' 'APT::Install-Recommends "false";' 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/image && \
    apt-get update -qq && \
    apt-get install -qq slurmctld slurmd slurmdbd slurm-client mariadb-server munge iproute2 procps tini sudo \
      python3-pytest python3-yaml >/dev/null && \
    apt-get clean

FROM slurm AS mirror
WORKDIR /srv/mirror
RUN for file in /etc/apt/sources.list /etc/apt/sources.list.d/*; do \
      [ ! -f "$file" ] || sed -i -e 's/^Types: deb$/Types: deb deb-src/' -e 's/^deb \(.*\)/&\ndeb-src \1/' "$file"; \
    done && \
    apt-get update -qq && \
    apt-get source -qq --download-only "slurm-wlm=$(dpkg-query -W -f '${source:Version}' slurmctld)" && \
    apt-get install -qq --download-only -o Dir::Cache::archives=/srv/mirror g++ cmake make pkgconf git dpkg-dev tzdata \
      libcctz-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libpq-dev libre2-dev libsqlite3-dev libyaml-cpp-dev \
      nlohmann-json3-dev ninja-build ccache && \
    apt-get install -qq apt-utils >/dev/null && \
    apt-ftparchive packages . >Packages && apt-ftparchive sources . >Sources

FROM slurm
COPY --from=mirror /srv/mirror /srv/mirror
RUN rm -f /etc/apt/sources.list.d/* && \
    printf '%s [trusted=yes] file:/srv/mirror ./\n' deb deb-src >/etc/apt/sources.list && apt-get update -qq
ENV LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1
