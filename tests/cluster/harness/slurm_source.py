"""The source of the installed Slurm, and one that stands for another release."""

import re
import shutil
from pathlib import Path

SOURCE = Path("/opt/slurm-source")


def source_of_release(folder, version, original=SOURCE):
    """A copy of the headers, under another version."""

    def all_but_headers(parent, names):
        return [name for name in names if not name.endswith(".h") and not Path(parent, name).is_dir()]

    for part in ("src", "slurm"):
        shutil.copytree(original / part, folder / part, ignore=all_but_headers)
    meta = (original / "META").read_text()
    for key, number in zip(("Major", "Minor", "Micro"), version.split(".")):
        meta = re.sub(rf"({key}:\s*)\d+", rf"\g<1>{number}", meta)
    (folder / "META").write_text(meta)
    return folder
