"""How often our threads wake in an idle controller with all plugins and budgets, and how soon it takes in an edit."""

import re
import time
from collections import Counter
from pathlib import Path

from clocks import compare
from harness.budgets import Bank, budget_policy, wait_for_figures
from harness.gate import with_gate
from harness.ledgers import JOBCOMP
from harness.policies import LOADED
from minislurm import Cluster, Site, paths, sbatch, submitted_job, wait_until

SECONDS = 10
# The threads stay busy for 3 s after the last event.
CALM_AFTER = 6


def switches(pid):
    """The context switches of each of our threads so far, by its name."""
    counts = Counter()
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            status = (task / "status").read_text()
        except (FileNotFoundError, ProcessLookupError):  # one of Slurm's has ended
            continue
        name = status.split()[1]
        if name.startswith("tollgate-"):
            counts[name] += sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", status)))
    return counts


def count_wakeups(controller):
    pid = controller.pid()
    time.sleep(CALM_AFTER)
    before = switches(pid)
    time.sleep(SECONDS)
    counts = switches(pid) - before
    assert {"tollgate-runs", "tollgate-names"} <= set(before), before
    compare("wake-ups when idle / the target", counts.total() / SECONDS, 20, "/s", at_most=1)
    print("  " + ", ".join(f"{name} {count / SECONDS}" for name, count in counts.most_common()))


def time_edit(controller, policy):
    """It is made in place, and so has to settle."""
    time.sleep(CALM_AFTER)
    log = controller.log.from_now()
    began = time.monotonic()
    paths.POLICY.write_text(policy)
    log.wait_for(LOADED)
    return time.monotonic() - began


def main():
    conf = [JOBCOMP, "PartitionName=free Nodes=c[1-2]"]
    with Cluster(with_gate(Site("capella").facts()), budget_policy(), extra_conf=conf) as cluster:
        bank = Bank()
        account = bank.new_account(1000)
        job = submitted_job(sbatch(f"-A {account} -p free -t1", "alice", "true"))
        wait_until(lambda: job.record()["JobState"] == "COMPLETED", "the job")
        wait_for_figures(account, 1000, 0)
        count_wakeups(cluster.controller)
        edited = budget_policy(rules="[{id: walltime, limit: {time: 2h}}]")
        for what, policy in [("a rule", edited), ("a price", edited.replace("3600", "7200"))]:
            compare(
                f"an edit of {what} in force / the target", time_edit(cluster.controller, policy), 2, "s", at_most=1
            )
        bank.collector.kill()


if __name__ == "__main__":
    main()
