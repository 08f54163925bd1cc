"""`tollgate copy`. A name with ./ is a file, and one without is a ledger in PostgreSQL."""

import shutil
from fractions import Fraction

import pytest

from harness.released import WITH_BUDGETS, for_each_release
from harness.tools import TOOLS
from sacct_files import POLICY, sacct_text
from server_locks import open_transaction, wait_for_waiters

JUNE = 1748736000
READINGS = ["report --by account,user,period,parent", "export", "balance", "accounts"]


@pytest.fixture
def database():
    return "server"


@pytest.fixture
def here(here):
    here.set_clock(JUNE)
    here.write("prices.yaml", POLICY)
    return here


def enter(here, ledger, *lines):
    for line in lines:
        policy = "--policy prices.yaml" if line.startswith(("grant", "transfer", "import")) else ""
        reason = "" if line.startswith(("import", "accounts", "close")) or "--file" in line else "--reason agreed"
        here.run(f"{line} --ledger {ledger} {policy} {reason}")


def add_runs(here, ledger, cluster, *rows):
    here.write("sacct.txt", sacct_text(*rows))
    enter(here, ledger, f"import --cluster-name {cluster} sacct.txt")


def keep_books(here, ledger, cluster, account):
    """Something of each kind. The account is left with 1000 + 200 - 300 - 30 + 4 - 7, and its lab with 100."""
    here.write("tree.csv", f"account,parent\n{account},root\n{account}-lab,{account}\n{account}-guest,root\n")
    enter(here, ledger, "accounts --file tree.csv --at 2025-01")
    add_runs(here, ledger, cluster, *({"Account": account, "AllocTRES": f"cpu={cpus}"} for cpus in (10, 20)))
    enter(
        here,
        ledger,
        f"grant --account {account} --amount 1000 --from 2025-01",
        "grant --amend 1 --amount 1200",
        f"transfer --account {account} --to-account {account}-lab --amount 100",
        f"transfer --account {account} --to-account {account}-guest --amount 300",
        "refund --job 1 --amount 4",
        f"debit --account {account} --amount 7",
        "close 2025-01",
    )


def answers(here, ledger, month=None, policy="prices.yaml"):
    found = {line: here.json(f"{line} --ledger {ledger}") for line in READINGS}
    found["grants"] = here.json(f"grant --list --ledger {ledger} --policy {policy}")
    if month:
        here.run(f"statements --ledger {ledger} --policy {policy} --period {month} --out out")
        found["statements"] = {path.name: path.read_text() for path in (here.folder / "out").iterdir()}
        shutil.rmtree(here.folder / "out")
    return found


def balances(here, ledger):
    return {row["account"]: Fraction(row["balance"]) for row in here.json(f"balance --ledger {ledger}")["rows"]}


def assert_copies_there_and_back(here, name, *terms):
    before = (here.folder / name).read_bytes()
    expected = answers(here, f"./{name}", *terms)
    for source, target in ((f"./{name}", "l.db"), ("l.db", "./back.db")):
        copied = here.json(f"copy {source} {target}")
        assert copied["whole"] and copied["entries"] == len(expected["export"]["entries"]) > 0
        assert answers(here, target, *terms) == expected
        again = here.json(f"copy {source} {target}")
        assert (again["entries"], again["grants"], again["known"]) == (0, 0, copied["entries"] + copied["grants"])
    assert (here.folder / name).read_bytes() == before


def test_a_ledger_goes_to_the_server_and_back(here):
    keep_books(here, "./a.db", "alpha", "physics")
    assert_copies_there_and_back(here, "a.db", "2025-01")


@for_each_release()
def test_a_released_ledger_goes_to_the_server_and_back(here, release):
    shutil.copytree(release.folder, here.folder, dirs_exist_ok=True)
    here.set_clock(1830297600)
    assert_copies_there_and_back(
        here, "ledger.db", "2026-03" if release in WITH_BUDGETS else None, "policy/policy.yaml"
    )


