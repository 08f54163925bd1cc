"""Awards that change, a portal's export, debits, an outage's refund, and what finance and the director get."""

import csv
import io
import re

import pytest

from sacct_files import POLICY, import_rows, totals

pytestmark = pytest.mark.both_databases
GRANT = "grant --ledger l.db --policy prices.yaml"
JUNE = 1748736000
HEADER = "id,account,amount,start_date,end_date,status\n"


@pytest.fixture
def here(here):
    """It is June 2025, and physics has used 100 in January."""
    here.set_clock(JUNE)
    import_rows(here, {"AllocTRES": "cpu=100"})
    return here


def feed(here, *rows, options=""):
    here.write("awards.csv", HEADER + "\n".join(rows))
    return here.json(f"{GRANT} --file awards.csv {options}")


def balances(here, options=""):
    return {row["account"]: row["balance"] for row in here.json(f"balance --ledger l.db {options}")["rows"]}


def moves(answer):
    return {it["account"]: (it["before"], it["after"]) for it in answer["balances"]}


def grant(here, terms):
    return here.json(f"{GRANT} {terms} --reason award")


def put_below(here, text):
    here.write("tree.csv", "account,parent\n" + text)
    here.run("accounts --ledger l.db --file tree.csv --at 2025-01")


def test_an_award_is_extended_raised_cut_and_ended(here):
    assert moves(grant(here, "--account physics --amount 1000 --from 2025-01 --to 2025-04")) == {"physics": (None, "0")}
    for terms, after in (("--to 2026-01", "900"), ("--amount 1500", "1400"), ("--amount 50", "-50"), ("--to now", "0")):
        dry = grant(here, f"--amend 1 {terms} --dry-run")
        assert grant(here, f"--amend 1 {terms}") == dry and moves(dry)["physics"][1] == after
    (row,) = here.json("balance --ledger l.db")["rows"]
    assert row["has_grants"] and row["grants"] == []
    assert "has those terms already" in here.run(f"{GRANT} --amend 1 --amount 50 --reason x", 1).stderr
    assert "a change to grant 1" in here.run(f"{GRANT} --amend 2 --amount 5 --reason x", 1).stderr
    assert "reason is empty" in here.run(f"{GRANT} --amend 1 --amount 5", 1).stderr
    assert re.search(
        r"amendment 5: of grant 1, .* \(award; by root at 2025-06-01 02:00\)", here.run(f"{GRANT} --list").stdout
    )


@pytest.mark.parametrize("undone", [False, True])
def test_a_portals_file_amends_adds_and_names_what_it_has_lost(here, undone):
    feed(here, "a1,physics,1000,2025-01-01,2025-03-31,Active", "a0,law,5,2025-01-01,,Active")
    if undone:
        here.run(f"{GRANT} --undo 1 --reason typo --force")
    rows = "a1,physics,1000,2025-01-01,2025-12-31,Active", "a2,music,7,2025-01-01,,Active"
    dry = feed(here, *rows, options="--dry-run")
    assert feed(here, *rows) == dry
    assert [dry[key] for key in ("added", "amended", "missing")] == [1, 1, ["a0"]]
    assert feed(here, *rows)["grants"] == [] and balances(here) == {"law": "5", "music": "7", "physics": "900"}


def test_a_file_leaves_an_undo_and_the_terms_that_it_has_no_column_for(here):
    rows = "a1,physics,1000,2025-01-01,,Active", "a2,law,5,2025-01-01,,Active"
    feed(here, *rows)
    grant(here, "--amend a1 --overdraft 10")
    grant(here, "--undo a2 --force")
    assert feed(here, *rows)["grants"] == []


def test_an_award_follows_its_row_to_another_account(here):
    feed(here, "a1,physics,1000,2025-01-01,,Active")
    assert moves(feed(here, "a1,law,1000,2025-01-01,,Active")) == {"law": (None, "1000"), "physics": ("900", None)}


def test_only_an_awarded_row_is_granted_and_a_revoked_one_ends(here):
    rows = [
        f"a{index},law,{10**index},2025-01-01,,{status}" for index, status in enumerate(["Denied", "New", "active"])
    ]
    assert feed(here, *rows)["withheld"] == 2 and balances(here)["law"] == "100"
    for amended in (1, 0):
        assert feed(here, "a2,law,100,2025-01-01,,Revoked")["amended"] == amended
    assert [balances(here, f"--at {at}")["law"] for at in ("2025-05", "2025-07")] == ["100", "0"]
    here.write("awards.csv", HEADER + "a3,law,1,2025-01-01,,Maybe")
    assert "line 2: status: `Maybe`" in here.run(f"{GRANT} --file awards.csv", 1).stderr


