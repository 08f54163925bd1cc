"""The cookbook's slice advice on the real controller, with a table that an ordinary user writes."""

import json
import shutil
import time

from harness.cli import tollgate
from harness.policies import install_policy, time_limit_policy
from minislurm import paths, run, submitted_job, wait_until

RECIPE = paths.CHECKOUT / "policies/cookbook/45-slice-advice"


def problems():
    status = json.loads(tollgate("status", "--json").stdout)
    return "\n".join(status["controller"]["problems"])


def test_a_table_is_written_from_sacct_goes_live_and_outlasts_a_fault(boot_capella, alice):
    cluster = boot_capella((RECIPE / "policy.yaml").read_text())
    table = paths.CONFIG / "live/gpu-peaks.json"

    def advice():
        result = alice.sbatch("--hold --gpus=h100:1 --time=7:00:00")
        assert result.ok, str(result)
        return result.stderr

    def rewrite(text):
        assert run("sh", "-c", 'printf %s "$1" >"$2"', "sh", text, table, user="bob").ok

    wait_until(lambda: "gpu-peaks.json: No such file" in problems(), "the first day's status")
    assert "slice" not in advice()

    # These GPUs are only names, so Slurm records no memory for them, and alice's peak is unknown.
    job = submitted_job(alice.sbatch("--gpus=h100:1 --time=5"))
    ended = ["sacct", "-n", "-X", "-j", job.id, "--format=State,AllocTRES%99"]
    wait_until(lambda: all(word in run(*ended).stdout for word in ("COMPLETED", "gres/gpu")), "the job in sacct")
    table.parent.mkdir(mode=0o755)
    shutil.chown(table.parent, "bob")
    script = shutil.copy(RECIPE / "gpu-peaks.py", table.parent)
    written = run("python3", script, table, user="bob")
    assert written.ok and json.loads(table.read_text()) == {}, str(written)
    wait_until(lambda: "live table" not in problems(), "the empty table")

    history = tollgate("history", "--json").stdout
    start = time.monotonic()
    rewrite('{"alice": 4096}')
    wait_until(lambda: "would save 6 of this job's 7 GPU-hours" in advice(), "the advice")
    print(f"in force after {time.monotonic() - start:.2f} s")
    assert tollgate("history", "--json").stdout == history

    rewrite('{"alice": 99')
    wait_until(lambda: "not valid YAML" in problems() and "the last good one stands" in problems(), "the fault")
    cluster.controller.restart()
    assert "at most 4GiB" in advice()
    explained = tollgate("explain", "--user", "alice", "--", "sbatch", "--gpus=h100:1", "--time=60")
    assert "at most 4GiB" in explained.stdout and "the last good one stands" in explained.stderr, str(explained)

    # Its writer cannot have the controller read what is private to another.
    private = paths.CONFIG / "private.json"
    private.write_text('{"alice": 1}')
    private.chmod(0o600)
    shutil.chown(private, paths.STATE.owner())
    run("ln", "-sf", private, table, user="bob")
    wait_until(lambda: "is private to another user" in problems(), "the link to be refused")
    table.unlink()
    rewrite('{"alice": 99')

    install_policy(cluster, time_limit_policy(2))
    wait_until(lambda: len(json.loads(tollgate("history", "--json").stdout)["policies"]) == 2, "the history")
    back = tollgate("rollback")
    assert back.ok and table.read_text() == '{"alice": 99', str(back)
