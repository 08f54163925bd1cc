"""The auditor judges a random workload on real daemons. The long form is TOLLGATE_WORKLOAD=3000."""

import os
import time
from collections import Counter

import pytest

from harness.random_requests import SEED
from harness.workload import Workload
from minislurm import run

JOBS = int(os.environ.get("TOLLGATE_WORKLOAD", 60))
JOBS_A_SEED = min(JOBS, 300)
JOBS_A_ROUND = 60


def assert_no_breach(workload):
    deadline = time.monotonic() + 60
    while (breaches := workload.audit.breaches()) and time.monotonic() < deadline:
        time.sleep(2)
    assert not breaches, "\n".join([*workload.diary, run("squeue", "-o%i %j %a %T %l %r").stdout, *breaches])


@pytest.mark.parametrize("seed", [f"{SEED}-{number}" for number in range(JOBS // JOBS_A_SEED)])
def test_the_guarantees_hold(clusters, spoils_cluster, seed):
    with Workload(seed).on(clusters) as workload:
        for goal in range(JOBS_A_ROUND, JOBS_A_SEED + 1, JOBS_A_ROUND):
            while workload.accepted < goal:
                workload.step()
            assert_no_breach(workload)
        for account in ("science", "physics", "chemistry"):
            workload.grant(account, 10**7)
        assert_no_breach(workload)
        workload.drain()
        assert_no_breach(workload)
        if JOBS > JOBS_A_ROUND:
            workload.wait_for_timeouts()
        workload.cluster.empty_queue()
        assert_no_breach(workload)
    states = Counter(it["state"] for it in workload.audit.seen["runs"])
    print(f"seed {seed}: {workload.accepted} jobs, {states.total()} runs: {dict(states)}")
    assert states["COMPLETED"] >= JOBS_A_SEED // 4