def test_a_last_day_is_included(here):
    feed(here, "a1,law,1,2025-01-01,2025-03-31,Active", "a2,law,2,2025-04-01,2025-04,Active")
    times = "2025-03-31T23:59:59", "2025-04-01", "2025-04-30T12:00", "2025-05-01"
    assert [balances(here, f"--at {at}")["law"] for at in times] == ["1", "2", "2", "0"]


@pytest.mark.parametrize("encoding, line", [("utf-16", 1), ("cp1252", 3)])
@pytest.mark.parametrize("command", [GRANT, "debit --ledger l.db", "accounts --ledger l.db"])
def test_a_table_in_another_encoding_is_refused_with_its_line(here, command, encoding, line):
    text = "id,account,amount,parent,reason\r\n1,physics,5,root,x\r\n2,physics,5,root,Förderung\r\n"
    (here.folder / "table.csv").write_bytes(text.encode(encoding))
    assert f"table.csv, line {line}: it is not UTF-8" in here.run(f"{command} --file table.csv", 1).stderr
    assert totals(here) == {"physics": "100"} and here.json(f"{GRANT} --list")["grants"] == []


def test_an_id_that_has_lost_its_zeros_is_no_new_award(here):
    feed(here, "007,law,1,2025-01-01,,Active")
    here.write("awards.csv", HEADER + "7,law,1,2025-01-01,,Active")
    assert "may be `007`" in here.run(f"{GRANT} --file awards.csv", 1).stderr


def test_a_transfer_within_a_branch_counts_once(here):
    put_below(here, "law,arts\narts,root\n")
    grant(here, "--account arts --amount 5000 --from 2025-01")
    transfer = "transfer --ledger l.db --reason share --amount"
    here.run(f"{transfer} 1200 --account arts --to-account law")
    here.run(f"{transfer} 200 --account law --to-account arts")
    here.run("debit --ledger l.db --account law --amount 1000 --reason spent")
    assert [balances(here)[name] for name in ("arts", "law")] == ["4000", "0"]
    assert "would be lost" in here.run(f"{transfer} 1 --account arts --to-account root", 1).stderr


def test_a_transfer_pays_no_debt_that_has_ended(here):
    grant(here, "--account physics --amount 40 --from 2025-01 --to 2025-03")
    grant(here, "--account law --amount 1000 --from 2025-01")
    answer = here.json("transfer --ledger l.db --account law --to-account physics --amount 1000 --reason x")
    assert moves(answer) == {"law": ("1000", "0"), "physics": ("0", "1000")} and answer["totals"][0]["exact"] == "1000"


def test_a_refund_that_an_ended_grant_takes_says_so(here):
    grant(here, "--account physics --amount 500 --from 2025-01 --to 2025-03")
    result = here.run("refund --ledger l.db --job 1 --reason outage")
    assert "total: -100 SU" in result.stdout and "does not move" in result.stderr and "--amend" in result.stderr


def test_a_grant_pays_for_each_of_its_partitions_and_only_on_its_cluster(here):
    rows = [("2", "gpu", "alpha"), ("3", "cloud", "alpha"), ("4", "gpu", "beta")]
    held = {"AllocTRES": "gres/gpu=1"}
    import_rows(here, *({"JobID": job, "Partition": name, "Cluster": cluster, **held} for job, name, cluster in rows))
    assert (
        moves(grant(here, "--account physics --amount 500 --from 2025-01 --partition gpu,cpu"))["physics"][1] == "380"
    )
    assert moves(grant(here, "--amend 1 --cluster-name beta"))["physics"][1] == "490"
    assert "did you mean `beta`" in here.run(f"{GRANT} --amend 1 --cluster-name betta --reason x", 1).stderr


def test_a_debit_counts_once_by_its_id_and_has_a_category(here):
    line = "debit --ledger l.db --account physics --amount 3 --id fee-1 --category Training --reason course"
    assert [here.json(line)["added"] for _ in range(2)] == [1, 0]
    assert here.json(line.replace("3", "4"))["differing"] == ["fee-1"]
    text = (
        "\ufeffID;Account;Amount;Category;At\r\ns1;physics;2,5;storage;31.01.2025\r\ns2;physics;1;storage;2025-01\r\n"
    )
    here.write("storage.csv", text + "s3;physics;x;storage;2025-01\r\n")
    assert "line 4: amount" in here.run("debit --ledger l.db --file storage.csv", 1).stderr
    here.write("storage.csv", text)
    assert [here.json("debit --ledger l.db --file storage.csv")["added"] for _ in range(2)] == [2, 0]
    assert totals(here, "category") == {"jobs": "100", "storage": "7/2", "training": "3"}
    here.run("close --ledger l.db 2025-01")
    here.run("statements --ledger l.db --period 2025-01 --out out")
    assert re.search(r"<td>storage</td><td[^>]*>3.50<", (here.folder / "out/physics.html").read_text())


