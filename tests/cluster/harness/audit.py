"""Shows the auditor of tests/audit what sacct, squeue, the ledger and the balances say."""

import json
import re
from datetime import datetime
from fractions import Fraction

from minislurm import run

from .budgets import figures
from .gate import STATE
from .tools import TOOLS

_RUN_COLUMNS = "JobID,JobIDRaw,JobName,Account,Partition,State,AllocCPUS,ReservationId,Start,End,TimelimitRaw,NodeList"
_JOB_COLUMNS = "JobID,Name,Account,PriorityLong,system_comment,TimeLimit,RestartCnt,Reason"


def job_name(max_cost, most_cpus, minutes):
    """Carries what only the owner knows to sacct and squeue. 0 stands for none."""
    return f"cost{max_cost}-cpus{most_cpus}-time{minutes}"


def _intent(name):
    return [int(number) or None for number in re.findall(r"\d+", name)]


def _seconds(clock):
    """Of squeue's [[D-]H:]M:S; None for its words."""
    parts = re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", clock)
    return parts and sum(int(count or 0) * size for count, size in zip(parts.groups(), (86400, 3600, 60, 1)))


def _holder(priority, mark, reason):
    if priority != "0":
        return "no"
    if mark.startswith("tollgate"):
        return "for_funds" if "waits for funds" in mark else "by_gate"
    # Slurm holds a job whose reservation has gone.
    return "by_person" if reason == "JobHeldUser" or "eservation" in reason else "by_nobody"


class Audit:
    """`site` has the members of the auditor's Site, and `max_minutes` each partition's MaxTime."""

    def __init__(self, site, max_minutes, ledger):
        self.site = site
        self.max_minutes = max_minutes
        self.ledger = ledger
        self.jobs = []
        self.grants = []
        self.requests = 0
        self.seen = None

    def _runs(self):
        """By the id that the ledger uses, which for an array's task is not the raw one."""
        # By their ids, since a hold on a job that has just started hides it from a search by time.
        sacct = ["sacct", "-aDXnPL", f"--jobs={','.join(self.jobs)}", f"--format={_RUN_COLUMNS}"]
        for line in run("env", "SLURM_TIME_FORMAT=%s", *sacct).stdout.splitlines():
            job, raw, name, account, partition, state, cpus, reservation, start, end, minutes, nodes = line.split("|")
            if nodes == "None assigned" or not start.isdigit():
                continue
            yield job, {
                "job": int(raw),
                "account": account,
                "partition": partition,
                "state": state.split()[0] if end.isdigit() else "",
                "cpus": int(cpus),
                "is_unpriced": False,
                "is_reserved": reservation not in ("", "0"),
                "start": int(start),
                "end": int(end) if end.isdigit() else 0,
                "time_limit": 60 * (self.max_minutes[partition] if minutes == "Partition_Limit" else int(minutes or 0)),
                "used_when_lowered": 0,  # the workload lowers none after its first minute
                "max_cost": _intent(name)[0],
            }

    def _waiting(self):
        columns = ",".join(f"{name}:|" for name in _JOB_COLUMNS.split(","))
        for line in run("squeue", "--noheader", "--states=PD", f"--Format={columns}").stdout.splitlines():
            job, name, account, priority, mark, limit, restarts, reason = line.split("|")[:8]
            _, most_cpus, minutes = _intent(name)
            most_time = _seconds(limit) or max(self.max_minutes.values()) * 60
            yield {
                "job": int(job),
                "account": account,
                "held": _holder(priority, mark, reason),
                "most_cost": most_cpus * (max(most_time, 60) + self.site["over_time"]),
                "has_preempted": False,
                "asked_time": minutes * 60 if minutes and restarts == "0" else None,
                "time_limit": _seconds(limit),
            }

    def _charges(self, raw_ids):
        for entry in self.ledger.entries():
            if entry["start"]:
                start = int(datetime.fromisoformat(entry["start"]).timestamp())
                job = raw_ids.get(entry["job"], int(entry["job"].split("_")[0]))
                yield {"job": job, "start": start, "amount": int(Fraction(entry["exact"]))}

    def breaches(self):
        """A line for each. One that comes of reading a moving cluster is gone at a later call; a real one stays."""
        waiting = list(self._waiting())
        runs = list(self._runs())
        self.seen = {
            "now": int(datetime.now().timestamp()),
            "grants": self.grants,
            "runs": [it for _, it in runs],
            "waiting": waiting,
            "is_settled": True,
            "charges": list(self._charges({job: it["job"] for job, it in runs})),
            "held": {account: int(figures(account)[1]) for account in {grant["account"] for grant in self.grants}},
            "requests": self.requests + len(runs),
            "log_lines": (STATE / "decisions.jsonl").read_bytes().count(b"\n"),
            "state_bytes": sum(file.stat().st_size for file in STATE.rglob("*.jsonl")),
        }
        lines = f"{json.dumps(self.site)}\n{json.dumps(self.seen)}\n"
        result = run(TOOLS.with_name("audit") / "audit", stdin=lines, check=False)
        assert not result.stderr, str(result)
        return result.stdout.splitlines()
