"""report, export, refund, correct and replay."""

import csv
import io
import os
import pty
import shutil
import subprocess

import pytest

from sacct_files import POLICY, import_rows, sacct_text, totals

pytestmark = pytest.mark.both_databases
FEBRUARY = {"Start": "2025-02-01T00:00:00", "End": "2025-02-01T01:00:00"}
NEW_YEARS_EVE = {"Start": "2024-12-31T23:30:00", "End": "2025-01-01T00:30:00"}


@pytest.fixture
def here(here):
    import_rows(
        here,
        {"AllocTRES": "cpu=4,node=1", "JobName": "=cmd()", **NEW_YEARS_EVE},
        {"Partition": "gpu", "AllocTRES": "cpu=1,gres/gpu:slice=1", "JobName": "<script>"},
        {"User": "bob", "Account": "<b>chem", "AllocTRES": "cpu=60,node=1", **FEBRUARY},
        {"User": "bob", "Account": "+1", "Partition": "cloud", **FEBRUARY},
        {"Partition": "new"},
    )
    return here


@pytest.mark.parametrize(
    "by, options, expected",
    [
        ("account", "", {"physics": "29/7", "<b>chem": "60", "+1": "1/20"}),
        ("partition", "--user alice", {"cpu": "4", "gpu": "1/7"}),
        ("gpu_type", "--account Physics", {"none": "4", "slice": "1/7"}),
        ("month", "--partition cpu,gpu", {"2024-12": "4", "2025-01": "1/7", "2025-02": "60"}),
        ("month", "--partition cpu,gpu --date end", {"2025-01": "29/7", "2025-02": "60"}),
        ("month", "--partition cpu --timezone UTC", {"2024-12": "4", "2025-01": "60"}),
        ("user", "--from 2025-01-01 --to 2025-02-01", {"alice": "1/7"}),
        ("user", "--from 2025-02 --partition cpu", {"bob": "60"}),
    ],
)
def test_totals_are_exact_in_every_grouping_and_period(here, by, options, expected):
    assert totals(here, by, options) == expected


def test_units_are_never_added_up_and_unpriced_runs_are_told(here):
    report = here.json("report --ledger l.db --by user")
    assert [(row["unit"], row["exact"]) for row in report["totals"]] == [("EUR", "1/20"), ("SU", "449/7")]
    assert len(report["rows"]) == 3 and report["unpriced"] == 1
    table = here.run("report --ledger l.db --by user")
    assert "alice     2        5.0        1.0    4.14  SU" in table.stdout and "1 run unpriced" in table.stdout
    assert "partition `new`" in table.stderr


def test_a_job_is_itemised_by_the_policy_that_priced_it(here):
    (here.folder / "prices.yaml").unlink()
    assert "gpu:slice: 1 x 1/7 = 1/7" in here.run("report --ledger l.db --job 2").stdout
    assert "has no job 99" in here.run("report --ledger l.db --job 99", 1).stderr


def test_users_text_stays_text_in_csv_and_html(here):
    here.run("refund --ledger l.db --job 2 --reason '<img src=x>'")
    exported = list(csv.DictReader(io.StringIO(here.run("export --ledger l.db").stdout)))
    assert [row["name"] for row in exported[:2]] == ["'=cmd()", "<script>"]
    assert (exported[1]["tres"], exported[-1]["exact"]) == ("cpu=1,gres/gpu:slice=1", "-1/7")
    assert "\n'+1,1,1,1/20,0.05,EUR,1,0\n" in here.run("report --ledger l.db --csv").stdout
    page = here.run("report --ledger l.db --html").stdout
    assert "&lt;script&gt;" in page and "&lt;b&gt;chem" in page and "<svg" in page
    assert not any(markup in page for markup in ("<script", "<img", "<b>chem", "http://", "https://"))


