"""Waits for proof that Slurm and the plugins have had their turn, so that a test can show that nothing happened."""

import time
import uuid

from minislurm import run, wait_until

from .decisions import decisions


def next_second():
    """Slurm dates events to the second, by a clock that may lag a tick."""
    time.sleep(1.05 - time.time() % 1)


def run_marker_job(user, options=""):
    """Gives a job that has run to its end. It is heterogeneous, so it has waited for a pass of backfill."""
    job = user.submit(f"-t1 {options} : -t1 {options}")
    wait_until(lambda: not run("squeue", "--noheader", f"--jobs={job.id}").stdout, f"job {job.id} to end")
    return job


def wait_for_records(user):
    """Returns once the decision log and Slurm's database have all that came before. Each is written in order."""
    name = uuid.uuid4().hex
    job = user.submit(f"--hold -t1 --job-name={name}")
    wait_until(lambda: name in [it["job_name"] for it in decisions("--last=20")], "the marker in the log")
    run("scancel", job.id)
    wait_until(lambda: "CANCELLED" in run("sacct", "-nX", f"--jobs={job.id}").stdout, "the marker in sacct")
