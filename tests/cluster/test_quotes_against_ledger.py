"""Random jobs: the quote bounds the ledger's charge, and the receipt matches it.

The long form is TOLLGATE_QUOTED_JOBS=300; TOLLGATE_SEED gives other jobs.
"""

import os
import re
import shlex
from fractions import Fraction
from pathlib import Path

from harness.cli import tollgate
from harness.random_requests import SEED, RequestGenerator
from harness.receipts import PRINT_VARIABLES, output_path, quote_in, receipts_in, variables_in
from minislurm import load_facts, run, submitted_job, wait_until

JOBS = int(os.environ.get("TOLLGATE_QUOTED_JOBS", 16))
FACTS = load_facts(Path(__file__).parent / "data/mixed-cluster.yaml")

# Every job asks for ten minutes. In `lean` and `fenced` it pays for them all, however soon it ends.
POLICY = """\
version: 1
gpu_types: {a100: {memory: 40G}, h100: {memory: 80G}, l40: {memory: 48G}}
billing:
  unit: SU
  weights: false
  receipts: true
  cards:
    - prices:
        - match: {partition: smt}
          per_hour: max(job.cpus, ceil(job.memory / 2GiB))
        - match: {partition: [lean, fenced]}
          per_hour: {node: 3, cpu: 1/3, memory: 1/8, gpu: 5}
          minimum: 10m
        - match: {partition: gpu-defaults}
          combine: max
          per_hour: {cpu: 1, memory: 1/4, gpu: 12, gpu:h100: 36}
        - per_hour: {cpu: 1, memory: 1/7, gpu:a100: 20, gpu:h100: 50, gpu:l40: 9, gres/shard: 2}
      factors:
        - {when: job.nodes >= 3, times: 3/4}
        - {match: {state: FAILED}, times: 5/4}
"""


def sacct_rows(*jobs):
    fields = "JobIDRaw,JobID,Cluster,User,Account,Partition,QOS,State,Submit,Start,End,ElapsedRaw,AllocTRES"
    return run(
        "env", "SLURM_TIME_FORMAT=%s", "sacct", "-aXDP", "--noconvert", f"-o{fields}", "-j", ",".join(jobs)
    ).stdout


def submit_random_jobs(alice):
    """Every third is an array task, whose node must do without the controller. Every fifth has its GPU picked."""
    generator = RequestGenerator(FACTS, SEED)
    jobs = {}
    while len(jobs) < JOBS:
        options = shlex.join(generator.resources().options) + (" --array=0" if len(jobs) % 3 == 0 else "")
        options += " --gpu-mem=45G" if len(jobs) % 5 == 4 else ""
        if not alice.sbatch(f"--test-only {options}").ok:
            continue
        script = f"{PRINT_VARIABLES}; sleep 1; exit {len(jobs) % 2}"
        result = alice.sbatch(f"{options} --quote --time=10 --output=slurm-%j.out", script)
        if result.ok:
            jobs[submitted_job(result).id] = (options, quote_in(result))
    return jobs


def run_all(jobs):
    """Gives up on those that Slurm has taken but does not start on idle nodes."""
    idle_looks = 0

    def nothing_will_start():
        nonlocal idle_looks
        states = run("squeue", "--noheader", "--format=%T").stdout.split()
        idle_looks = idle_looks + 1 if set(states) == {"PENDING"} else 0
        return not states or idle_looks > 100

    wait_until(nothing_will_start, "the jobs to end", seconds=60 + 5 * len(jobs))
    return [job for job in jobs if output_path(job).exists()]


def test_quotes_bound_the_ledger_and_receipts_match_it(clusters, alice, tmp_path):
    clusters.boot(FACTS, POLICY)
    for old in output_path("").parent.glob("slurm-*.out"):
        old.unlink()
    jobs = submit_random_jobs(alice)
    ran = run_all(jobs)
    assert len(ran) >= 0.8 * JOBS
    wait_until(lambda: len(re.findall(r"\|(?:COMPLETED|FAILED)\|", sacct_rows(*ran))) == len(ran), "sacct to have them")
    (tmp_path / "sacct.txt").write_text(rows := sacct_rows(*ran))
    ledger = ["--ledger", tmp_path / "ledger.db"]
    assert (imported := tollgate("import", *ledger, tmp_path / "sacct.txt")).ok, str(imported)

    estimates = reached = lag = 0
    for row in rows.splitlines()[1:]:
        job, *_, seconds, tres = row.split("|")
        options, quote = jobs[job]
        output = output_path(job).read_text()
        [receipt] = receipts_in(output)
        case = f"{options}\n{row}\n{output}"
        report = tollgate("report", *ledger, "--job", job, "--json").stdout
        charge = Fraction(re.search(r'"exact": *"([\d/]+)"', report)[1])
        has_minimum = re.search(r"\|(lean|fenced)\|", row)
        per_hour = charge * 3600 / (600 if has_minimum else int(seconds))
        assert charge <= per_hour / 6 <= quote, case
        reached += per_hour / 6 * (1 if "FAILED" in row else Fraction(5, 4)) == quote
        estimates += receipt.doubts_the_run
        if receipt.doubts_the_run:
            assert "--array" in options and "node=1," not in tres + ",", case
            continue
        assert receipt.per_hour == per_hour and 1 <= receipt.seconds <= int(seconds), case
        lag = max(lag, int(seconds) - receipt.seconds)
        assert receipt.cost == per_hour * (600 if has_minimum else receipt.seconds) / 3600, case
        if "node=1," in tres + "," and "COMPLETED" in row:
            assert Fraction(variables_in(output)[0].split("|")[0]) == per_hour, case
    print(f"{len(ran)} jobs ran; {reached} quotes were reached; {estimates} receipts were estimates")
    print(f"the other receipts were at most {lag} s short of the ledger")
    assert reached >= len(ran) / 4
