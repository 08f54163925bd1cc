"""What an earlier release wrote still opens, and gives the results that it gave then."""

import csv
import json
import re
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import datetime
from fractions import Fraction

import pytest

from harness.released import FIRST, RELEASES, WITH_BUDGETS, assert_keeps, for_each_release
from harness.tools import TOOLS

# b5cbfc0 moved 20 from physics to chemistry, and counted that from the start of 2026.
MARCH = "balance-march.json"
TRANSFERRED, TRANSFER_MADE = (10, 12), "2027-01-01T07:41:15+01:00"
COMMANDS = [
    pytest.param(it, name, id=f"{it.name}-{name}") for it in RELEASES for name in it.commands() if name != MARCH
]
# Wording and advice may improve, and a test case with no time of its own runs now.
FREE = ("messages", "notes", "fixes", "trace", "at")


@pytest.fixture
def released(here, release):
    shutil.copytree(release.folder, here.folder, dirs_exist_ok=True)
    (here.folder / "state").rename(here.folder / "tollgate")
    here.write(
        "etc/slurm.conf", f"ClusterName=capella\nStateSaveLocation={here.folder}\nJobCompType=jobcomp/tollgate\n"
    )
    return here


def without_local_names(answer):
    """The count of lost decisions holds a uid, which `log` names as the reader's machine does."""
    for lost in answer.get("lost", []):
        del lost["user"]
    return answer


def mended(name, answer):
    """What a saved answer is under the rules of today, worked out from that answer."""
    if name.startswith("export") or name == "collected.json":
        for entry in answer if isinstance(answer, list) else answer["entries"]:
            # A slice is a seventh, except in the month that was closed.
            if entry["gpu_type"] == "h100_1g.12gb" and entry.get("period", "") == "open" and entry["gpu_hours"]:
                entry["gpu_hours"] = type(entry["gpu_hours"])(round(float(entry["gpu_hours"]) / 7, 6))
    if name == "balance-later.json":
        # What was transferred no longer pays for earlier runs, so the account's other grants do.
        (chemistry,) = (row for row in answer["rows"] if row["account"] == "chemistry")
        for grant in chemistry["grants"]:
            del grant["left"]
            grant["from"] = TRANSFER_MADE if grant["number"] in TRANSFERRED else grant["from"]
    return answer


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def collect(released, ledger):
    return released.json(f"collect --once --policy policy/policy.yaml --ledger {ledger}")


@pytest.mark.parametrize("release, name", COMMANDS)
def test_a_command_prints_what_it_did(released, release, name):
    printed = released.run(release.commands()[name], status=1 if "refuse" in name else 0).stdout
    saved = (release.folder / "outputs" / name).read_text()
    if name.endswith(".json"):
        assert_keeps(mended(name, without_local_names(json.loads(saved))), json.loads(printed), FREE + release.mended)
    else:
        assert_keeps(mended(name, rows(saved)), rows(printed))


@for_each_release()
def test_the_journal_is_priced_by_the_recorded_cards(released, release):
    released.run("collect --start-anew --ledger new.db")
    collect(released, "new.db")
    assert_keeps(
        mended("collected.json", release.json("outputs/collected.json")),
        released.json("export --ledger new.db"),
        ["recorded"],
    )


@for_each_release()
def test_the_ledger_goes_on_where_it_was(released, release):
    assert collect(released, "ledger.db")["added"] == 1
    released.run("refund --ledger ledger.db --job 2 --reason again")
    *earlier, late, refund = released.json("export --ledger ledger.db")["entries"]
    assert_keeps(mended("export.json", release.json("outputs/export.json"))["entries"], earlier)
    assert (late["name"], late["exact"], refund["exact"]) == ("late", "6", "-5/2")


@for_each_release()
def test_status_reads_the_controllers_and_the_collectors_files(released, release):
    is_stale = time.time() - datetime.fromisoformat(release.json("state/status.json")["heartbeat"]).timestamp() > 30
    status = released.json("status --ledger ledger.db", status=int(is_stale))
    controller = release.json("state/status.json")
    assert_keeps(controller.pop("counters", None), status["counters"])  # 417756a has them in its metrics alone
    assert_keeps(controller, status["controller"], ["version"])
    assert_keeps(release.json("ledger.db.status.json"), status["collector"], ["version"])
    metrics = released.json("status --metrics --ledger ledger.db")["metrics"]
    assert 'tollgate_decisions_total{hook="submit",verdict="accept"} 7' in metrics
    assert 'tollgate_decisions_total{hook="submit",verdict="refuse"} 2' in metrics


def sql(released, statement):
    with closing(sqlite3.connect(released.folder / "ledger.db", isolation_level=None)) as ledger:
        return ledger.execute(statement).fetchall()


@for_each_release()
def test_a_ledger_that_cannot_be_written_is_read_as_it_is(released, release):
    before = (released.folder / "ledger.db").read_bytes()
    released.run("report --ledger ledger.db --by period,parent --under physics --period open")
    released.run("close --ledger ledger.db 2026-01 --dry-run")
    released.run("refund --ledger ledger.db --job 2 --reason again --dry-run")
    assert (released.folder / "ledger.db").read_bytes() == before
    ledger = release.folder / "ledger.db"
    line = [shutil.which("tollgate"), "report", "--json", "--by=account,gpu_type", f"--ledger={ledger}"]
    printed = subprocess.run(line, user="nobody", capture_output=True, check=True).stdout
    assert_keeps(release.json("outputs/report.json"), json.loads(printed))


