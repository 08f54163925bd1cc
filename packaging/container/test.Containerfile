# The development image, with what only tests talk to. A build or a demo does not wait for these.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}

RUN apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
      ansible-core python3-aiosmtpd slurmrestd >/dev/null && \
    rm -rf /var/lib/apt/lists/* && apt-get clean
