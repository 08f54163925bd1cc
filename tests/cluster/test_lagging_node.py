"""After a point upgrade of Slurm, the old SPANK plugin does all that public calls allow."""

import re
from fractions import Fraction
from pathlib import Path

import pytest

from harness.gate import with_gate
from harness.receipts import (
    OWN_COPY,
    PRINT_VARIABLES,
    output_of,
    output_path,
    questions_to_controller,
    receipts_in,
    variables_in,
)
from minislurm import Site, paths, run, wait_until

pytestmark = pytest.mark.core

SOURCE = Path("/opt/slurm-source")
SLICE = "1/7|GPU-hour|11264|1/7"


@pytest.fixture(scope="module")
def old_plugin(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for part in ("src", "slurm"):
        (source / part).symlink_to(SOURCE / part)
    (source / "META").write_text(re.sub(r"(Micro:\s*)\d+", r"\g<1>99", (SOURCE / "META").read_text()))
    folder = Path("/tmp/old-plugins")
    run("tollgate-build-plugins", "--out", folder, source)
    return folder / "spank_tollgate.so"


@pytest.mark.parametrize("has_gate", [True, False])
def test_a_job_has_its_options_variables_and_receipt(clusters, old_plugin, alice, has_gate):
    site = Site("capella")
    cluster = clusters.boot(with_gate(site.facts()) if has_gate else site.facts(), site.policy())
    (paths.CONFIG / "plugstack.conf").write_text(f"required {old_plugin}\n")
    assert "over --max-cost" in alice.sbatch("--gres=gpu:1 --max-cost=1").stderr

    script = f"{PRINT_VARIABLES}; srun /bin/sh -c '{PRINT_VARIABLES}'"
    output = output_of(alice.submit("-p capella-interactive --gres=gpu:1", script))
    (receipt,) = receipts_in(output)
    assert variables_in(output) == [SLICE, SLICE]
    assert receipt.per_hour == Fraction(1, 7) and receipt.doubt == ("" if has_gate else OWN_COPY)

    wide = output_of(alice.submit("-N2 --gres=gpu:1", f"srun /bin/sh -c '{PRINT_VARIABLES}'"))
    assert variables_in(wide) == ["2|GPU-hour|96256|1" if has_gate else "|||"] * 2

    def receipted(name):
        path = output_path(name)
        return wait_until(lambda: path.exists() and "cost: " in path.read_text() and path.read_text(), "the receipt")

    # The last task has the id of the array, whose other task still waits.
    array = alice.submit("-p capella-interactive --gres=gpu:1 --hold --array=1-2", PRINT_VARIABLES)
    run("scontrol", "update", f"JobId={array.id}_1", "Comment=split")
    before = questions_to_controller()
    alice.release(alice.submit("--hold --begin=now+1day --gres=gpu:1"))
    for_a_release = (questions_to_controller() - before).total()
    run("scontrol", "release", f"{array.id}_2")
    assert variables_in(receipted(f"{array.id}_2")) == [SLICE]
    before = questions_to_controller()
    run("scontrol", "release", f"{array.id}_1")
    receipted(f"{array.id}_1")
    assert (questions_to_controller() - before).total() == for_a_release + (0 if has_gate else 1)

    go = paths.BOOT / "go"
    job = alice.submit("-p capella-interactive --gres=gpu:1", f"echo up; until [ -e {go} ]; do sleep 0.1; done")
    wait_until(lambda: output_path(job.id).exists() and "up" in output_path(job.id).read_text(), "the script")
    cluster.controller.stop()
    go.touch()
    assert receipts_in(receipted(job.id))[0].per_hour == Fraction(1, 7)
    cluster.controller.start()
