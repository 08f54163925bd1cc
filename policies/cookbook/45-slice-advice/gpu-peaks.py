"""gpu-peaks.py TABLE: writes the most GPU memory, in MiB, that a job of each user took in the last 14 days.

Unknown is not 0, so a user has no row if one of their GPU jobs is unfinished, ran on MIG, or has no gres/gpumem or 0.
"""

from __future__ import annotations

import itertools
import json
import os
import re
import subprocess
import sys
import tempfile

SACCT = "sacct --allusers --duplicates --noheader --parsable2 --noconvert --starttime=now-14days".split()
# TRESUsageInTot adds up the peaks of a step's tasks, which may share a GPU.
FORMAT = "--format=JobID,User,Start,End,AllocTRES,TRESUsageInTot"
GPU = re.compile(r"gres/(gpu|shard|mps)[:=]")
MIG = re.compile(r"gres/gpu:[^=,]*\dg\.\d+gb")


def peak_of(job: dict[str, str], steps: list[dict[str, str]]) -> int | None:
    """In bytes, with steps that ran at the same time added up. None if it is unknown."""
    if MIG.search(job["tres"]) or not job["end"].isdigit():
        return None
    changes = []
    for step in steps:
        used = re.search(r"gres/gpumem=(\d+)(,|$)", step["usage"])
        if used and step["start"].isdigit() and step["end"].isdigit():
            start, end = int(step["start"]), int(step["end"])
            changes += [(start, int(used[1])), (max(end, start + 1), -int(used[1]))]
        elif GPU.search(step["tres"]) and not step["id"].endswith(".extern"):
            return None
    return max(itertools.accumulate(change for _, change in sorted(changes)), default=0) or None


def peaks_in(text: str) -> dict[str, int]:
    jobs: list[tuple[dict[str, str], list[dict[str, str]]]] = []
    peaks: dict[str, list[int | None]] = {}
    for line in text.splitlines():
        fields = line.split("|")
        row = dict(zip(["id", "user", "start", "end", "tres", "usage"], fields))
        is_step = "." in row["id"]
        if len(fields) != 6 or (is_step and not jobs):
            raise ValueError(f"sacct printed {line!r}")
        if is_step:
            jobs[-1][1].append(row)
        else:
            jobs.append((row, []))
    for job, steps in jobs:
        if GPU.search(job["tres"]):
            peaks.setdefault(job["user"], []).append(peak_of(job, steps))
    return {user: (max(filter(None, found)) + 2**20 - 1) // 2**20 for user, found in peaks.items() if all(found)}


def write_table(path: str) -> None:
    environment = dict(os.environ, SLURM_TIME_FORMAT="%s")
    sacct = subprocess.run([*SACCT, FORMAT], env=environment, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    table = json.dumps(peaks_in(sacct.stdout), indent=1, sort_keys=True, ensure_ascii=False)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path) or ".") as folder:
        with open(os.path.join(folder, "draft"), "w", encoding="utf-8") as draft:
            draft.write(table + "\n")
        os.chmod(draft.name, 0o644)
        os.replace(draft.name, path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        write_table(sys.argv[1])
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"gpu-peaks: {sys.argv[1]} is left as it was: {error}")
