"""A submission's time in tollgate_before and tollgate together, against that in tollgate alone, on Capella."""

import statistics

from clocks import compare, install_clocks, microseconds_between
from hook import CAPELLA
from minislurm import Cluster, Site, sbatch, submitted_job

ROUNDS = 20
PAIRS = 4
# tollgate_before works only if its name is in the first entry of the list.
FIRST_CLOCK = "tollgate_before"


def samples(plugins):
    site = Site("capella")
    conf = [f"JobSubmitPlugins=clock_{FIRST_CLOCK},{plugins},clock_after"]
    with Cluster(site.facts(), site.policy(), stock=True, extra_conf=conf, nodes_per_group=2):
        for options in CAPELLA.accepted * (ROUNDS + 1):
            submitted_job(sbatch(f"--hold {options}", "alice"))
        return microseconds_between(FIRST_CLOCK, "after", ROUNDS * len(CAPELLA.accepted))


def main():
    install_clocks()
    times = {"tollgate_before,tollgate": [], "tollgate": []}
    for pair in range(PAIRS):
        for plugins in list(times)[:: 1 if pair % 2 else -1]:
            times[plugins] += samples(plugins)
    compare("both plugins / tollgate alone", *map(statistics.median, times.values()), "µs", at_most=2)


if __name__ == "__main__":
    main()
