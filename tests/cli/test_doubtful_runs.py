"""A run is entered once and at the right amount, or the import says why not."""

import subprocess

import pytest

from minislurm import wait_until
from sacct_files import POLICY, import_rows, sacct_text, totals

pytestmark = pytest.mark.both_databases
IMPORT = "import --policy prices.yaml --ledger l.db sacct.txt"
IN_BERLIN = {"Start": "1736931600", "End": "1736935200"}
IN_UTC = {"Start": "2025-01-15T09:00:00", "End": "2025-01-15T10:00:00"}
SHARES = POLICY.replace("  cards:", "  shares_per_gpu: {shard: 80, mps: 100, shard:slice: 2}\n  cards:")


def test_a_run_that_was_imported_in_the_wrong_zone_is_not_entered_again(here):
    assert "read in Europe/Berlin" in import_rows(here, IN_UTC)["notes"][0]["reason"]
    result = import_rows(here, IN_BERLIN)
    assert (result["added"], result["known"]) == (0, 1) and "1h earlier" in result["notes"][0]["reason"]


@pytest.mark.parametrize("first", [IN_BERLIN, {}])
def test_an_import_in_the_wrong_zone_is_refused_whole(here, first):
    import_rows(here, first)
    here.write("sacct.txt", sacct_text(IN_UTC, IN_UTC))
    assert "seem not to be in Europe/Berlin" in here.run(IMPORT, 1).stderr
    assert here.json(IMPORT + " --timezone UTC")["added"] == 1


def test_hourly_runs_of_one_id_are_not_taken_for_one_in_another_zone(here):
    def hour(number):
        return {"JobID": "9", "Start": f"2025-01-15T1{number}:00:00", "End": f"2025-01-15T1{number + 1}:00:00"}

    assert import_rows(here, hour(0), hour(1))["added"] == 2
    assert import_rows(here, hour(2))["added"] == 1


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "names",
    [
        [{"JobID": "1+0", "JobIDRaw": "1"}, {"JobID": "1", "JobIDRaw": "1"}],
        [{"JobID": "1+1"}, {"JobID": "2"}],
        [{"Start": "1736931637", "End": "1736935237"}, {"Start": "2025-01-15 10:00", "End": "2025-01-15 11:00"}],
    ],
)
def test_one_run_under_two_names_or_times(here, names, order):
    assert [import_rows(here, row)["added"] for row in names[::order]] == [1, 0]


def test_a_run_shorter_than_its_span_is_entered_with_a_note(here):
    assert "suspended" in import_rows(here, {**IN_BERLIN, "Elapsed": "00:30:00"})["notes"][0]["reason"]


def test_a_run_that_was_requeued_after_its_end_ends_with_its_batch_step(here):
    requeued = {"State": "REQUEUED", "End": "2025-01-15T11:04:00", "Elapsed": "01:04:00"}
    import_rows(here, requeued, {"JobID": "1.batch", "State": "FAILED"})
    assert totals(here, "state") == {"FAILED": "1"}


@pytest.mark.parametrize(
    "tres, policy, charge, gpu_hours",
    [
        ("gres/shard=80", SHARES, "10", 1),
        ("gres/mps=25", SHARES, "5/2", 0.25),
        ("gres/shard=1,gres/shard:slice=1", SHARES, "1/14", 0.5),
        ("gres/shard=80", POLICY, None, None),
        (
            "gres/shard=3,gres/shard:a=2",
            POLICY.replace("gpu: 10", "gpu: 10, gres/shard: 1, gres/shard:a: 5"),
            "11",
            None,
        ),
    ],
)
def test_shards_and_mps_are_shares_of_a_gpu(here, tres, policy, charge, gpu_hours):
    import_rows(here, {"Partition": "gpu", "AllocTRES": f"cpu=1,{tres}"}, policy=policy)
    (entry,) = here.json("export --ledger l.db")["entries"]
    assert (entry["exact"], entry["gpu_hours"]) == (charge, gpu_hours) and entry["gpu_type"] != "none"


def test_a_quote_and_check_know_shards(here):
    here.write("cluster.yaml", (here.folder / "cluster.yaml").read_text().replace('"gpu:slice:7"', '"shard:320"'))
    line = "-- sbatch -p gpu --gres=shard:40 -t 60 --quote --wrap=true"
    here.write("policy.yaml", SHARES.replace(", gpu:slice: 1/7", "").replace("partition: cloud", "user: nobody"))
    assert here.explain(line)["quote"][0]["exact"] == "5"
    here.write("policy.yaml", (here.folder / "policy.yaml").read_text().replace("shard: 80", "shard: 40"))
    assert "has 80 of `gres/shard`" in here.run("check policy.yaml --cluster cluster.yaml").stderr


