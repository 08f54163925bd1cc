"""The plugins are there, and the engine that they load is missing or of another release."""

import pytest

from harness.engine import ENGINE, copy_with_other_boundary, without
from harness.ledgers import JOBCOMP
from harness.policies import time_limit_policy
from harness.user import assert_refused
from minislurm import run, wait_until


@pytest.mark.parametrize(
    "is_missing, cause",
    [(True, f"the engine does not load: {ENGINE}: "), (False, "run `tollgate-build-plugins --install`")],
    ids=["missing", "mismatched"],
)
def test_the_controller_stays_up_and_says_why_it_refuses_and_no_node_drains(boot_capella, alice, is_missing, cause):
    plugins = [JOBCOMP, "BurstBufferType=burst_buffer/tollgate"]
    cluster = boot_capella(time_limit_policy(2), extra_conf=plugins, nodes_per_group=1)
    waiting = alice.submit("--begin=now+3600", "srun true")
    run("scontrol", "update", f"JobId={waiting.id}", "StartTime=now+3")
    cluster.controller.stop()

    files = ENGINE, ENGINE.with_name("tollgate-spank.so")
    with without(*files) as originals:
        for original, file in zip(originals, [] if is_missing else files):
            copy_with_other_boundary(original, file)
        log = cluster.controller.log.from_now()
        cluster.controller.start()
        refused = alice.sbatch("--time=1")
        assert not refused.ok and "please tell the cluster's administrators" in refused.stderr, str(refused)
        assert cause in refused.stderr and "tollgate: every job is refused" in log.text()
        wait_until(lambda: waiting.record()["JobState"] == "COMPLETED", "the waiting job to run")
        cluster.wait_for_idle_nodes()

    cluster.controller.restart()
    assert_refused(alice.sbatch("--time=3:00:00"), "walltime")
