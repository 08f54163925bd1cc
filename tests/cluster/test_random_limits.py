"""On random users and set-ups, Slurm starts a job at each limit that `limits` shows, and none just past it.

The jobs are shaped here, and measured by what Slurm gave them. The long form is TOLLGATE_SETUPS=200.
"""

import collections
import itertools
import json
import math
import os
import re

import pytest

from harness.cli import tollgate
from harness.policies import install_policy, rules_policy
from harness.random_requests import SEED
from harness.random_setups import GPU_TYPES, NODES, Setup
from minislurm import JobRecord, TimedOut, paths, run, submitted_job, wait_until
from minislurm.notation import expand_hosts, mebibytes

SETUPS = int(os.environ.get("TOLLGATE_SETUPS", 8))
ENFORCEMENT = {
    "usual": ["AccountingStorageEnforce=associations,limits,qos"],
    "strict": ["AccountingStorageEnforce=associations,limits,qos,safe", "EnforcePartLimits=ANY"],
}
YEAR = 365 * 1440
WATCHED = "id: watched, mode: audit, limit: {time: 1m}"


def words(options):
    return [f"{name}={value}" for name, value in options.items() if value is not None]


def wait_for_empty_queue():
    wait_until(lambda: not run("squeue", "--all", "--noheader").stdout, "the queue to empty")


def measured(record):
    """Each field's most on any node."""
    tres = dict(item.split("=") for item in re.search(r"\s(?:Alloc)?TRES=(\S+)", record.text)[1].split(","))
    gpus = [sum(map(int, re.findall(r"(\d+)\(IDX", line))) for line in re.findall(r"CPU_IDs=.*", record.text)]
    return {
        "time": record.minutes,
        "nodes": int(record["NumNodes"]),
        "cpus": int(tres["cpu"]),
        "cpus_per_node": max(record.cpus_by_node.values()),
        "cpus_per_task": int(record["CPUs/Task"]),
        "gpus": int(tres.get("gres/gpu", 0)),
        "gpus_per_node": max(gpus),
        "memory": float(mebibytes(tres["mem"])),
        "memory_per_node": max(map(int, re.findall(r" Mem=(\d+)", record.text))),
    }


def allocated(user, options):
    """What the job holds on the idle cluster, or why Slurm does not start it. salloc gives either at once."""
    show = ["sh", "-c", "scontrol --all --details show job $SLURM_JOB_ID"]
    result = run("salloc", "--immediate", *words(options), *show, user=user, check=False)
    if not result.stdout:
        return result.stderr
    wait_for_empty_queue()
    record = JobRecord(result.stdout)
    return measured(record) if record.cpus_by_node else record["Reason"]


def submitted(user, options):
    """The same through sbatch, for a job that is either refused or started. Only backfill may start it."""
    tasks = options.get("--array")
    array = {"--array": f"0-{tasks - 1}%1"} if tasks else {}
    result = run("sbatch", *words(options | array), "-o/dev/null", "--wrap=exec sleep 60", user=user, check=False)
    if not result.ok:
        return result.stderr
    job = submitted_job(result)

    try:
        return measured(job.started()) | {"array_size": tasks}
    except TimedOut:
        return job.record()["Reason"]
    finally:
        run("scancel", job.id)
        wait_for_empty_queue()


class Kind:
    """Shapes the jobs of one entry of a partition's `jobs`."""

    def __init__(self, partition, entry, nodes):
        self.limits, self.gpu = entry["limits"], entry["gpu"]
        self.plain = {"--partition": partition, **dict(option.split("=", 1) for option in entry["options"])}
        counts = range(self._least("nodes"), len(nodes) + 1)
        self.spreads = [(count, None) for count in counts]
        self.on_smallest_nodes = {"--exclude": "t1"} if {"c1", "t1"} <= set(nodes) else {}
        # Where nodes differ, the ones that Slurm picks may put a job over a limit.
        if len({name[0] for name in nodes}) > 1:
            self.spreads += [(count, ",".join(it)) for count in counts for it in (nodes[:count], nodes[-count:])]

    def _least(self, field):
        return self.limits.get(field, {}).get("least", 1)

    def _asking(self, field, count, nodes):
        each = math.ceil(count / nodes)
        gpus = {"--gres": None, "--gpus": f"{self.gpu}:{count}"}
        return {
            "time": [{"--time": count}],
            "nodes": [{"--nodes": count}],
            "cpus": [
                {"--ntasks": count},
                {"--ntasks": count, "--ntasks-per-node": each},
                {"--ntasks": nodes, "--cpus-per-task": each},
            ],
            "cpus_per_node": [{"--ntasks": None, "--ntasks-per-node": count}, {"--cpus-per-task": count}],
            "cpus_per_task": [{"--ntasks": None, "--cpus-per-task": count}],
            "gpus": [gpus],
            "gpus_per_node": [{"--gpus": None, "--gres": f"gpu:{self.gpu}:{count}"}],
            "memory": [{"--mem": each}],
            "memory_per_node": [{"--mem": count}],
            "array_size": [{"--array": count}],
        }[field]

    def jobs(self, field, count):
        """Ways to ask for that much, with little of all else."""
        lean = self.plain | {"--time": self._least("time"), "--mem": 1}
        bases = [lean, lean | {"--ntasks": None}]
        is_total = field in ("cpus", "gpus", "memory")
        spreads = [it for it in self.spreads if is_total or it[0] == self.spreads[0][0]]
        found = []
        for (nodes, named), base in itertools.product(spreads, bases):
            for asking in self._asking(field, count, nodes):
                job = {
                    name: it
                    for name, it in (base | {"--nodes": nodes, "--nodelist": named} | asking).items()
                    if it is not None
                }
                if job not in found:
                    found.append(job)
        return found