def test_gpus_that_slurm_does_not_track_are_not_free(here):
    row = {**IN_BERLIN, "Partition": "gpu"}
    assert "AccountingStorageTRES" in import_rows(here, row)["notes"][0]["reason"]
    here.write("etc/slurm.conf", f"ClusterName=a\nStateSaveLocation={here.folder}\nGresTypes=gpu\n")
    assert import_rows(here, {**row, "JobID": "2"}, {**IN_BERLIN, "JobID": "3"})["unpriced"] == 1
    again = here.run("correct --unpriced --policy prices.yaml --ledger l.db --reason again", 1)
    assert "give --job and --amount" in again.stderr


def test_runs_of_two_clusters_in_one_file_get_their_own_prices(here):
    policy = POLICY.replace("- prices:", "- prices:\n        - {match: {cluster: other}, per_hour: {cpu: 9}}")
    import_rows(here, {"Cluster": "other"}, {"Cluster": "ours", "Account": "biology"}, policy=policy)
    assert totals(here) == {"physics": "9", "biology": "1"}


def test_a_job_with_no_time_closes_no_earlier_months(here):
    import_rows(
        here, {}, {"State": "CANCELLED", "Start": "None", "End": "None", "Elapsed": "00:00:00", "AllocTRES": ""}
    )
    assert here.run("close 2025-01 --ledger l.db").stdout.count("is closed") == 1


def test_a_correction_in_a_unit_that_the_policy_lacks_is_pointed_out(here):
    import_rows(here, {})
    assert "has no unit `su`" in here.run("correct --job 1 --amount 5 --unit su --ledger l.db --reason agreed").stderr


def test_an_absurd_charge_is_refused(here):
    here.write("prices.yaml", POLICY)
    here.write("sacct.txt", sacct_text({"AllocTRES": "cpu=" + "9" * 20}))
    assert "line 2: the charge would be over" in here.run(IMPORT, 1).stderr


def test_a_dry_run_counts_and_makes_no_ledger(here):
    assert import_rows(here, {}, {"JobID": "1"}, {}, options="--dry-run")["added"] == 2
    assert not here.has_ledger()


def test_an_import_that_waits_for_its_input_locks_nobody_out(here):
    import_rows(here, {})
    with here.start("import --policy prices.yaml --ledger l.db -", stdin=subprocess.PIPE) as process:
        process.stdin.write(sacct_text(*[{}] * 30_000).encode())
        here.run("refund --ledger l.db --job 1 --reason outage")
    assert here.json("report --ledger l.db")["totals"][0]["exact"] == "29999"


def test_another_writer_gets_in_between_an_imports_batches(here):
    import_rows(here, {})
    here.write("sacct.txt", sacct_text(*[{}] * 150_000))
    with here.start(IMPORT):
        wait_until(lambda: here.sql("SELECT max(id) FROM entries") != "1", "the first batch")
        here.run("refund --ledger l.db --job 1 --reason outage")
    assert int(here.sql("SELECT id FROM entries WHERE kind = 'refund'")) < 150_000


def test_one_entry_stands_for_only_one_of_the_runs_like_it(here):
    hours = [{"JobID": "5", "Start": f"2025-01-15T1{n}:00:00", "End": f"2025-01-15T1{n + 1}:00:00"} for n in range(4)]
    import_rows(here, hours[0])
    assert import_rows(here, *hours)["added"] == 3


def test_another_zone_is_noticed_with_memory_rounded_and_seconds_dropped(here):
    import_rows(here, {"Start": "1736931617", "End": "1736935217", "AllocTRES": "cpu=1,mem=8000M"})
    here.write(
        "sacct.txt",
        sacct_text({"Start": "2025-01-15 09:00", "End": "2025-01-15 10:00", "AllocTRES": "cpu=1,mem=7.81G"}),
    )
    assert "1h later" in here.run(IMPORT, 1).stderr


