# The development image, with the tools that build and check packages.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}

RUN apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
      build-essential debhelper lintian systemd '?name(^systemd-dev$)' rpm dnf dnf-plugins-core createrepo-c \
      logrotate prometheus zsh >/dev/null && \
    rm -rf /var/lib/apt/lists/* && apt-get clean
