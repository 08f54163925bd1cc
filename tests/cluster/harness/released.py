"""The files that earlier releases wrote, and how today's results are held against their own."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"


@dataclass(frozen=True)
class Release:
    name: str
    # The keys whose values it got wrong.
    mended: tuple[str, ...] = ()

    @property
    def folder(self):
        return FIXTURES / self.name

    def json(self, name):
        return json.loads((self.folder / name).read_text())

    def commands(self):
        """The arguments of `tollgate` that printed each file of outputs/."""
        return dict(line.split(maxsplit=1) for line in (self.folder / "commands.txt").read_text().splitlines())

    def decisions(self):
        """The whole decision log, oldest first."""
        files = [*sorted(self.folder.glob("state/decisions/*.jsonl")), self.folder / "state/decisions.jsonl"]
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]


# On update, 417756a showed no value where the controller reads Slurm's default.
FIRST = Release("417756a", mended=("requeue",))
WITH_BUDGETS = [Release("b5cbfc0")]
RELEASES = [FIRST, *WITH_BUDGETS]


def for_each_release(releases=RELEASES):
    return pytest.mark.parametrize("release", releases, ids=lambda release: release.name)


def assert_keeps(saved, current, free=(), place="$"):
    """`current` may have more keys than `saved`. Those in `free` must be there, with any value."""
    if isinstance(saved, dict) and isinstance(current, dict):
        for key, value in saved.items():
            assert key in current, f"{place} has lost {key}"
            if key not in free:
                assert_keeps(value, current[key], free, f"{place}.{key}")
    elif isinstance(saved, list) and isinstance(current, list):
        assert len(current) == len(saved), place
        for index, pair in enumerate(zip(saved, current)):
            assert_keeps(*pair, free, f"{place}[{index}]")
    else:
        assert current == saved, place
