"""`tollgate import`. The spellings of sacct's output are in tests/unit/acct."""

import sqlite3
from pathlib import Path

import pytest

from sacct_files import POLICY, import_rows, sacct_text, totals

pytestmark = pytest.mark.both_databases
POLICIES = Path(__file__).parents[2] / "policies"
IMPORT = "import --policy prices.yaml --ledger l.db sacct.txt"


def test_seven_slice_hours_add_up_to_exactly_one(here):
    slice_hour = {"Partition": "capella-interactive", "AllocTRES": "cpu=1,gres/gpu=1,gres/gpu:h100_1g.12gb=1"}
    import_rows(here, *[slice_hour] * 7, policy=(POLICIES / "capella/policy.yaml").read_text())
    (row,) = here.json("report --ledger l.db --by account")["rows"]
    assert row == {
        "account": "physics",
        "jobs": 7,
        "runs": 7,
        "exact": "1",
        "amount": 1,
        "unit": "GPU-hour",
        "cpu_hours": 7,
        "gpu_hours": 1,
    }


def test_zaratan_charges_each_gpu_its_own_price_and_scavenger_nothing(here):
    def gpu_hour(kind, partition="gpu"):
        return {"Partition": partition, "AllocTRES": f"cpu=1,mem=4G,gres/gpu=1,gres/gpu:{kind}=1"}

    rows = gpu_hour("h100"), gpu_hour("a100"), gpu_hour("a100_1g.5gb"), gpu_hour("h100", "scavenger")
    import_rows(here, *rows, policy=(POLICIES / "zaratan/policy.yaml").read_text())
    expected = {"gpu h100": "144", "gpu a100": "48", "gpu a100_1g.5gb": "7", "scavenger h100": "0"}
    assert totals(here, "partition,gpu_type") == expected


def test_a_weight_that_slurm_cuts_to_nothing_is_warned_of_and_charged_exactly(here):
    import_rows(here, {"AllocTRES": "cpu=16"}, policy=POLICY.replace("{cpu: 1}", "{cpu: 0.0003}"))
    assert totals(here) == {"physics": "3/625"}
    assert "slurm_scale" in here.run("check prices.yaml").stderr


@pytest.mark.parametrize("prices, charged", [("{cpu: 1, gpu:tesla: 10}", {}), ("{cpu: 1}", {"physics": "1"})])
def test_a_gpu_with_no_price_is_never_silently_free(here, prices, charged):
    result = import_rows(here, {"AllocTRES": "cpu=1,gres/gpu=1"}, policy=POLICY.replace("{cpu: 1}", prices))
    assert "gres/gpu" in (result["unpriced_reasons"] + result["caveats"])[0]["reason"]
    assert totals(here) == charged


def test_typed_gpus_count_once_with_or_without_a_plain_entry(here):
    held = "gres/gpu:nvidia_geforce_rtx_2080_ti=1", "gres/gpu:a100=1,gres/gpu:v100=2", "gres/gpu=2,gres/gpu:a100=2"
    import_rows(here, *({"Partition": "gpu", "AllocTRES": tres} for tres in held))
    assert totals(here, "gpu_type") == {"nvidia_geforce_rtx_2080_ti": "10", "a100+v100": "30", "a100": "20"}


def test_each_run_of_a_requeued_job_is_charged_once(here):
    runs = [
        ("REQUEUED", "10:00", "11:00", "01:00"),
        ("REQUEUED", "12:00", "13:30", "01:30"),
        ("COMPLETED", "14:00", "14:30", "00:30"),
    ]
    day = "2025-01-15T{}:00".format
    rows = [{"JobID": "700", "State": s, "Start": day(a), "End": day(b), "Elapsed": f"{e}:00"} for s, a, b, e in runs]
    assert import_rows(here, *rows, *rows)["added"] == 3
    (row,) = here.json("report --ledger l.db")["rows"]
    assert (row["jobs"], row["runs"], row["exact"]) == (1, 3, "3")


