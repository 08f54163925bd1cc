"""Random jobs wait for busy nodes and are moved between partitions. The gate's count of misses is the oracle.

The long form is TOLLGATE_STARTS=3000.
"""

import os
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.gate import logged_starts, metric, wait_for_metric, with_gate
from harness.passes import wait_for_records
from harness.policies import rules_policy
from harness.random_requests import SEED, RequestGenerator
from minislurm import load_facts, run, submitted_job
from minislurm.notation import mebibytes

STARTS = int(os.environ.get("TOLLGATE_STARTS", 60))
STARTED = 'decisions_total{hook="start",verdict="accept"}'
LIMITS = {"node": 4, "cpu": 56, "gres/gpu": 10, "mem": 200000}
POLICY = rules_policy("id: size, limit: {nodes: 4, cpus: 56, gpus: 10, memory: 200000MiB, cpus_per_node: 26}")
FOREVER = {"start": "2025-01-01T00:00", "end": "2035-01-01T00:00"}
JOBS_IN_A_ROUND = 80


def facts():
    cluster = with_gate(load_facts(Path(__file__).parent / "data/mixed-cluster.yaml"))
    cluster["nodes"].append({**cluster["nodes"][2], "names": "r[1-2]"})
    cluster["partitions"] += [
        {"name": "sockets", "nodes": "s[1-3],g[1-3]", "select_type_parameters": "CR_Socket_Memory"},
        {"name": "reserved-a", "nodes": "r1", "def_mem_per_cpu": "2000M"},
        {"name": "reserved-b", "nodes": "r2", "def_mem_per_gpu": "3000M", "def_cpus_per_gpu": 2},
    ]
    cluster["reservations"] = [
        {"name": name, "nodes": name, "partition": f"reserved-{letter}", **FOREVER}
        for name, letter in [("r1", "a"), ("r2", "b")]
    ]
    return cluster


def submit_and_move(request, target):
    """The job's id and how it was made, or None if it is refused."""
    begin = ["--begin=now+1"] if target else []
    result = run("sbatch", *request.options, *begin, "-o/dev/null", "--wrap=sleep 0.2", user=request.user, check=False)
    if not result.ok:
        return None
    job, made = submitted_job(result), f"sbatch {shlex.join(request.options)}"
    if (
        target
        and run("scontrol", "update", f"JobId={job.id}", f"Partition={target}", user=request.user, check=False).ok
    ):
        made += f" ; scontrol update Partition={target}"
    return int(job.id), made


def wait_while_jobs_run():
    idle_since = time.monotonic()
    while time.monotonic() - idle_since < 1.5:
        states = run("squeue", "--noheader", "--format=%T").stdout.split()
        if not states:
            return
        idle_since = idle_since if set(states) == {"PENDING"} else time.monotonic()
        time.sleep(0.2)


def jobs_over_a_limit():
    """By Slurm's own accounting, which does not depend on how the gate reads an allocation."""
    rows = run("sacct", "-anXP", "--format=JobIDRaw,AllocTRES").stdout.split()
    held = {row.split("|")[0]: dict(it.split("=") for it in row.split("|")[1].split(",") if it) for row in rows}
    amount = {"mem": lambda text: float(mebibytes(text))}
    return [
        int(job)
        for job, tres in held.items()
        if any(amount.get(name, int)(tres[name]) > most for name, most in LIMITS.items() if name in tres)
    ]


def test_no_job_gets_more_than_its_forecast_or_a_limit(clusters, alice):
    cluster = clusters.boot(facts(), POLICY, files={"plugstack.conf": ""})
    generator = RequestGenerator(cluster.facts, SEED, cluster.running_nodes)
    made = {}
    wait_for_metric(STARTED, 0)
    while metric(STARTED) < STARTS:
        requests = [generator.waiting() for _ in range(JOBS_IN_A_ROUND)]
        with ThreadPoolExecutor(3) as pool:
            made.update(filter(None, pool.map(lambda pair: submit_and_move(*pair), requests)))
        wait_while_jobs_run()
        run("scancel", "--state=PENDING")
    wait_for_records(alice)
    misses = [
        f"{made[start['job_id']]}\n  in {start['partition']}: {'. '.join(it['message'] for it in start['findings'])}"
        for start in logged_starts()
    ]
    over = [made[job] for job in jobs_over_a_limit()]
    stopped = metric('decisions_total{hook="start",verdict="refuse"}')
    print(f"seed {SEED}: {metric(STARTED)} started, {metric('forecast_misses_total')} misses, {stopped} stopped")
    assert not over, "\n".join(over)
    assert not misses, "\n".join(misses)