def test_a_refund_is_a_new_entry_and_never_exceeds_the_charge(here):
    here.run("refund --ledger l.db --job 1 --amount 1.5 --reason 'slow disk'")
    assert "only 2.5 SU" in here.run("refund --ledger l.db --job 1 --amount 3 --reason again", 1).stderr
    here.run("refund --ledger l.db --job 1 --reason outage")
    assert "nothing is left" in here.run("refund --ledger l.db --job 1 --reason outage", 1).stderr
    assert "say which runs" in here.run("refund --ledger l.db --reason everything", 2).stderr
    here.run("import --policy prices.yaml --ledger l.db --trust-text sacct.txt")
    entries = here.json("export --ledger l.db --job 1")["entries"]
    assert [(entry["exact"], entry["note"]) for entry in entries] == [
        ("4", ""),
        ("-3/2", "slow disk"),
        ("-5/2", "outage"),
    ]
    assert totals(here, options="--user alice") == {"physics": "1/7"}


def test_corrections_price_what_was_unpriced_and_mend_what_was_wrong(here):
    here.write("new.yaml", POLICY.replace("cpu: 1}", "cpu: 2}") + "        - per_hour: {cpu: 3}\n")
    here.run("correct --ledger l.db --policy new.yaml --unpriced --reason 'new partition'")
    assert here.json("report --ledger l.db")["unpriced"] == 0
    february = "correct --ledger l.db --policy new.yaml --from 2025-02 --to 2025-03 --reason typo"
    assert here.json(f"{february} --dry-run")["entries"][0]["exact"] == "60"
    here.run(february)
    here.run(february, 1)
    here.run("correct --ledger l.db --job 2 --amount 1 --reason agreed")
    assert totals(here, "partition") == {"cpu": "124", "gpu": "1", "new": "3", "cloud": "1/20"}


def test_replay_shows_the_jobs_and_bills_that_a_policy_would_change(here):
    rules = """\
rules:
  - {id: cores, limit: {cpus_per_node: 56}}
  - {id: route, when: job.cpus == 4, set: {partition: cloud}}
  - {id: names, mode: audit, when: job.name == "<script>", refuse: Pick another name.}
"""
    here.write("new.yaml", POLICY.replace("cpu: 1}", "cpu: 2}") + rules)
    replay = here.json("replay --ledger l.db --policy new.yaml --cluster cluster.yaml")
    found = {
        kind: [(job["job"], job["rules"]) for job in replay[kind]["jobs"]] for kind in ("refused", "changed", "flagged")
    }
    assert found == {"refused": [("3", ["cores"])], "changed": [("1", ["route"])], "flagged": [("2", ["names"])]}
    moves = {
        (bill["account"], bill["unit"]): (bill["change"]["exact"], bill["refused"]["exact"])
        for bill in replay["accounts"]
    }
    assert moves[("<b>chem", "SU")] == ("60", "120")
    assert moves[("physics", "SU")] == ("-4", "0") and moves[("physics", "EUR")] == ("1/5", "0")
    assert (
        "1 job would be refused: 1 by [cores]"
        in here.run("replay --ledger l.db --policy new.yaml --cluster cluster.yaml").stdout
    )


def test_replay_tries_a_future_card_on_past_runs(here):
    here.write("new.yaml", POLICY + "    - {from: 2040-01-01, prices: [{per_hour: {cpu: 3, gpu: 0}}]}\n")
    line = "replay --ledger l.db --policy new.yaml --user bob --partition cpu"
    assert here.json(line)["accounts"][0]["change"]["exact"] == "0"
    assert here.json(f"{line} --at 2040-01-01")["accounts"][0]["change"]["exact"] == "120"


def test_a_long_import_shows_progress_only_on_a_terminal(here):
    here.write("sacct.txt", sacct_text(*[{}] * 5000))
    line = "import --policy prices.yaml --ledger l.db sacct.txt"
    assert "importing" not in here.run(line).stderr
    screen, terminal = pty.openpty()
    subprocess.run(
        [os.environ.get("TOLLGATE") or shutil.which("tollgate"), *line.split()], cwd=here.folder, stderr=terminal
    )
    os.close(terminal)
    assert b"importing: 8" in os.read(screen, 1000)
    os.close(screen)
