"""Submissions a second with tollgate and with no plugin."""

import statistics
import time

from clocks import compare
from harness.ledgers import JOBCOMP
from harness.tools import flood
from minislurm import Cluster, Site

PAIRS = 8
JOBS_EACH = 1500
USERS = ["alice", "bob", "carol", "operator1"]


def rate(plugins):
    site = Site("zaratan")
    facts = site.facts()
    # With no plugin nothing routes a GPU job, and Slurm must do the same work in both.
    for partition in facts["partitions"]:
        partition["default"] = partition["name"] == "gpu"
    with Cluster(facts, site.policy(), stock=True, extra_conf=plugins, nodes_per_group=1) as cluster:
        if plugins:
            cluster.publish_balances()
        began = time.perf_counter()
        replies = flood(JOBS_EACH, ["job"], USERS)
        seconds = time.perf_counter() - began
    assert not any(reply.errno for reply in replies), next(reply for reply in replies if reply.errno)
    return len(replies) / seconds


def main():
    ours, stock = [], []
    for pair in range(PAIRS):
        for rates, plugins in [(ours, ["JobSubmitPlugins=tollgate", JOBCOMP]), (stock, [])][:: 1 if pair % 2 else -1]:
            rates.append(rate(plugins))
    compare("submissions: tollgate / no plugin", statistics.median(ours), statistics.median(stock), "/s", at_least=0.97)
    print(f"  {PAIRS} boots each: {min(ours):.0f} to {max(ours):.0f}, and {min(stock):.0f} to {max(stock):.0f}")


if __name__ == "__main__":
    main()