def test_a_dry_run_counts_and_makes_nothing(here):
    keep_books(here, "./a.db", "alpha", "physics")
    dry = here.json("copy --dry-run ./a.db l.db")
    assert not here.has_ledger() and here.json("copy ./a.db l.db") == dry
    assert "the same ledger" in here.run("copy ./a.db ././a.db", 1).stderr


@pytest.mark.parametrize("is_merge", [False, True])
def test_a_kill_leaves_the_server_as_it_was_and_a_second_run_finishes(here, is_merge):
    keep_books(here, "./a.db", "alpha", "physics")
    here.write("contacts.csv", "account,contact\nphysics,pi@example.org\n")
    enter(here, "./a.db", "accounts --file contacts.csv")
    if is_merge:
        keep_books(here, "l.db", "beta", "law")
    else:
        here.write("tree.csv", "account,parent\n")
        enter(here, "l.db", "accounts --file tree.csv")
    before = answers(here, "l.db")
    # Contacts are written after the entries and the grants.
    with open_transaction(here, "LOCK contacts IN SHARE MODE"), here.start("copy ./a.db l.db") as copying:
        wait_for_waiters(here, 1)
        copying.kill()
    assert copying.returncode == -9 and answers(here, "l.db") == before
    assert here.json("copy ./a.db l.db")["entries"] == 4
    assert balances(here, "l.db")["physics"] == balances(here, "./a.db")["physics"]


def test_a_kill_before_any_write_leaves_a_file_as_it_was(here):
    keep_books(here, "l.db", "alpha", "physics")
    keep_books(here, "./b.db", "beta", "law")
    before, usual = balances(here, "./b.db"), here.environment
    for write in range(1, 1000):
        here.environment = usual | {"LD_PRELOAD": f"{TOOLS}/killed_at_write.so", "KILLED_AT_WRITE": str(write)}
        status = here.start("copy l.db ./b.db").wait(60)
        here.environment = usual
        if balances(here, "./b.db") != before:
            break
        assert status == -9
    assert write > 10 and balances(here, "./b.db") == before | balances(here, "l.db")


@pytest.mark.parametrize("centre", ["l.db", "./centre.db"])
def test_two_clusters_ledgers_add_up(here, centre):
    keep_books(here, "./a.db", "alpha", "physics")
    keep_books(here, "./b.db", "beta", "law")
    add_runs(here, "./b.db", "beta", {"JobID": "9", "AllocTRES": "cpu=5"})
    expected = balances(here, "./b.db") | balances(here, "./a.db")
    expected["physics"] -= 5
    here.run(f"copy ./a.db {centre}")
    january = here.json(f"report --ledger {centre} --period 2025-01")
    assert not here.json(f"copy ./b.db {centre}")["whole"]
    assert balances(here, centre) == expected and expected["law"] == 867 and expected["law-lab"] == 100
    merged = answers(here, centre, "2025-01")
    for source in ("./a.db", "./b.db"):
        assert here.run(f"copy {source} {centre}").stdout.startswith("0 entries and 0 grants")
    assert answers(here, centre, "2025-01") == merged

    # What beta has billed for January is not billed again.
    assert here.json(f"report --ledger {centre} --period 2025-01") == january
    enter(here, centre, "close 2025-02")
    billed = here.json(f"export --ledger {centre} --period 2025-02")["entries"]
    assert [(entry["cluster"], entry["job"]) for entry in billed] == [("beta", "9")]


def test_a_ledger_that_has_only_contacts_keeps_them(here):
    add_runs(here, "./a.db", "alpha", {})
    here.write("contacts.csv", "account,contact\nphysics,pi@example.org\n")
    enter(here, "l.db", "accounts --file contacts.csv")
    assert here.json("copy ./a.db l.db")["entries"] == 1
    assert here.sql("SELECT address FROM contacts") == "pi@example.org"


