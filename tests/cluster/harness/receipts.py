"""What users read: quotes, the job's variables and receipts."""

import re
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from minislurm import run, wait_until

PRINT_VARIABLES = 'echo "vars $TOLLGATE_RATE|$TOLLGATE_UNIT|$TOLLGATE_GPU_MEMORY|$TOLLGATE_GPU_SHARE"'
OWN_COPY = "the prices are from this node's copy of the policy"
_AMOUNT = r"([\d.]+) \S+(?: \(exactly ([\d/]+)\))?"


def _exact(match):
    return Fraction(match[2] or match[1])


def quote_in(result):
    """For a heterogeneous job, the whole job's."""
    return _exact(list(re.finditer(r"quote: .*at most " + _AMOUNT, result.stderr))[-1])


def variables_in(text):
    return re.findall(r"^vars (.*)$", text, re.MULTILINE)


@dataclass(frozen=True)
class Receipt:
    text: str
    # Why it is an estimate; empty if it is none.
    doubt: str
    held: list[str]
    per_hour: Fraction
    seconds: int
    cost: Fraction

    @property
    def doubts_the_run(self):
        """Without the gate, every receipt doubts its prices."""
        return self.doubt not in ("", OWN_COPY)


def _receipt(text):
    times = re.findall(r"time: (?:(\d+)m)?(?:(\d+)s)? at ([\d./]+) ", text)
    return Receipt(
        text,
        doubt="".join(re.findall(r"\(an estimate: (.*)\)", text)),
        held=re.findall(r"held: (.*)", text),
        per_hour=sum(Fraction(rate) for *_, rate in times),
        seconds=int(times[0][0] or 0) * 60 + int(times[0][1] or 0),
        cost=_exact(re.search("cost: " + _AMOUNT, text)),
    )


def receipts_in(text):
    return [_receipt(part) for part in text.split("\ntollgate receipt for job ")[1:]]


def output_path(name, user="alice"):
    return Path(f"/home/{user}/slurm-{name}.out")


def wait_for_end(*jobs):
    ids = ",".join(job.id for job in jobs)
    wait_until(lambda: not run("squeue", "--noheader", f"--jobs={ids}").stdout, f"jobs {ids} to end")


def output_of(job):
    wait_for_end(job)
    return output_path(job.id).read_text()


def questions_to_controller():
    """How many requests for information slurmctld has had, by their type."""
    counts = re.findall(r"(REQUEST_\w*INFO\w*) +\( *\d+\) count:(\d+)", run("sdiag").stdout)
    return Counter({name: int(count) for name, count in counts if name != "REQUEST_STATS_INFO"})
