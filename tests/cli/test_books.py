"""Closed months, the account tree, and entries that change a bill."""

import csv
import io
import os
import random
import re
from collections import Counter
from datetime import date, datetime, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

from sacct_files import POLICY, import_rows, totals

pytestmark = pytest.mark.both_databases
SEED = int(os.environ.get("TOLLGATE_SEED", 1))
NEW_YEAR = 1735686000  # in Berlin
DAY = 86400
TREE = "Account;Parent\nphysics;science\nbiology;life\nlife;science\nscience;root\nlaw;root\n"


def run_from(start, seconds, **others):
    return {"Start": str(start), "End": str(start + seconds), "Elapsed": "", **others}


def entries(here, options=""):
    return here.json(f"export --ledger l.db {options}")["entries"]


def test_a_run_that_is_going_on_the_first_is_on_the_next_invoice(here):
    import_rows(here, run_from(NEW_YEAR, 3600))
    assert here.run("close --ledger l.db 2025-01 --dry-run").stdout == "2025-01 would be closed with 1 entry: 1.00 SU\n"
    assert "is not closed" in here.run("report --ledger l.db --period 2025-01", 1).stderr
    here.run("close --ledger l.db 2025-01")
    late = run_from(NEW_YEAR + DAY, 7200, JobID="3")
    import_rows(here, run_from(NEW_YEAR + 30 * DAY, 2 * DAY, JobID="2"), late)
    assert here.json("close --ledger l.db 2025-01")["periods"] == []
    assert [period["period"] for period in here.json("close --ledger l.db 2025-03")["periods"]] == [
        "2025-02",
        "2025-03",
    ]
    assert totals(here, "period") == {"2025-01": "1", "2025-02": "50"}
    assert totals(here, options="--period 2024-06") == totals(here, options="--period open") == {}


def test_a_month_that_has_not_ended_is_neither_closed_nor_taken_for_final(here):
    import_rows(here, {})
    month = f"{date.today().year + 1}-01"
    assert "has not ended" in here.run(f"close --ledger l.db {month}", 1).stderr
    assert "is not a month" in here.run("close --ledger l.db 2025-13", 2).stderr
    assert "may still be going" in here.run(f"report --ledger l.db --from 2025-01 --to {month}").stderr
    assert here.run("report --ledger l.db --from 2025-01 --to 2025-02").stderr == ""


@pytest.mark.parametrize("seed", range(SEED * 100, SEED * 100 + 4))
def test_in_any_order_each_entry_is_in_one_period_and_none_changes(here, seed):
    chance = random.Random(seed)
    runs = [
        run_from(NEW_YEAR + chance.randrange(170 * DAY), chance.randrange(1, 20 * DAY), JobID=str(job))
        for job in range(1, 40)
    ]
    import_rows(here, runs[0])
    closed = {}
    for _ in range(30):
        step = chance.choice(["import", "import", "refund", "credit", "close"])
        if step == "import":
            import_rows(here, *chance.sample(runs, 4))
        elif step == "refund":
            job = chance.choice([entry["job"] for entry in entries(here) if entry["job"]])
            here.run(f"refund --ledger l.db --job {job} --amount 1/100000 --reason test")
        elif step == "credit":
            here.run(f"credit --ledger l.db --account physics --amount 1 --at 2025-0{chance.randint(1, 7)} --reason t")
        else:
            month = chance.randint(1, 6)
            is_open = {entry["id"]: entry["end"][:7] for entry in entries(here, "--period open")}
            for period in here.json(f"close --ledger l.db 2025-0{month}")["periods"]:
                name = period["period"]
                closed[name] = entries(here, f"--period {name}")
                assert {entry["id"] for entry in closed[name]} == {key for key, end in is_open.items() if end <= name}
                is_open = {key: end for key, end in is_open.items() if end > name}
    assert closed == {name: entries(here, f"--period {name}") for name in closed}
    parts = [entry for part in [*closed.values(), entries(here, "--period open")] for entry in part]
    assert sorted(parts, key=lambda entry: entry["id"]) == sorted(entries(here), key=lambda entry: entry["id"])