@pytest.mark.parametrize(
    "options, left", [("", "8"), ("--whole", "4"), ("--percent 50", "11"), ("--whole --percent 25%", "23/2")]
)
def test_an_outage_is_refunded_once_also_for_runs_that_had_begun(here, options, left):
    def run(job, start, end):
        times = {"Start": f"2025-03-10T{start:02}:00:00", "End": f"2025-03-10T{end:02}:00:00", "Elapsed": ""}
        return {"JobID": job, "Account": "law", **times}

    line = f"refund --ledger l.db --during 2025-03-10T06:00 2025-03-10T09:00 --reason outage {options}"
    import_rows(here, run("2", 4, 8), run("3", 7, 8), run("4", 9, 13))
    here.run(line)
    import_rows(here, run("5", 5, 10))
    assert [entry["job"] for entry in here.json(line)["entries"]] == ["5"]
    assert "nothing is left" in here.run(line, 1).stderr and totals(here)["law"] == left


def test_a_backdated_amendment_is_an_adjustment_in_the_first_open_month(here):
    grant(here, "--account physics --amount 1000 --from 2025-01 --to 2026-01")
    here.run("close --ledger l.db 2025-01")
    pages = "statements --ledger l.db --period 2025-01 --out"
    here.run(f"{pages} one")
    here.run(f"{GRANT} --amend 1 --amount 1500 --reason 'a <raise>'")
    put_below(here, "physics,science\n")
    here.run("close --ledger l.db 2025-02")
    here.run(f"{pages} again")
    first, again = ({it.name: it.read_text() for it in (here.folder / name).iterdir()} for name in ("one", "again"))
    assert first == again and re.search(r"2025-12-31.*1,000\.00", first["physics.html"])
    here.run("statements --ledger l.db --period 2025-02 --out two")
    page = (here.folder / "two/physics.html").read_text()
    assert re.search(r"Adjustment for earlier months</td><td[^>]*>500.00", page) and "a &lt;raise&gt;" in page


def test_a_parents_statement_covers_its_branch_with_no_grant_of_its_own(here):
    put_below(here, "physics,science\nscience,root\n")
    here.run("close --ledger l.db 2025-01")
    assert here.run("statements --ledger l.db --period 2025-01 --account science --out out").stderr == ""
    assert "account physics" in (here.folder / "out/science.html").read_text()


def test_an_account_has_one_figure_in_the_report_its_statement_and_the_file_for_finance(here):
    thirds = {"Start": "2025-01-16T10:00:00", "End": "2025-01-16T11:20:00", "Elapsed": ""}
    import_rows(
        here, *({"JobID": str(10 + index), "Account": name, **thirds} for index, name in enumerate(["=a", "b", "c"]))
    )
    grant(here, "--account b --amount 10 --from 2025-01")
    here.run("close --ledger l.db 2025-01")
    here.run("statements --ledger l.db --period 2025-01 --out out")
    rows = list(csv.DictReader(io.StringIO(here.run("balance --ledger l.db --period 2025-01 --csv").stdout)))
    assert [(row["account"], row["opening"], row["granted"], row["used"], row["closing"]) for row in rows[:2]] == [
        ("'=a", "", "", "1.33", ""),
        ("b", "0.00", "10.00", "1.33", "8.67"),
    ]
    assert (
        re.findall(r"^\S+ .* (1.3\d) ", here.run("report --ledger l.db --period 2025-01").stdout, re.M) == ["1.33"] * 3
    )
    assert "8.67" in (here.folder / "out/b.html").read_text()
    assert "\nb,SU,10,1.333333,8.666667,0,8.666667,8.666667\n" in here.run("balance --ledger l.db --csv").stdout


