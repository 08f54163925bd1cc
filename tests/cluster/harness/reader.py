"""Does what a page of the manual says, on the running cluster."""

import difflib
import os
import re
import shutil
from pathlib import Path

from minislurm import paths, run

from .pages import Page

_STAND_INS = Path(__file__).with_name("bin")
# A command, which a backslash continues, and the lines up to the next.
_SESSION = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)

# What differs from one run to the next. A time of day counts only after its date, so a time limit is compared.
_MASKS = {
    "TIME": r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?([+-]\d\d:\d\d|Z)?",
    "DATE": r"\b\d{4}-\d\d-\d\d\b",
    "MEASURED": r"\b[\d.]+ (µs|ms)\b|\b\d\w* ago\b|\bjust now\b",
    "ID": r"(?<=\b[Jj]ob )\d+",
    "HASH": r"\b[0-9a-f]{16}\b",
    "PATH": r"/tmp/[\w.-]+",
    "VERSION": r"(?<=Slurm )\d\d\.\d\d\.\d+",
}


def masked(output):
    """Its lines as they are compared. Spacing is free, since a column is as wide as what is masked in it."""
    for name, pattern in _MASKS.items():
        output = re.sub(pattern, f"<{name}>", output)
    return [" ".join(line.split()) for line in output.strip().splitlines()]


def _whole_policy(text):
    if text.lstrip().startswith("- "):
        text = "rules:\n" + text
    return text if re.search(r"^version:", text, re.MULTILINE) else "version: 1\n" + text


def _difference(block, real):
    return "\n".join(difflib.unified_diff(masked(block.text), masked(real), block.place, "real output", lineterm=""))


class Reader:
    """Works in an empty folder. `setting` is shell code that precedes every command.

    With TOLLGATE_PASTE=1, output that differs from a page's is written into the page, and is no failure.
    """

    def __init__(self, setting="", seconds=60):
        self.folder = Path("/srv/work")
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self.folder.chmod(0o1777)
        self._setting = setting
        self._seconds = seconds
        for name in ("systemctl", *([] if shutil.which("sudo") else ["sudo"])):
            shutil.copy(_STAND_INS / name, "/usr/local/bin")

    def follow(self, page, test=None):
        """Takes the blocks that are the file `test`'s to run."""
        page = Page(page) if isinstance(page, str) else page
        name = test and str(Path(test).relative_to(paths.CHECKOUT))
        to_paste = {}
        for block in page.blocks:
            if (name in block.tests if test else not block.tests) and not block.starts_containers():
                if real := self._take(block):
                    to_paste[block.span] = real
        if not to_paste:
            return
        if os.environ.get("TOLLGATE_PASTE") and (paths.CHECKOUT / page.name).exists():
            page.rewrite(to_paste)
        else:
            raise AssertionError("\n".join(_difference(b, to_paste[b.span]) for b in page.blocks if b.span in to_paste))

    def shell(self, script, user="root"):
        script = f"exec 2>&1; cd {self.folder}\n{self._setting}\n{script}"
        return run("bash", "-e", "-o", "pipefail", "-c", script, user=user, check=False, seconds=self._seconds)

    def _take(self, block):
        """For a console whose output is not the real one, gives the text that it should have."""
        if "file" in block.options or block.language == "yaml":
            self._save(block)
        elif block.language == "sh":
            self._must_pass(block, block.text)
        elif block.language == "console":
            real = "".join(self._type(block, *session) for session in _SESSION.findall(block.text))
            return real if masked(real) != masked(block.text) else None
        return None

    def _type(self, block, command, shown):
        """The command and its output. Only one that the page shows to print something may exit with 1."""
        result = self.shell(command, block.options.get("user", "root"))
        if result.status not in ((0, 1) if shown.strip() else (0,)):
            raise AssertionError(f"{block.place}: `{command}` exited with {result.status}:\n{result.stdout}")
        output = shown if masked(shown) == masked(result.stdout) else result.stdout
        return f"$ {command}\n" + "".join(line.rstrip() + "\n" for line in output.splitlines())

    def _save(self, block):
        path = self.folder / block.options.get("file", "policy.yaml")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a" if block.language == "ini" else "w") as file:
            file.write(block.text if "file" in block.options else _whole_policy(block.text))
        checks = {
            "policy.yaml": f"tollgate check {path}",
            "cluster.yaml": f"tollgate init --cluster {path}",
            "tests.yaml": f"tollgate test {path.parent}",
        }
        if path.name in checks:
            self._must_pass(block, checks[path.name])

    def _must_pass(self, block, script):
        result = self.shell(script, block.options.get("user", "root"))
        if not result.ok:
            raise AssertionError(f"{block.place}: exited with {result.status}:\n{script}\n{result.stdout[-4000:]}")
