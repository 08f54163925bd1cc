"""grant, transfer, balance and statements, on a ledger alone."""

import csv
import json
import re

import pytest

from harness.receiver import Receiver
from sacct_files import POLICY, import_rows

pytestmark = pytest.mark.both_databases
GRANT = "grant --ledger l.db --policy prices.yaml"
YEAR = "--from 2025-01-01 --to 2026-01-01 --reason award"
AWARDS = "id,account,amount,from,to\na1,physics,10000,2025-01-01,2026-01-01\n"


@pytest.fixture
def here(here):
    import_rows(
        here, {"AllocTRES": "cpu=80", "JobName": "<b>"}, {"User": "bob", "AllocTRES": "cpu=20", "State": "FAILED"}
    )
    return here


def balance(here, at="2025-02-01", account="physics"):
    (row,) = here.json(f"balance --ledger l.db --account {account} --at {at}")["rows"]
    return row


def test_a_share_is_set_against_the_use_of_its_own_period(here):
    import_rows(
        here, {"JobID": "9", "AllocTRES": "cpu=3", "Start": "2025-01-25T10:00:00", "End": "2025-01-25T11:00:00"}
    )
    here.run(f"{GRANT} --account physics --amount 1000 {YEAR}")
    here.run(f"{GRANT} --account physics --user alice --amount 10 --from 2025-01-20 --reason share")
    here.run(f"{GRANT} --account physics --user bob --amount 5% --from 2025-01-20 --reason share")
    members = [[it[key] for key in ("used", "share", "share_used")] for it in balance(here)["members"]]
    assert members == [["83", "10", "3"], ["20", "50", "20"]]
    assert here.run("balance --ledger l.db --account physics --at 2025-02-01").stdout.splitlines()[-2:] == [
        "  alice has used 83.00 of these funds, and 3.00 of a share of 10.00 that counts from 2025-01-20",
        "  bob has used 20.00 of a share of 50.00",
    ]


def test_a_parent_with_no_grant_is_not_told_that_nothing_was_charged(here):
    shown = here.run("balance --ledger l.db --account root").stdout
    assert "no charge of its own" in shown and "report --under root" in shown
    assert here.json("report --ledger l.db --under root")["rows"][0]["exact"] == "100"
    here.run(f"{GRANT} --account root --amount 1000 {YEAR}")
    assert "leaves out any accounts below it" in here.run("balance --ledger l.db --at 2025-02-01").stdout


def test_a_balance_as_of_any_time(here):
    here.run(f"{GRANT} --account physics --amount 1000 --every quarter --carry-over 50% {YEAR}")
    row = balance(here)
    assert [row[key] for key in ("granted", "used", "balance", "held", "available")] == [
        "1000",
        "100",
        "900",
        "0",
        "900",
    ]
    assert (row["grants"][0]["left"], row["grants"][0]["to"]) == ("900", "2025-04-01T00:00:00+02:00")
    assert [(member["user"], member["used"]) for member in row["members"]] == [("alice", "80"), ("bob", "20")]
    assert [balance(here, at)["balance"] for at in ("2025-01-10", "2025-04-01", "2026-01-01")] == ["1000", "1500", "0"]


def test_when_it_runs_out_at_the_recent_pace(here):
    here.run(f"{GRANT} --account physics --amount 300 {YEAR}")
    assert "runs out on 2025-02-14" in here.run("balance --ledger l.db --at 2025-01-25T10:00").stdout


def test_a_mistaken_grant_is_undone_by_another_entry(here):
    here.run(f"{GRANT} --account physics --amount 5 {YEAR}")
    assert "would lift the budget of physics" in here.run(f"{GRANT} --undo 1 --reason typo", 1).stderr
    here.run(f"{GRANT} --undo 1 --reason typo --force")
    assert not balance(here)["has_grants"] and len(here.json("grant --ledger l.db --list")["grants"]) == 2
    assert "undone already" in here.run(f"{GRANT} --undo 1 --reason typo", 1).stderr


def test_an_undo_needs_force_only_where_it_lifts_a_budget(here):
    for terms in ("--amount 5", "--amount 0", "--amount 2 --user root", "--amount 3 --user root"):
        here.run(f"{GRANT} --account physics {terms} --from 2025-01-01 --reason award")
    here.run(f"{GRANT} --undo 1 --reason typo")
    here.run(f"{GRANT} --undo 4 --reason typo")
    assert "budget of root in physics" in here.run(f"{GRANT} --undo 3 --reason typo", 1).stderr
    assert "--force" in here.run(f"{GRANT} --undo 2 --reason typo --dry-run", 1).stderr
    here.write("prices.yaml", POLICY.replace("billing:\n", "billing:\n  budgets: {without_grant: short}\n"))
    here.run(f"{GRANT} --undo 2 --reason typo")