def test_a_year_of_50000_runs_invoiced_on_each_first_sums_to_the_ledger(here):
    chance = random.Random(SEED)
    runs = [
        (NEW_YEAR + chance.randrange(365 * DAY), int(10 ** (5.9 * chance.random())), job) for job in range(1, 50001)
    ]
    invoiced, imported = Counter(), set()
    for month in range(1, 14):
        first = datetime(2025 + month // 12, month % 12 + 1, 1, 6, tzinfo=timezone.utc).timestamp()
        # One run in fifty reaches the ledger a week late.
        new = [run for run in runs if run not in imported and run[0] + run[1] + (run[2] % 50 == 0) * 7 * DAY < first]
        imported.update(new)
        import_rows(here, *(run_from(*run[:2], JobID=str(run[2]), Account=f"a{run[2] % 7}") for run in new))
        name = f"{2025 + (month - 1) // 12}-{(month - 1) % 12 + 1:02}"
        here.run(f"close --ledger l.db {name}")
        invoiced.update({key: Fraction(sum) for key, sum in totals(here, options=f"--period {name}").items()})
    expected = Counter()
    for _, seconds, job in runs:
        expected[f"a{job % 7}"] += Fraction(seconds, 3600)
    assert invoiced == expected == {account: Fraction(total) for account, total in totals(here).items()}


@pytest.fixture
def tree(here):
    accounts = ["physics", "biology", "science", "law"]
    import_rows(here, *({"Account": name, "AllocTRES": f"cpu={10**place}"} for place, name in enumerate(accounts)))
    here.write("tree.csv", TREE)
    here.run("accounts --ledger l.db --file tree.csv --at 2025-01")
    return here


def test_the_tree_rolls_up_to_any_level_as_it_was_at_the_time(tree):
    tree.write("tree.csv", "account,parent\nphysics,law\n")
    assert tree.json("accounts --ledger l.db --file tree.csv --at 2025-02")["recorded"] == 1
    import_rows(tree, run_from(NEW_YEAR + 40 * DAY, 7200, JobID="9"))
    assert totals(tree, "parent") == {"science": "1", "life": "10", "root": "1100", "law": "2"}
    assert totals(tree, "parent", "--level 1") == {"science": "111", "law": "1002"}
    assert totals(tree, "parent", "--level 2 --under science") == {"physics": "1", "life": "10", "science": "100"}


def test_a_tree_with_a_loop_or_a_move_into_a_closed_month_is_refused(tree):
    tree.write("tree.csv", "account,parent\nscience,biology\n")
    assert "below itself" in tree.run("accounts --ledger l.db --file tree.csv", 1).stderr
    tree.run("close --ledger l.db 2025-01")
    tree.write("tree.csv", "account,parent\nphysics,law\n")
    assert "closed period" in tree.run("accounts --ledger l.db --file tree.csv --at 2025-01-05", 1).stderr


def test_a_misspelt_parent_is_refused_and_a_new_one_is_not(tree):
    tree.write("tree.csv", "account,parent\nphysics,science\ngeology,sciense\n")
    error = tree.run("accounts --ledger l.db --file tree.csv", 1).stderr
    assert "line 3" in error and "did you mean `science`" in error
    tree.write("tree.csv", "account,parent\ngeology,faculty1\nmusic,faculty2\n")
    assert tree.json("accounts --ledger l.db --file tree.csv")["recorded"] == 2


def test_a_misspelt_or_parent_account_gets_a_warning(tree):
    assert "did you mean `physics`" in tree.run("report --ledger l.db --account phisics").stderr
    assert "did you mean `alice`" in tree.run("export --ledger l.db --user alcie").stderr
    assert "--under life" in tree.run("report --ledger l.db --account life").stderr
    assert "did you mean `law`" in tree.run("debit --ledger l.db --account laws --amount 1 --reason x", 1).stderr


@pytest.fixture
def sevens(here):
    old = NEW_YEAR - 700 * DAY
    import_rows(
        here,
        run_from(old, 70 * 3600, JobID="7", Submit=str(old), Account="law", User="bob"),
        run_from(NEW_YEAR, 3600, JobID="7", Submit=str(NEW_YEAR - 9), State="NODE_FAIL"),
        run_from(NEW_YEAR + 9000, 7200, JobID="7", Submit=str(NEW_YEAR + 3600)),
    )
    return here


def test_an_id_of_several_jobs_is_listed_and_nothing_is_refunded(sevens):
    assert sevens.json("report --ledger l.db")["totals"][0]["jobs"] == 2
    first, second = sevens.run("refund --ledger l.db --job 7 --reason x", 1).stderr.splitlines()[1:]
    assert "bob for law, 1 run" in first and "alice for physics, 2 runs" in second
    lines = sevens.run(f"refund --ledger l.db --job 7 --reason x {second.split('(')[0]}").stdout.splitlines()
    assert ["NODE_FAIL" in line for line in lines if line.startswith("refund")] == [True, False]
    assert totals(sevens) == {"law": "70", "physics": "0"}


def test_a_refund_selects_by_state_and_period(sevens):
    sevens.run("close --ledger l.db 2025-01")
    sevens.run("refund --ledger l.db --state node_fail --period 2025-01 --reason x")
    assert totals(sevens, "period", "--account physics") == {"2025-01": "3", "open": "-1"}
    assert "NODE_FAIL" in sevens.run("refund --ledger l.db --state NODEFAIL --reason x", 2).stderr


def test_an_agreed_amount_outlasts_new_prices(here):
    import_rows(here, {}, {})
    here.run("correct --ledger l.db --job 1 --amount 10 --reason agreed")
    line = "correct --ledger l.db --policy prices.yaml --from 2025-01 --to 2025-02 --reason prices"
    assert "1 run left alone" in here.run(line, 1).stderr
    for price in (2, 3):
        here.write("prices.yaml", POLICY.replace("cpu: 1}", f"cpu: {price}}}"))
        here.run(line)
    assert totals(here) == {"physics": "13"}
    here.run(line + " --even-agreed")
    assert totals(here) == {"physics": "6"}


@pytest.mark.parametrize("amount", ["9" * 38, "1e16", "1e-20"])
@pytest.mark.parametrize("command", ["correct --job 1", "refund --job 1", "debit --account physics"])
def test_an_absurd_amount_is_refused(here, command, amount):
    import_rows(here, {})
    assert "--amount" in here.run(f"{command} --ledger l.db --amount {amount} --reason x", 1).stderr


def test_a_move_takes_the_charge_and_its_hours_along_and_a_credit_needs_no_job(here):
    import_rows(here, {"Partition": "gpu", "AllocTRES": "cpu=8,gres/gpu=2"})
    here.run("refund --ledger l.db --job 1 --amount 5 --reason slow")
    here.run("move --ledger l.db --job 1 --to-account law --reason 'wrong account'")
    here.run("refund --ledger l.db --account physics --from 2025-01 --to 2025-02 --reason x", 1)
    here.run("refund --ledger l.db --account law --from 2025-01 --to 2025-02 --reason outage")
    for _ in range(2):
        here.run("credit --ledger l.db --account law --amount 2.5 --reason goodwill")
    assert [(it["account"], it["exact"], it["cpu_hours"], it["gpu_hours"]) for it in entries(here)] == [
        ("physics", "20", 8, 2),
        ("physics", "-5", -2, -0.5),
        ("physics", "-15", -6, -1.5),
        ("law", "15", 6, 1.5),
        ("law", "-15", -6, -1.5),
        *[("law", "-5/2", 0, 0)] * 2,
    ]


def test_the_rows_that_people_see_add_up(here):
    import_rows(here, *(run_from(NEW_YEAR, 4800, Account=name) for name in "abc"))
    table = here.run("replay --policy prices.yaml --ledger l.db").stdout.splitlines()[-4:]
    assert [Decimal(row.split()[1]) for row in table] == [Decimal(it) for it in ("1.34", "1.33", "1.33", "4")]
    table = here.run("report --ledger l.db").stdout.splitlines()[1:]
    assert [row.split()[-2] for row in table] == ["1.33", "1.33", "1.33", "0.01", "4.00"]


def test_an_export_for_a_spreadsheet(here):
    import_rows(here, {"Partition": "gpu", "AllocTRES": "cpu=1,gres/gpu:slice=1", "JobName": "3-4"})
    (row,) = csv.DictReader(io.StringIO(here.run("export --ledger l.db --spreadsheet").stdout))
    assert (row["start"], row["exact"], row["amount"], row["name"]) == (
        "2025-01-15 10:00:00",
        "'1/7",
        "0.142857",
        "'3-4",
    )


def test_replay_totals_groups_and_says_what_it_cannot_judge(here):
    import_rows(here, {}, {"User": "bob", "AllocTRES": "cpu=3"}, {"Partition": "cloud"})
    here.write(
        "new.yaml", POLICY.replace("cpu: 1}", "cpu: 1.5}") + "rules: [{id: mail, when: job.wants_mail, refuse: No.}]"
    )
    line = "replay --ledger l.db --policy new.yaml --cluster cluster.yaml --by user"
    replay = here.json(line)
    assert [(row["unit"], row["after"]["exact"], row["percent"]) for row in replay["totals"]] == [
        ("EUR", "1/20", 0),
        ("SU", "6", 50),
    ]
    assert replay["not_judged"]["rules"] == {"mail": ["wants_mail"]}
    assert {"reason": "the cluster has no partition `cloud`", "runs": 1} in replay["not_judged"]["runs"]
    assert "bob,3,4.5,1.5,50,0,SU\n" in here.run(line + " --csv").stdout


def test_a_closed_period_keeps_its_tree_and_its_runs(tree):
    import_rows(tree, {"JobID": "9", "Account": "new"})
    tree.run("close --ledger l.db 2025-01")
    before = totals(tree, options="--period 2025-01 --under science")
    tree.write("tree.csv", "account,parent\nnew,science\n")
    tree.run("accounts --ledger l.db --file tree.csv")
    tree.run("move --ledger l.db --job 1 --to-account law --reason wrong")
    tree.run("close --ledger l.db 2025-02")
    assert totals(tree, options="--period 2025-01 --under science") == before
    assert "no such run" in tree.run("refund --ledger l.db --period 2025-02 --reason x", 1).stderr


def test_each_kind_of_entry_has_a_command(here):
    manual = (Path(__file__).parents[2] / "docs/formats.md").read_text()
    kinds = re.findall(r"`(\w+)`", re.search(r"\| `kind` \| (`charge`[^;|]*)", manual)[1])
    assert len(kinds) >= 3
    for kind in kinds:
        command = {"charge": "import", "correction": "correct"}.get(kind, kind)
        assert "--ledger" in here.run(f"{command} --help").stdout