@for_each_release([FIRST])
def test_the_migration_survives_a_kill_before_any_of_its_writes(released, release):
    line = ["tollgate", "close", "2026-01", f"--ledger={released.folder}/ledger.db"]
    versions = []
    for write in range(1, 1000):
        shutil.copy(release.folder / "ledger.db", released.folder)
        result = subprocess.run(["env", f"LD_PRELOAD={TOOLS}/killed_at_write.so", f"KILLED_AT_WRITE={write}", *line])
        assert_keeps(
            mended("export.json", release.json("outputs/export.json")), released.json("export --ledger ledger.db")
        )
        versions += sql(released, "PRAGMA user_version")[0]
        assert sql(released, "PRAGMA integrity_check") == [("ok",)]
        released.run("close --ledger ledger.db 2026-01")
        if result.returncode == 0:
            break
    assert versions == sorted(versions) and versions.count(1) > 10 and set(versions) == {1, 4}


@for_each_release([FIRST])
def test_an_amount_that_no_report_could_add_up_is_taken_back(released, release):
    columns = [name for _, name, *_ in sql(released, "PRAGMA table_info(entries)")]
    changed = {"id": "NULL", "numerator": f"'{'9' * 37}'", "denominator": "1", "kind": "'correction'", "revision": "1"}
    values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
    sql(released, f"INSERT INTO entries SELECT {values} FROM entries WHERE job = '5_1'")
    assert "job 5_1 has an amount too large" in released.run("report --ledger ledger.db", 2).stderr
    released.run("refund --ledger ledger.db --job 5_1 --reason typo")
    assert released.json("report --ledger ledger.db --account chemistry")["totals"][0]["exact"] == "2"


@for_each_release(WITH_BUDGETS)
def test_a_closed_month_keeps_its_statements_whatever_is_entered_later(released, release):
    collect(released, "ledger.db")
    released.run("refund --ledger ledger.db --job 901 --reason late")
    released.run(release.commands()["statements.json"])
    saved, written = (
        {file.name: rows(file.read_text()) for file in sorted(folder.glob("statements/*.csv"))}
        for folder in (release.folder / "outputs", released.folder)
    )
    assert saved and saved.keys() == written.keys()
    assert_keeps(saved, written)


@for_each_release(WITH_BUDGETS)
def test_a_transfer_counts_from_when_it_was_made_and_the_first_open_month_adjusts_for_that(released, release):
    then = {row["account"]: Fraction(row["balance"]) for row in release.json(f"outputs/{MARCH}")["rows"]}
    now = {
        row["account"]: Fraction(row["balance"])
        for row in json.loads(released.run(release.commands()[MARCH]).stdout)["rows"]
    }
    assert now == {**then, "physics": then["physics"] + 20, "chemistry": then["chemistry"] - 20}

    def month(name):
        return {row["account"]: row for row in released.json(f"balance --ledger ledger.db --period {name}")["rows"]}

    march = month("2026-03")
    released.run("close --ledger ledger.db 2026-04")
    april = month("2026-04")
    assert month("2026-03") == march and march["physics"]["closing"] == "142.64"
    assert {name: april[name]["opening"] for name in march} == {name: row["closing"] for name, row in march.items()}
    assert [april[name]["adjusted"] for name in ("physics", "chemistry", "science")] == ["20.00", "-20.00", "0.00"]


@for_each_release(WITH_BUDGETS)
def test_the_migration_keeps_a_copy_and_lists_the_balances_that_move(released, release):
    columns = [name for _, name, *_ in sql(released, "PRAGMA table_info(grants)")]
    for copied, changed in ((9, {"account": "'science'", "refers": "1"}), (10, {"account": "'physics'"})):
        values = ", ".join({"id": "NULL", **changed}.get(name, f'"{name}"') for name in columns)
        sql(released, f"INSERT INTO grants SELECT {values} FROM grants WHERE id = {copied}")
    before = released.json("export --ledger ledger.db")
    said = released.run("close --ledger ledger.db 2026-04").stderr
    moves = re.findall(r"the balance of (\w+) in GPU-hour moves from (\S+) to (\S+)", said)
    assert [(account, round(float(new) - float(old), 4)) for account, old, new in moves] == [("science", 4.1429)]
    assert moves[0][1] in (released.folder / "ledger.db.v2.txt").read_text()
    assert released.json("export --ledger ledger.db.v2") == before
    assert (released.folder / "ledger.db.v2").stat().st_mode & 0o777 == 0o600
    assert "copy" not in released.run("close --ledger ledger.db 2026-05").stderr


@for_each_release(WITH_BUDGETS)
def test_a_table_of_grants_is_known_again(released, release):
    released.write("awards.csv", "id,account,amount,from\nA-17,chemistry,60,2026-01-01\n")
    released.run("grant --ledger ledger.db --policy policy/policy.yaml --file awards.csv")
    assert_keeps(
        release.json("outputs/grants.json"), json.loads(released.run(release.commands()["grants.json"]).stdout)
    )