def test_a_slice_counts_by_its_share_in_gpu_hours(here):
    policy = POLICY + "gpu_types: {slice: {share: 1/7}}\n"
    seven_hours = {
        "End": "2025-01-15T17:00:00",
        "Elapsed": "",
        "Partition": "gpu",
        "AllocTRES": "cpu=2,gres/gpu:slice=1",
    }
    import_rows(here, {"JobID": "2", **seven_hours}, policy=policy)
    here.run("refund --ledger l.db --job 2 --percent 25 --reason slow")
    assert [it["gpu_hours"] for it in here.json("export --ledger l.db --job 2")["entries"]] == [1, -0.25]
    (row,) = here.json("report --ledger l.db --partition gpu")["rows"]
    assert (row["cpu_hours"], row["gpu_hours"]) == (10.5, 0.75)


def test_the_directors_page_has_its_charts_first(here):
    import_rows(
        here, {"JobID": "2", "Account": "law", "Cluster": "beta", "Partition": "gpu", "AllocTRES": "gres/gpu:a100=1"}
    )
    put_below(here, "physics,science\nlaw,arts\n")
    for account in ("physics", "law"):
        grant(here, f"--account {account} --amount 400 --from 2025-01 --to 2026-01")
    page = here.run("report --ledger l.db --html").stdout
    charts = re.findall(r'aria-label="([^"]*)', page[: page.index("<table")])
    assert [title.split("by ")[1] for title in charts] == ["parent", "account", "parent", "cluster", "GPU type"]
    assert "25%: 100 of 400" in page


def test_funds_that_leave_or_enter_a_branch_move_its_ceiling(here):
    here.write("tree.csv", "account,parent\nfaculty,root\nlab,faculty\nlaw,root\n")
    here.run("accounts --ledger l.db --file tree.csv")
    grant(here, "--account faculty --amount 1000")
    transfer = "transfer --ledger l.db --policy prices.yaml --reason paper --account {} --to-account {} --amount {}"
    here.run(transfer.format("faculty", "lab", 1000))
    here.run(transfer.format("lab", "law", 600))
    assert balances(here).items() >= {"faculty": "400", "lab": "400", "law": "600"}.items()
    assert "faculty has only 400" in here.run(transfer.format("faculty", "lab", 1000), 1).stderr
    assert [total["exact"] for total in here.json(transfer.format("law", "lab", 100))["totals"]] == ["100"]
    assert balances(here).items() >= {"faculty": "500", "lab": "500", "law": "500"}.items()


def test_no_part_of_a_run_is_refunded_twice(here):
    import_rows(
        here,
        {
            "JobID": "2",
            "Start": "2025-03-10T00:00:00",
            "End": "2025-03-10T20:00:00",
            "Elapsed": "20:00:00",
            "AllocTRES": "cpu=10",
        },
    )

    def refund(options):
        return here.json(f"refund --ledger l.db --reason outage {options}")["totals"][0]["exact"]

    outage = "--during 2025-03-10T06:00 2025-03-10T"
    assert [refund(it) for it in (f"{outage}10:00", f"{outage}12:00", "--job 2 --percent 50")] == ["-40", "-20", "-70"]
    assert "nothing is left" in here.run("refund --ledger l.db --reason again --job 2 --percent 50", 1).stderr
    assert refund(f"{outage}10:00 --whole") == "-70"


def test_an_id_is_not_taken_for_a_number(here):
    feed(here, "2,physics,500,2025-01-01,2025-12-31,Active", "1,law,500,2025-01-01,2025-12-31,Active")
    assert "write number:2 or id:2" in here.run(f"{GRANT} --amend 2 --amount 1 --reason cut", 1).stderr
    assert list(moves(here.json(f"{GRANT} --amend id:2 --amount 600 --reason more"))) == ["physics"]
    assert list(moves(here.json(f"{GRANT} --amend number:2 --amount 600 --reason more"))) == ["law"]


def test_a_suspended_award_comes_back_and_odd_rows_stop_nothing(here):
    for day, status in enumerate(["Active", "Suspended", "Active"]):
        here.set_clock(JUNE + day * 86400)
        here.write("awards.csv", f"id,account,amount,status\nA,law,500,{status}\n")
        here.run(f"{GRANT} --file awards.csv")
    assert balances(here)["law"] == "500"
    here.write("awards.csv", "id,account,amount,end_date\nB,art,5,2024-01-31\nC,art,7,9999-12-31\n")
    assert "left out: B" in here.run(f"{GRANT} --file awards.csv").stderr
    assert balances(here)["art"] == "7"


def test_the_directors_page_has_awards_that_ended_in_its_time(here):
    grant(here, "--account physics --amount 60 --from 2025-01 --to 2025-04")
    assert ">-40.00<" in here.run("report --ledger l.db --html --from 2025-01-01").stdout
    assert ">-40.00<" not in here.run("report --ledger l.db --html --from 2025-04-01").stdout
