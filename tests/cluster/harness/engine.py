"""Makes the installed engine unusable for the plugins."""

import contextlib
import re
from pathlib import Path

ENGINE = Path("/usr/local/lib/tollgate/tollgate-engine.so")


@contextlib.contextmanager
def without(*files):
    """Whatever takes their places meanwhile is dropped."""
    asides = [file.rename(file.with_suffix(".away")) for file in files]
    try:
        yield asides
    finally:
        for aside, file in zip(asides, files):
            aside.replace(file)


def copy_with_other_boundary(original, copy):
    """Of a plugin or a file of the engine. The version is replaced wherever the compiler has put it."""
    header = Path("/usr/local/share/tollgate/plugins/common/slurm/boundary/version.h").read_text()
    version = int(re.search(r"TG_BOUNDARY_VERSION (\d+)U", header)[1])
    content = original.read_bytes()
    assert version.to_bytes(4, "little") in content
    copy.write_bytes(content.replace(version.to_bytes(4, "little"), (version ^ 1).to_bytes(4, "little")))
