"""Slurm's commands as a user types them, and what a refusal looks like."""

import dataclasses
import re
import shlex

from minislurm import paths, run, sbatch, slurm_release, submitted_job, wait_until
from minislurm.daemons import Log


def refusing_rules(result):
    """The ids of the rules that refused a command, in order. Warnings and notes are left out."""
    if result.ok:
        return []
    return re.findall(r"^(?:\w+: error: )?(?:\d+: )?\s*\[([\w-]+)\] ", result.stdout + result.stderr, re.MULTILINE)


def assert_refused(result, rule, *words):
    assert rule in refusing_rules(result), str(result)
    for expected in words:
        assert expected in result.stdout + result.stderr, str(result)


class User:
    def __init__(self, name):
        self.name = name

    def run(self, command):
        """Slurm 22.05 turns an update down until its database knows the job, and asks for another try."""
        words, results = shlex.split(command), []

        def is_answered():
            results.append(run(*words, user=self.name, check=False))
            return "the DB index is being set" not in results[-1].stderr

        wait_until(is_answered, "the database to know the job")
        return results[-1]

    def sbatch(self, options, script="true"):
        return sbatch(options, self.name, script)

    def submit(self, options, script="true"):
        """The job; a refusal fails the test."""
        return submitted_job(self.sbatch(options, script))

    def update(self, job, changes):
        """Slurm 22.05 can tell the user nothing, so there the reasons are fetched from the controller's log."""
        log = Log(paths.LOGS / "slurmctld.log").from_now()
        result = self.run(f"scontrol update JobId={job.id} {changes}")
        if result.ok or slurm_release() >= "23.02":
            return result
        reasons = wait_until(lambda: re.findall(r"tollgate: update .*?: refusal: (.*)", log.text()), "the refusal")
        return dataclasses.replace(result, stderr="\n".join(reasons))

    def release(self, job):
        result = self.run(f"scontrol release {job.id}")
        assert result.ok, str(result)

    def run_alone(self, options):
        """Submits to an idle cluster and leaves it idle. Gives sbatch's result and, if accepted, the started job."""
        result = self.sbatch(options, script="exec sleep 60")  # a job that has ended no longer shows its GPUs
        if not result.ok:
            return result, None
        job = submitted_job(result)
        try:
            if "--array" in options:  # one task tells as much as a thousand
                run("scontrol", "update", f"JobId={job.id}", "ArrayTaskThrottle=1")
            return result, job.started()
        finally:
            run("scancel", job.id, check=False)
            wait_until(lambda: not run("squeue", "--noheader").stdout, "the queue to empty")
