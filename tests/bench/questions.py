"""How soon the controller answers a user, and what one user's flood of questions costs it and the others."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from clocks import compare
from harness.budgets import Bank
from harness.ledgers import JOBCOMP
from minislurm import Cluster, Site, run

QUESTIONS = ["balance", "why", "limits", "publish", "explain -- sbatch --gpus=1 --wrap=true", "report", "export"]
FLOODERS = 16
SECONDS = 10


def answer_time(question):
    def once():
        began = time.monotonic()
        run("tollgate", *question.split(), user="alice")
        return time.monotonic() - began

    return statistics.median(once() for _ in range(5))


def cpu_seconds(pid):
    """The process's own, without its children's."""
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_flood(pid, question):
    words = ["timeout", "300", "sh", "-c", f"while :; do tollgate {question}; done"]
    floods = [subprocess.Popen(words, user="bob", cwd="/", stdout=subprocess.DEVNULL) for _ in range(FLOODERS)]
    time.sleep(SECONDS)  # to use up what a user may take at once
    before = cpu_seconds(pid)
    time.sleep(SECONDS)
    share = (cpu_seconds(pid) - before) / SECONDS
    compare(f"slurmctld under a flood of {question} / the target", 100 * share, 10, "% of a core", at_most=1)
    compare("another user's report meanwhile / the target", answer_time("report"), 1, "s", at_most=1)
    for flood in floods:
        flood.terminate()
        flood.wait()


def main():
    site = Site("capella")
    policy = site.policy().replace("\n  receipts:", "\n  budgets: {when_short: allow}\n  receipts:")
    with Cluster(site.facts(), policy, extra_conf=[JOBCOMP]) as cluster:
        bank = Bank()
        for question in QUESTIONS:
            compare(f"{question.split()[0]} / the target", answer_time(question), 1, "s", at_most=1)
        for question in ("balance", "limits"):
            measure_flood(cluster.controller.pid(), question)
        bank.collector.kill()


if __name__ == "__main__":
    main()