def test_the_same_run_is_known_again_under_other_columns_and_prices(here):
    import_rows(here, {"JobID": "701_2", "JobIDRaw": "704", "Cluster": "alpha", "AllocTRES": "cpu=4"})
    here.write("prices.yaml", POLICY.replace("cpu: 1", "cpu: 2"))
    for column, job in (("JobIDRaw", "704"), ("JobID", "701_2")):
        here.write("sacct.txt", f"{column}|Partition|Start|End|AllocTRES\n{job}|cpu|1736931600|1736935200|cpu=4\n")
        assert here.json(IMPORT)["known"] == 1
    assert totals(here) == {"physics": "4"}
    assert import_rows(here, {"JobID": "701_2", "Cluster": "beta"})["added"] == 1


@pytest.mark.parametrize("order", [1, -1])
def test_one_import_knows_a_run_again_under_its_other_id(here, order):
    rows = [{"JobID": "701_2", "JobIDRaw": "704"}, {"JobID": "", "JobIDRaw": "704"}][::order]
    assert import_rows(here, *rows)["added"] == 1


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_that_sacct_truncated_is_not_charged_beside_the_whole_one(here, order):
    whole = {"Submit": "2025-01-13T09:00:00", "Start": "2025-01-13T10:00:00", "Elapsed": "2-01:00:00"}
    first, second = [whole, {"Submit": whole["Submit"]}][::order]
    import_rows(here, first)
    result = import_rows(here, second)
    assert (result["added"], result["differing"]) == (0, 1)


def test_a_job_that_never_started_costs_nothing_not_even_the_minimum(here):
    cancelled = {"State": "CANCELLED by 1000", "Start": "None", "Elapsed": "00:00:00", "AllocTRES": "cpu=4"}
    import_rows(here, cancelled, policy=POLICY.replace("- prices:", "- minimum: 15m\n      prices:"))
    assert totals(here) == {"physics": "0"}


def test_a_pipe_in_a_name_or_folder_hides_no_job(here):
    import_rows(here, {"JobName": "a|b", "AllocTRES": "cpu=2", "WorkDir": "/home/x|y"})
    assert totals(here) == {"physics": "2"}


@pytest.mark.parametrize("column", ["JobName", "Comment", "WorkDir"])
def test_users_text_may_imitate_a_row_and_is_taken_only_on_trust(here, column):
    here.write("prices.yaml", POLICY)
    forged = sacct_text({"JobID": "2", "Account": "law", "AllocTRES": "cpu=640", column: "/x"}).splitlines()[1]
    here.write("sacct.txt", sacct_text({column: "/x\n" + forged}))
    assert f"the column {column} is users' text" in here.run(IMPORT, 1).stderr
    assert totals(here) == {}
    assert here.json(f"{IMPORT} --trust-text")["added"] == 2


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("together", [False, True])
def test_a_task_that_comes_by_each_of_its_ids_alone_is_not_charged_twice(here, order, together):
    here.write("prices.yaml", POLICY)
    for name, (column, job) in zip(("a", "b"), [("JobID", "701_2"), ("JobIDRaw", "704")][::order]):
        here.write(name, f"{column}|Account|Partition|Start|End|AllocTRES\n{job}|law|cpu|1736931600|1736935200|cpu=4\n")
    line = "import --policy prices.yaml --ledger l.db"
    if not together:
        here.run(f"{line} a")
    assert "both JobID and JobIDRaw" in here.run(f"{line} {'a' * together} b", 1).stderr
    assert totals(here) == ({} if together else {"law": "4"})


def test_a_price_knows_the_reservation(here):
    policy = POLICY.replace("- prices:", "- prices:\n        - {match: {reservation: course}, per_hour: {}}")
    import_rows(here, {"Reservation": "course"}, {"Reservation": ""}, policy=policy)
    assert totals(here, "reservation") == {"course": "0", "": "1"}
    here.write("sacct.txt", sacct_text({"JobID": "3"}))
    assert "the price depends on Reservation" in here.run(IMPORT, 1).stderr


