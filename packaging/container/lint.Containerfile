# The development image, with the linters and with Clang for the fuzzer. A build or a demo does not wait for these.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}

RUN apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
      clang libclang-rt-dev clang-format clang-tidy shellcheck flake8 black mypy python3-typeshed >/dev/null && \
    rm -rf /var/lib/apt/lists/* && apt-get clean