def test_a_later_copy_adds_what_is_new(here):
    keep_books(here, "./a.db", "alpha", "physics")
    keep_books(here, "l.db", "beta", "law")
    here.run("copy ./a.db l.db")
    later = ["refund --job 2 --amount 1", "debit --account physics --amount 7", "grant --amend 1 --amount 1500"]
    enter(here, "./a.db", *later, "transfer --account physics --to-account physics-lab --amount 5")
    assert here.json("copy ./a.db l.db")["entries"] == 2
    assert balances(here, "./a.db").items() < balances(here, "l.db").items()


@pytest.mark.parametrize("change", ["--amend 2 --amount 700", "--undo 2 --force"])
def test_a_later_copy_does_not_overrule_a_change_to_a_grant(here, change):
    enter(here, "l.db", "grant --account law --amount 50 --from 2025-01")
    enter(here, "./a.db", "grant --account physics --amount 1000 --from 2025-01")
    here.run("copy ./a.db l.db")
    enter(here, "./a.db", "grant --amend 1 --amount 1400", "grant --amend 1 --amount 1500")
    enter(here, "l.db", f"grant {change}")
    before = balances(here, "l.db")
    assert here.json("copy ./a.db l.db", 1)["clashes"] == [
        "grant 1 in FROM is grant 2 in TO, and each has changed it; amend or undo one to match"
    ]
    here.set_clock(JUNE + 60)
    enter(here, "./a.db", f"grant {change.replace('2', '1')}")
    assert here.json("copy ./a.db l.db")["grants"] == 3
    assert balances(here, "l.db") == before


def test_clashes_are_listed_and_nothing_is_copied(here):
    here.write("awards.csv", "id,account,amount,from\nA-17,physics,1000,2025-01-01\n")
    for ledger, parent, cpus in (("./a.db", "arts", 1), ("l.db", "science", 2)):
        here.write("tree.csv", f"account,parent\nmusic,{parent}\nlaw,root\nphysics,root\n")
        add_runs(here, ledger, "alpha", {"AllocTRES": f"cpu={cpus}"}, {"JobID": str(10 + cpus)})
        enter(here, ledger, "accounts --file tree.csv", "grant --file awards.csv")
        enter(here, ledger, "grant --account law --amount 50 --from 2025-01")
        here.set_clock(JUNE + 60)
    enter(here, "./a.db", "close 2025-01")
    before = answers(here, "l.db")
    result = here.run("copy ./a.db l.db", 1)
    assert result.stdout.splitlines() == [
        "FROM has closed 2025-01 and TO has not; run `tollgate close 2025-01` on TO",
        "music is below arts in FROM and below science in TO; move it with `tollgate accounts --file`",
        "the award A-17 is grant 1 in FROM and grant 1 in TO; undo it in FROM",
        "grant 2 in FROM and grant 2 in TO both give law 50 SU; undo one, or give --keep-both",
        "the entry alpha:1:1736931600 has another account or amount in each ledger",
    ]
    assert "nothing was copied" in result.stderr and answers(here, "l.db") == before


def test_an_award_that_was_entered_twice_counts_once_when_it_is_settled(here):
    here.write("awards.csv", "id,account,amount,from\nA-17,physics,1000,2025-01-01\n")
    for ledger, cluster in (("./a.db", "alpha"), ("l.db", "beta")):
        add_runs(here, ledger, cluster, {})
        enter(here, ledger, "grant --file awards.csv", "grant --account law --amount 50 --from 2025-01")
        here.set_clock(JUNE + 60)
    assert len(here.json("copy --keep-both ./a.db l.db", 1)["clashes"]) == 1
    enter(here, "./a.db", "grant --undo 1 --force")
    here.run("copy --keep-both ./a.db l.db")
    assert balances(here, "l.db") == {"law": 100, "physics": 998}
    assert here.json("grant --ledger l.db --policy prices.yaml --file awards.csv")["grants"] == []
    assert here.json("copy ./a.db l.db")["grants"] == 0
