"""No user takes the controller's disk, log or memory. TOLLGATE_FLOOD_UPDATES sets the size of the flood."""

import json
import os
import re
import shutil
from pathlib import Path

from harness.cli import tollgate
from harness.decisions import decisions, wait_for_decisions, why
from harness.gate import STATE
from harness.ledgers import JOBCOMP
from harness.policies import time_limit_policy
from minislurm import Job, paths, run, wait_until

UPDATES = int(os.environ.get("TOLLGATE_FLOOD_UPDATES", 20))
RECORDS = 4000
MB = 1_000_000


def test_refused_updates_of_a_large_array(boot_capella, alice):
    cluster = boot_capella(time_limit_policy(2), extra_conf=["MaxArraySize=5000", "MaxJobCount=20000"])
    text = "x" * 990
    job = alice.submit(f"--hold --time=1 --array=0-{RECORDS} --comment={text} --output=/{text} --error=/{text}")
    assert alice.update(Job(f"{job.id}_[1-{RECORDS}]"), "Nice=1").ok  # each task gets a record
    wait_for_decisions(2)
    # Slurm packs all records in memory to save them, so the peak is taken after it has done that once.
    saved = paths.STATE / "job_state"
    wait_until(lambda: saved.exists() and saved.stat().st_size > RECORDS * len(text), "Slurm to save the array")

    def used():
        status = Path(f"/proc/{cluster.controller.pid()}/status").read_text()
        folder = sum(file.stat().st_size for file in STATE.rglob("[!.]*"))
        return folder, 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    log, before = cluster.controller.log.from_now(), used()
    for _ in range(UPDATES):
        assert not alice.run(f"scontrol update JobId={job.id} TimeLimit=3:00:00 Comment={text}").ok
    wait_for_decisions(UPDATES, "--verdict=refuse")
    folder, memory = (after - earlier for earlier, after in zip(before, used()))
    print(f"state folder {folder / MB:.2f} MB, log {len(log.text()) / MB:.3f} MB, peak memory {memory / MB:.1f} MB")
    assert folder < 20 * MB and len(log.text()) < MB and memory < 50 * MB

    # A controller that stalls for a tenth of a second within an update begins a second line.
    assert len(decisions("--verdict=refuse")) <= UPDATES * 1.25
    for task in (0, 1, RECORDS // 2, RECORDS):
        last = why(f"{job.id}_{task}")["decisions"][-1]
        assert (last["verdict"], last["command"][2]) == ("refuse", f"JobId={job.id}")


def test_status_and_doctor_name_a_full_state_folder(boot_capella, alice):
    """The container's /dev/shm is a small file system of its own."""
    boot_capella(time_limit_policy(2), extra_conf=[JOBCOMP])
    wait_until((STATE / "status.json").exists, "the status")
    moved, filler = Path("/dev/shm/flooded-state"), Path("/dev/shm/filler")
    run("mv", STATE, moved)
    run("ln", "-sfT", moved, STATE)

    def status_when_full():
        # A file that the controller is replacing frees its blocks a moment later, so this may take a second try.
        run("dd", "if=/dev/zero", f"of={filler}", "bs=64k", "oflag=append", "conv=notrunc", check=False)
        status = json.loads((STATE / "status.json").read_text())
        with (STATE / "status.json").open("r+") as file:  # as it is half a minute later
            file.write(json.dumps({**status, "heartbeat": "2020-01-01T00:00:00+00:00"}))
            file.truncate()
        shown = tollgate("status")
        return shown if shutil.disk_usage(moved).free == 0 and "the state folder is full" in shown.stdout else None

    try:
        disk = shutil.disk_usage(moved)
        run("fallocate", "-l", disk.free - disk.total // 10, filler)
        shown = tollgate("status").stdout
        assert "the decision log has stopped" in shown and "wait in memory" not in shown
        alice.submit("--time=1")
        wait_until(lambda: any(file.stat().st_size for file in moved.glob("journal/*.jsonl")), "the journal")
        assert decisions() == []

        shown, found = wait_until(status_when_full, "a full state folder"), tollgate("doctor").stdout
        assert shown.status == 1 and "the state folder is full" in shown.stdout and "is down" not in shown.stdout
        assert "on device; finished runs wait in memory" in shown.stdout
        assert "is full" in found and "controller-silent" not in found
    finally:
        filler.unlink()
    wait_until(lambda: "full" not in tollgate("status").stdout, "the status to recover")
