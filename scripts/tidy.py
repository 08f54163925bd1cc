"""tidy.py FOLDER runs clang-tidy on the units of that build. A unit that has passed as it stands is not read again."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Our sources are includes of a unity file, so the filter takes in the whole checkout.
TIDY = ["clang-tidy", "--quiet", "--header-filter=^/src/[a-z]", "--extra-arg=-w"]


def fingerprint(unit: dict[str, str]) -> str:
    """Covers all that a result depends on: the checks, the options, and every file that the unit includes."""
    command = shlex.split(re.sub(r" -o \S+", "", unit["command"]))
    rule = subprocess.run([*command, "-M", "-MG"], cwd=unit["directory"], capture_output=True, text=True).stdout
    digest = hashlib.sha256(repr([TIDY, command]).encode())
    digest.update(subprocess.check_output(["clang-tidy", "--version"]))
    for name in ["/src/.clang-tidy", unit["file"], *rule.split()]:
        if (file := Path(unit["directory"], name)).is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()


def passes(folder: Path, unit: dict[str, str]) -> bool:
    mark = folder / "passed" / fingerprint(unit)
    if mark.exists():
        return True
    result = subprocess.run([*TIDY, "-p", str(folder), unit["file"]], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + re.sub(r"(?m)^\d+ warnings? generated\.\n", "", result.stderr), end="", flush=True)
        return False
    mark.touch()
    return True


def main(folder: Path) -> int:
    (folder / "passed").mkdir(exist_ok=True)
    units = json.loads((folder / "compile_commands.json").read_text())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda unit: passes(folder, unit), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