class Trial:
    def __init__(self, setup, counts):
        self.setup, self.counts, self.faults, self.tried = setup, counts, [], []

    def limits(self, *options):
        result = tollgate("limits", "--json", "--user", self.setup.user, *words(self.setup.asked), *options)
        assert result.status in (0, 1), str(result)
        return json.loads(result.stdout)["partitions"]

    def first_to_start(self, jobs, holds_enough=lambda held: True):
        self.tried = []
        for job in jobs:
            self.counts["jobs"] += 1
            held = (allocated if "--nodes" in job and "--array" not in job else submitted)(self.setup.user, job)
            self.tried.append(f"    {' '.join(words(job))}: {str(held).strip()}")
            if isinstance(held, dict) and holds_enough(held):
                return job
        return None

    def fault(self, text):
        self.faults += [text, *self.tried]

    def check_most(self, kind, field, limit):
        most = limit["most"]

        def reaching(count):
            return self.first_to_start(kind.jobs(field, count), lambda held: held[field] >= count)

        self.counts[limit["by"].split()[0]] += 1
        if not reaching(most):
            self.fault(f"no job starts at {field} {limit}")
        if reaching(most + 1):
            self.fault(f"a job starts past {field} {limit}")

    def check_least(self, kind, field, limit):
        least = limit["least"]

        def within(count):
            return self.first_to_start(kind.jobs(field, count), lambda held: held[field] <= count)

        self.counts["minimum"] += 1
        if not self.first_to_start(kind.jobs(field, least)):
            self.fault(f"no job starts at the least {field} {limit}")
        if within(least - 1):
            self.fault(f"a job starts under {field} {limit}")

    def check_kind(self, kind):
        if not self.first_to_start([kind.plain | kind.on_smallest_nodes]):
            self.fault("the plain job does not start")
            return
        if "time" not in kind.limits and not self.first_to_start(kind.jobs("time", YEAR)):
            self.fault("no limit on time is shown, but there is one")
        for field, limit in kind.limits.items():
            if limit["most"] is not None:
                self.check_most(kind, field, limit)
            if "least" in limit:
                self.check_least(kind, field, limit)

    def check_closed(self, partition, gpu):
        """No small job starts, whichever account and QOS it names."""
        small = {"--partition": partition, "--time": 1, "--mem": 1, "--gres": gpu and f"gpu:{gpu}:1"}
        jobs = [
            small | {"--account": account, "--qos": qos, "--nodes": nodes, "--ntasks": tasks} | self.setup.asked
            for account in self.setup.accounts
            for qos in self.setup.qos
            for nodes, tasks in ((1, 1), (1, 2), (2, 2))
        ]
        self.counts["closed"] += 1
        if self.first_to_start(jobs):
            self.fault("a job starts that is not offered")

    def run(self, folder):
        shown = self.limits()
        (folder / "cluster.yaml").write_text(run("tollgate", "snapshot").stdout)
        if self.limits("--cluster", folder / "cluster.yaml") != shown:
            self.faults.append("the cluster file gives other limits")
        entries = {(it["name"], entry["gpu"]): entry for it in shown for entry in it["jobs"]}
        for name, keys in self.setup.partitions.items():
            for gpu in [None, *GPU_TYPES[keys["Nodes"]]]:
                if entry := entries.get((name, gpu)):
                    self.check_kind(Kind(name, entry, expand_hosts(keys["Nodes"])))
                elif "Hidden" not in keys:
                    self.check_closed(name, gpu)
        return "\n".join([str(self.setup), *self.faults]) if self.faults else None


def boot(clusters, setups, conf):
    facts = {
        "version": 1,
        "name": "limited",
        "settings": {"def_mem_per_cpu": "500M"},
        "nodes": NODES,
        "partitions": [{"name": "admins", "nodes": "ALL"}],
        "users": [{"name": setup.user} for setup in setups],
    }
    cluster = clusters.boot(facts, rules_policy(WATCHED), extra_conf=[*conf, "MaxArraySize=20"])
    run("scontrol", "update", "PartitionName=admins", "RootOnly=YES")
    for setup in setups:
        setup.fill_database()
    run("sacctmgr", "--immediate", "add", "qos", "last")
    wait_until(lambda: "QOS=last" in run("scontrol", "show", "assoc_mgr", "flags=qos").stdout, "the database's news")
    return cluster


@pytest.mark.parametrize("enforcement", ENFORCEMENT)
def test_slurm_starts_a_job_at_each_limit_and_none_past_it(clusters, enforcement, tmp_path):
    numbers = range(list(ENFORCEMENT).index(enforcement), SETUPS, len(ENFORCEMENT))
    setups = [Setup(SEED, number) for number in numbers]
    cluster = boot(clusters, setups, ENFORCEMENT[enforcement])
    counts, faults = collections.Counter(), []
    for setup in setups:
        setup.create_partitions()
        install_policy(cluster, rules_policy(WATCHED, *setup.rules) + f"# {setup.user}\n")
        # New partitions make the controller load the old policy again.
        policy = json.loads(tollgate("check", "--json", paths.POLICY).stdout)["hash"]
        wait_until(lambda: f"(hash {policy}," in cluster.controller.log.text(), "the policy")
        faults.append(Trial(setup, counts).run(tmp_path))
        setup.delete_partitions()
    print(f"seed {SEED}, {len(setups)} set-ups: {dict(counts)}")
    assert not any(faults), "\n\n".join(filter(None, faults))