def test_unfinished_jobs_are_left_for_a_later_import(here):
    assert import_rows(here, {"State": "RUNNING", "End": "Unknown", "Elapsed": "00:10:00"})["unfinished"] == 1
    assert totals(here) == {}
    import_rows(here, {})
    assert totals(here) == {"physics": "1"}


def test_a_resize_in_the_first_second_does_not_hide_the_run_after_it(here):
    instant = {
        "JobID": "5",
        "State": "RESIZING",
        "End": "2025-01-15T10:00:00",
        "Elapsed": "00:00:00",
        "AllocTRES": "cpu=8",
    }
    import_rows(here, instant, {"JobID": "5"})
    assert totals(here) == {"physics": "1"}


def test_a_run_in_the_repeated_hour_is_known_again_in_epoch_times(here):
    import_rows(here, {"Start": "2025-10-26T02:10:00", "End": "2025-10-26T02:40:00", "Elapsed": "00:30:00"})
    assert import_rows(here, {"Start": "1761441000", "End": "1761442800", "Elapsed": "00:30:00"})["known"] == 1


@pytest.mark.parametrize(
    "text, words",
    [
        (sacct_text({}, {"Elapsed": "soon"}), "sacct.txt, line 3: Elapsed `soon`"),
        (sacct_text({}, {"AllocTRES": "cpu=x"}), "line 3: AllocTRES"),
        (sacct_text({}).replace("Partition", "Other"), "line 2: the price depends on Partition"),
        (sacct_text({}, {"JobName": "x" * 2_000_000}), "line 3: it is longer than the limit"),
        (sacct_text(*[{"AllocTRES": "cpu=128,node=1"}] * 2)[:-9], "line 3: the file seems to be cut off"),
    ],
    ids=["time", "tres", "column", "length", "cut"],
)
def test_a_bad_line_is_named_and_nothing_is_imported(here, text, words):
    here.write("prices.yaml", POLICY)
    here.write("sacct.txt", text)
    assert words in here.run(f"{IMPORT} --trust-text", 1).stderr
    assert totals(here) == {}


@pytest.mark.file_only
def test_the_ledger_is_private_and_append_only(here):
    import_rows(here, {})
    assert (here.folder / "l.db").stat().st_mode & 0o777 == 0o600
    for change in ("UPDATE entries SET numerator = 0", "DELETE FROM entries"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            sqlite3.connect(here.folder / "l.db", isolation_level=None).execute(change)


def sql(statement):
    return lambda path: sqlite3.connect(path).executescript(statement).connection.close()


@pytest.mark.file_only
@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda path: path.write_text("JobID|State\n" * 50), "is not a tollgate ledger"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "is damaged"),
        (sql("PRAGMA application_id = 0"), "another program's database"),
        (sql("PRAGMA user_version = 5"), "has version 5"),
    ],
)
def test_a_ledger_that_cannot_be_used_says_why_and_is_left_alone(here, spoil, words):
    import_rows(here, {})
    path = here.folder / "l.db"
    spoil(path)
    before = path.read_bytes()
    for line in (IMPORT, "report --ledger l.db"):
        assert words in here.run(line, 2).stderr
    assert path.read_bytes() == before


def test_a_damaged_entry_is_no_fault_of_the_caller(here):
    import_rows(here, {})
    here.sql("DROP TRIGGER " + ("entries_stay ON entries" if here.on_server else "entries_no_UPDATE"))
    here.sql("UPDATE entries SET tres = 'cpu=x'")
    assert "AllocTRES" in here.run("export --ledger l.db", 2).stderr


@pytest.mark.file_only
def test_a_locked_ledger_says_so(here):
    import_rows(here, {})
    other = sqlite3.connect(here.folder / "l.db")
    other.execute("BEGIN IMMEDIATE")
    assert totals(here) == {"physics": "1"}
    assert "is locked" in here.run(IMPORT, 2).stderr
    other.close()