def test_a_transfer_is_refused_while_the_controller_does_not_answer(here):
    here.run(f"{GRANT} --account physics --amount 1000 --from 2025-01-01 --reason award")
    here.write("etc/slurm.conf", f"ClusterName=alpha\nStateSaveLocation={here.folder}\n")
    line = "transfer --ledger l.db --account physics --to-account law --reason merger --amount 5"
    sbatch = here.write("sbatch", "#!/bin/sh\necho 'Unable to contact slurm controller' >&2\nexit 1\n")
    sbatch.chmod(0o755)
    assert re.search("nothing was moved.*Unable to contact", here.run(line, 1).stderr)
    assert len(here.json("grant --ledger l.db --list")["grants"]) == 1


def test_an_account_with_no_parent_is_below_root_but_an_earlier_releases_month_stays(here):
    here.run(f"{GRANT} --account root --amount 1000 {YEAR}")
    assert balance(here, account="root")["used"] == "100"
    here.run("close --ledger l.db 2025-01")
    report = "report --ledger l.db --period 2025-01 --under root"
    assert len(here.json(report)["rows"]) == 1
    here.sql("DELETE FROM settings WHERE name = 'rooted_from'")
    assert here.json(report)["rows"] == []


def test_a_transfer_takes_what_ends_first_and_keeps_its_end(here):
    here.run(f"{GRANT} --account physics --amount 1000 --from 2025-01-01 --reason award")
    here.run(f"{GRANT} --account physics --amount 300 --from 2025-01-01 --to 2100-01-01 --reason award")
    line = "transfer --ledger l.db --account physics --to-account law --reason merger --amount"
    assert "has only 1200 SU" in here.run(f"{line} 1201", 1).stderr
    here.run(f"{line} 600")
    assert [(it["left"], it["to"]) for it in balance(here, "2099-01-01", "law")["grants"]] == [
        ("200", "2100-01-01T00:00:00+01:00"),
        ("400", None),
    ]
    assert [balance(here, at)["balance"] for at in ("2025-02-01", "2099-01-01")] == ["1200", "600"]


@pytest.mark.parametrize(
    "text",
    [
        AWARDS,
        "\ufeffAwards 2025;;;\r\n\r\nID;Account;Amount;From;To;\r\n"
        "a1; Physics ;10.000,00;01.01.2025;01.01.2026;\r\n;;;;;\r\n",
        "id,project,amount,start,end,PI\n"
        '"a1","physics","10,000.00",2025/01/01,2025-12-31 00:00:00,"Doe, ""J""\nDept"\n',
        "id\taccount\tamount\tfrom\tto\na1\tphysics\t1E+04\t2025-01\t2026-01",
        "sep=;\rid;account;amount;start_date;end_date;Status\r"
        "a1;physics;10000;2025-01-01;2025-12-31 23:59:59;Expired\r",
        "ID,Project,Amount,Currency,Start date,Valid until\na1,physics,10 000,SU,2025-01-01,2025-12-31\n",
    ],
)
def test_a_file_as_people_save_it_and_a_second_run_adds_nothing(here, text):
    here.write("awards.csv", text)
    assert here.json(f"{GRANT} --file awards.csv")["added"] == 1
    here.write("awards.csv", AWARDS)
    assert here.json(f"{GRANT} --file awards.csv")["grants"] == []
    assert balance(here)["granted"] == "10000"