@pytest.mark.parametrize("start", ["2052-01-03T10:00:00", "2095010310"])
def test_a_run_in_the_far_future_is_refused(here, start):
    here.write("prices.yaml", POLICY)
    here.write("sacct.txt", f"JobID|Partition|State|Start|ElapsedRaw|AllocTRES\n1|cpu|FAILED|{start}|60|cpu=1\n")
    assert "line 2: the run ends at" in here.run(IMPORT, 1).stderr


RAW_HEADER = "JobID|JobIDRaw|Cluster|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|AllocTRES\n"
# The times that Slurm 24.11 gave a job whose first resize fell on the minute.
RESIZED = """\
53|53|capella|alice|physics|cpu|RESIZING|2025-01-01T06:44:48|2025-01-01T06:44:48|2025-01-01T06:45:00|12|cpu=3
53.batch|53.batch|capella||physics||RESIZING|2025-01-01T06:44:48|2025-01-01T06:44:48|2025-01-01T06:45:00|12|cpu=1
53|53|capella|alice|physics|cpu|RESIZING|2025-01-01T06:45:00|2025-01-01T06:45:00|2025-01-01T06:45:02|2|cpu=2
53|53|capella|alice|physics|cpu|CANCELLED by 0|2025-01-01T06:45:02|2025-01-01T06:45:02|2025-01-01T06:45:03|1|cpu=1
"""
# And one that was requeued while it ran, and whose script took two seconds to exit with 0.
TRAPPED = """\
51|51|capella|alice|physics|cpu|REQUEUED|2025-01-01T06:44:29|2025-01-01T06:44:29|2025-01-01T06:44:35|6|cpu=1
51.batch|51.batch|capella||physics||COMPLETED|2025-01-01T06:44:29|2025-01-01T06:44:29|2025-01-01T06:44:37|8|cpu=1
"""


def import_raw(here, rows):
    here.write("prices.yaml", POLICY)
    here.write("sacct.txt", RAW_HEADER + rows)
    return here.json(IMPORT)


def test_a_size_that_begins_on_the_minute_is_not_taken_for_the_one_before(here):
    assert import_raw(here, RESIZED)["added"] == 3
    assert [entry["elapsed"] for entry in here.json("export --ledger l.db")["entries"]] == [12, 2, 1]
    assert import_raw(here, RESIZED)["added"] == 0


def test_a_script_that_outlasts_its_requeue_does_not_give_the_run_its_state(here):
    import_raw(here, TRAPPED)
    assert totals(here, "state") == {"REQUEUED": "1/600"}


def short_run(state, submit, start, end):
    """The times are minutes and seconds."""
    times = {"Submit": submit, "Start": start, "End": end}
    seconds = (int(end[:2]) - int(start[:2])) * 60 + int(end[3:]) - int(start[3:])
    row = {name: f"2025-01-15T10:{time}" for name, time in times.items()}
    return {"JobID": "5", "State": state, **row, "Elapsed": f"00:00:{seconds:02}"}


@pytest.mark.parametrize("way", ["together", "one by one", "last first"])
@pytest.mark.parametrize(
    "state, times",
    [
        ("RESIZING", ["01:00 01:00 01:02", "01:02 01:02 01:04", "01:04 01:04 01:06"]),
        ("REQUEUED", ["01:00 01:00 01:10", "01:11 01:30 01:40"]),
        ("FAILED", ["00:42 01:00 01:10", "01:11 01:30 01:40"]),
        ("COMPLETED", ["00:11 01:01 01:11", "01:11 02:00 02:10", "02:10 03:01 03:11"]),
    ],
    ids=["resized", "requeued", "requeued on exit", "scrontab"],
)
def test_short_runs_around_one_that_begins_on_the_minute_all_count(here, state, times, way):
    runs = [short_run(state, *each.split()) for each in times]
    inputs = [runs] if way == "together" else [[run] for run in (runs if way == "one by one" else runs[::-1])]
    assert sum(import_rows(here, *rows)["added"] for rows in inputs) == len(runs)
    assert import_rows(here, *runs)["added"] == 0


@pytest.mark.parametrize("state", ["COMPLETED", "RESIZING", "REQUEUED"])
@pytest.mark.parametrize("order", [1, -1], ids=["exact first", "cut first"])
def test_a_short_run_is_known_again_with_its_seconds_dropped(here, state, order):
    exact = short_run(state, "00:42", "01:30", "01:40")
    cut = {**exact, **{name: exact[name][:-3] for name in ("Submit", "Start", "End")}}
    assert sum(import_rows(here, row)["added"] for row in [exact, cut][::order]) == 1
