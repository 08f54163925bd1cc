"""What runs from sacct pay when they end past their time limit, or were resized."""

import pytest

from sacct_files import POLICY, import_rows, totals

pytestmark = pytest.mark.both_databases
BY_THE_SECOND = POLICY.replace("{cpu: 1}", "{cpu: 3600}")


def late(state, elapsed):
    return {"State": state, "End": f"2025-01-15T10:{elapsed}", "Elapsed": f"00:{elapsed}", "TimelimitRaw": "1"}


@pytest.mark.parametrize(
    "conf, state, elapsed, paid",
    [
        ("", "TIMEOUT", "01:24", "60"),
        ("", "TIMEOUT", "05:00", "210"),
        ("KillWait=5", "TIMEOUT", "05:00", "235"),
        ("", "FAILED", "01:24", "60"),
        ("OverTimeLimit=2\nPartitionName=cpu", "FAILED", "01:24", "84"),
        ("OverTimeLimit=9\nPartitionName=DEFAULT OverTimeLimit=2\nPartitionName=cpu", "FAILED", "03:24", "180"),
    ],
)
def test_the_time_that_slurm_takes_to_stop_a_job_is_not_charged(here, conf, state, elapsed, paid):
    here.write("etc/slurm.conf", f"ClusterName=testbed\nStateSaveLocation={here.folder}\n{conf}\n")
    import_rows(here, late(state, elapsed), policy=BY_THE_SECOND)
    assert totals(here) == {"physics": paid}
    (entry,) = here.json("export --ledger l.db")["entries"]
    assert entry["elapsed"] == 60 * int(elapsed[:2]) + int(elapsed[3:])
    replay = here.json("replay --policy prices.yaml --ledger l.db")
    assert [(total["before"]["exact"], total["after"]["exact"]) for total in replay["totals"]] == [(paid, paid)]


def test_a_resized_job_pays_the_minimum_once(here):
    first = {"JobID": "1", "State": "RESIZING", "End": "2025-01-15T10:10:00", "Elapsed": "00:10:00"}
    second = {"JobID": "1", "End": "2025-01-15T10:30:00", "Elapsed": "00:30:00"}
    import_rows(here, first, second, policy=POLICY.replace("{cpu: 1}", "{cpu: 1}\n          minimum: 1h"))
    assert totals(here) == {"physics": "1"}


def test_reconcile_goes_back_to_its_last_run_after_a_pause_of_weeks(here):
    here.write("etc/slurm.conf", f"ClusterName=testbed\nStateSaveLocation={here.folder}\n")
    here.write("prices.yaml", POLICY)
    # An sacct that has a run on each of these days of January 2025.
    listing = """\
#!/usr/bin/python3
import sys
asked = dict(word.split("=", 1) for word in sys.argv if "=" in word)
print("JobID|JobIDRaw|Cluster|User|Account|Partition|State|Start|End|ElapsedRaw|AllocTRES")
for day in ("01", "10", "12", "30"):
    start, end = f"2025-01-{day}T10:00:00", f"2025-01-{day}T11:00:00"
    if asked["--starttime"] <= end <= asked["--endtime"]:
        print(f"1{day}|1{day}|testbed|alice|physics|cpu|COMPLETED|{start}|{end}|3600|cpu=1,node=1")
"""
    here.write("sacct", listing).chmod(0o755)
    for day, added in ((11, 1), (31, 2), (31, 0)):
        here.set_clock(1735689600 + (day - 1) * 86400)
        assert here.json("reconcile --policy prices.yaml --ledger l.db")["added"] == added