@pytest.mark.parametrize(
    "row, words",
    [
        ("a2,physics,5,2026-01-01,2025-01-01", "which is not after its start"),
        ('a2,physics,"10,000",,', "has two readings"),
        ("a2,physics,10,000,2025-01-01,2026-01-01", "it has 6 cells"),
        ("a2,physics,12 3456,,", "amount: "),
        ("a2,physics,1e30,,", "over the limit"),
        ("a2,physics,-5,,", "negative"),
        ("a2,physics,5,01/02/2025,", "from: `01/02/2025` is not a date"),
        ("a2,phisics,5,,", "did you mean `physics`"),
        ("a1,physics,9,2025-01-01,2026-01-01", "is that of another grant"),
        ("1.23E+11,physics,5,,", "as a spreadsheet has changed it"),
        (",physics,5,,", "the id is empty"),
        ("#1042,physics,5,,", "may be a row or a comment"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_entered(here, row, words):
    here.write("tree.csv", "account,parent\nphysics,root\n")
    here.run("accounts --ledger l.db --file tree.csv")
    here.write("awards.csv", AWARDS + row)
    error = here.run(f"{GRANT} --file awards.csv", 1).stderr
    assert "awards.csv, line 3" in error and words in error
    assert here.json("grant --ledger l.db --list")["grants"] == []


def test_a_comma_after_a_zero_is_a_decimal_mark(here):
    here.write("awards.csv", 'id,account,amount,from\na1,physics,"0,500",2025-01-01\n')
    here.run(f"{GRANT} --file awards.csv")
    assert balance(here)["granted"] == "1/2"


def test_an_unknown_column_that_may_hold_the_dates_is_refused(here):
    here.write("awards.csv", "id,account,amount,from,Expiry day\na1,physics,5,2025-01-01,2026-01-01\n")
    assert "Expiry day" in here.run(f"{GRANT} --file awards.csv", 1).stderr


def test_an_unknown_unit_is_refused(here):
    assert "did you mean `EUR`" in here.run(f"{GRANT} --account physics --amount 5 --unit EURO {YEAR}", 1).stderr


def summary(page):
    table = page.split('class="sum"')[1].split("</table>")[0]
    return {name: amount for name, amount in re.findall(r"<td[^>]*>([^<]*)</td><td[^>]*>([^<]*)<", table)}


def test_statements_follow_on_from_each_other_and_never_change(here):
    here.run(f"{GRANT} --account physics --amount 500 --every month {YEAR}")
    here.run(f"{GRANT} --account ../law --amount 7 {YEAR}")
    here.run("close --ledger l.db 2025-01")
    here.run("statements --ledger l.db --period 2025-01 --out one --contact help@example.org")
    here.run("refund --ledger l.db --job 2 --reason late")
    here.run(f"{GRANT} --account physics --amount 30 {YEAR}")
    here.run("close --ledger l.db 2025-02")
    here.run("statements --ledger l.db --period 2025-02 --out two")
    here.run("statements --ledger l.db --period 2025-01 --out again --contact help@example.org")
    first, second, again = ((here.folder / name / "physics.html").read_text() for name in ("one", "two", "again"))
    assert list(summary(first).values()) == ["0.00", "500.00", "-100.00", "0.00", "400.00"] and first == again
    assert list(summary(second).values()) == ["400.00", "530.00", "20.00", "-420.00", "530.00"]
    for words in (
        "<title>Statement for physics, 2025-01",
        "Testbed",
        "help@example.org",
        "<polyline",
        "FAILED",
        "&lt;b&gt;",
    ):
        assert words in first
    assert "<script" not in first and "http" not in first.replace("http-equiv", "")
    assert [row["amount"] for row in csv.DictReader((here.folder / "one/physics.csv").open())] == ["80", "20"]
    assert "Nothing was charged" in (here.folder / "one/%2E.%2Flaw.html").read_text()
    assert "is not closed" in here.run("statements --ledger l.db --period 2025-03 --out x", 1).stderr


def test_only_a_receiver_that_opts_in_gets_events(here):
    here.run(f"{GRANT} --account physics --amount 110 --from 2025-01-01 --reason award")
    here.run(f"{GRANT} --account law --amount 7 {YEAR}")
    with Receiver() as plain, Receiver() as keen:
        receivers = [{"name": "plain", "webhook": plain.url}, {"name": "keen", "webhook": keen.url, "events": True}]
        here.write("etc/tollgate-receivers.yaml", json.dumps({"version": 1, "receivers": receivers}))
        for _ in range(2):
            here.run("collect --once --policy prices.yaml --ledger l.db")
    usual, events = ([request.json() for request in it.accepted] for it in (plain, keen))
    assert [event["data"]["kind"] for event in usual] == ["charge"] * 2
    assert [event["type"].split(".")[1] for event in events] == ["charge"] * 2 + ["grant"] * 2 + [
        "lapse",
        "threshold",
    ]
    assert (events[-2]["data"]["lapsed"], events[-1]["data"]["percent"]) == ("7", 80)


def test_explain_takes_stated_facts_and_an_older_let_keeps_its_name(here):
    rules = "rules: [{id: old, let: {budget: 5}, when: job.cpus > budget, refuse: No.}, "
    rules += "{id: low, when: budget.used > 8, warn: Low.}]\n"
    here.write("policy.yaml", POLICY.replace("  cards:", "  budgets: {when_short: refuse}\n  cards:") + rules)
    result = here.explain("--fact budget.granted=10 --fact budget.used=9 -- sbatch -t 2:00:00 --wrap=true", 1)
    assert (result["refused_by"], result["warned_by"]) == (["budget"], ["low"])
    assert here.explain("-- sbatch -c6 --wrap=true", 1)["refused_by"] == ["old"]


def test_a_file_is_read_again_after_one_of_its_grants_has_ended(here):
    here.write("awards.csv", AWARDS)
    here.run(f"{GRANT} --file awards.csv")
    here.write("awards.csv", "id,account,amount,to\na1,physics,10000,2026-01-01\na2,physics,5,\n")
    assert here.json(f"{GRANT} --file awards.csv")["added"] == 1
