# The development image, with Ansible for the manual's playbook. A build or a demo does not wait for it.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}

RUN apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ansible-core >/dev/null && \
    rm -rf /var/lib/apt/lists/* && apt-get clean
