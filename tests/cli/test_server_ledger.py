"""What a ledger in PostgreSQL must do beyond the tests that run on both databases."""

import contextlib
import itertools
import json
import os
import shlex
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from harness.receiver import Receiver
from harness.relay import Relay
from minislurm import postgres, run, wait_until
from minislurm.commands import CommandFailed
from sacct_files import POLICY, import_rows, sacct_text, totals
from server_locks import open_transaction, wait_for_waiters

GRANT = "grant --ledger l.db --policy prices.yaml --reason award --from 2025-01"
IMPORT = "import --policy prices.yaml --ledger l.db"
SECRET = "s3cret-w0rd"
READ_ONLY_ROLE = """
CREATE ROLE {role} LOGIN;
GRANT USAGE ON SCHEMA {schema} TO {role};
GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {role};
ALTER DEFAULT PRIVILEGES FOR ROLE tollgate IN SCHEMA {schema} GRANT SELECT ON TABLES TO {role};
"""


@pytest.fixture
def database():
    return "server"


def as_role(here, role):
    return here.ledger().replace("tollgate@", f"{role}@")


def as_admin(here, statement):
    return postgres().sql(statement, as_role(here, "postgres"))


@contextlib.contextmanager
def collectors(here, names, receivers):
    """Each is of a cluster of its own. Gives their processes by name."""
    here.write("receivers.yaml", json.dumps({"version": 1, "receivers": receivers}))
    services = {}
    try:
        for name in names:
            conf = here.write(f"{name}/slurm.conf", f"ClusterName={name}\nStateSaveLocation={here.folder / name}\n")
            (here.folder / name / "tollgate").mkdir()
            here.environment = here.environment | {"SLURM_CONF": str(conf)}
            options = f"--journal {name} --receivers receivers.yaml"
            services[name] = here.start(f"collect --policy prices.yaml --ledger l.db {options}")
        wait_until(lambda: set(names) <= set(here.sql("SELECT name FROM clusters").split()), "the collectors to join")
        yield services
    finally:
        for service in services.values():
            service.terminate()
        for service in services.values():
            service.wait(60)


def published_use(here, cluster):
    path = here.folder / cluster / "tollgate/balances.jsonl"
    lines = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return sum(Fraction(use[4]) for line in lines if line.get("account") == "physics" for use in line["use"])


@pytest.mark.parametrize("table", ["entries", "grants", "accounts", "periods"])
def test_the_database_itself_keeps_the_ledger_append_only(here, table):
    import_rows(here, {})
    here.write("tree.csv", "account,parent\nphysics,root\n")
    for line in (f"{GRANT} --account physics --amount 5", "accounts --ledger l.db --file tree.csv"):
        here.run(line)
    here.run("close --ledger l.db 2025-01")
    before = here.sql(f"TABLE {table}")
    column = "name" if table == "periods" else "account"
    for change in (f"UPDATE {table} SET {column} = 'x'", f"DELETE FROM {table}", f"TRUNCATE {table}"):
        with pytest.raises(CommandFailed, match="append-only"):
            here.sql(change)
    assert before and here.sql(f"TABLE {table}") == before


def test_the_tables_are_made_in_one_transaction(here):
    here.write("prices.yaml", POLICY)
    here.write("sacct.txt", sacct_text({}))
    here.sql("CREATE TABLE charges (id INTEGER)")  # the view of that name is made last
    assert '"charges" is not a view' in here.run(f"{IMPORT} sacct.txt", 2).stderr
    here.sql("DROP TABLE charges")
    assert not here.has_ledger()
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda _: here.json(f"{IMPORT} sacct.txt")["added"], range(4))) == 1


@pytest.mark.parametrize(
    "spoil, words",
    [
        ("DROP TABLE tollgate_version", "another program's database"),
        ("INSERT INTO tollgate_version VALUES (99)", "has version 99"),
    ],
)
def test_a_ledger_that_cannot_be_used_says_why(here, spoil, words):
    import_rows(here, {})
    here.sql(spoil)
    for line in (f"{IMPORT} sacct.txt", "report --ledger l.db"):
        assert words in here.run(line, 2).stderr


def test_a_locked_ledger_says_so_and_can_be_read(here):
    """The wait is longer than the silence after which a server that is not at work counts as gone."""
    import_rows(here, {})
    with open_transaction(here, "SELECT pg_advisory_xact_lock(hashtext(current_schema()), 0)"):
        assert totals(here) == {"physics": "1"}
        assert "is locked" in here.run(f"{IMPORT} sacct.txt", 2).stderr


def test_a_writer_that_stalls_is_not_overtaken(here):
    import_rows(here, {})
    here.write("sacct.txt", sacct_text({"JobID": "2"}))
    # The import writes this table, and the debit does not.
    here.sql("DELETE FROM settings")
    with open_transaction(here, "LOCK settings IN SHARE MODE"):
        writers = [here.start(f"{IMPORT} sacct.txt")]
        wait_for_waiters(here, 1)
        writers.append(here.start("debit --ledger l.db --account physics --amount 5 --reason storage"))
        wait_for_waiters(here, 2)
    assert [writer.wait(60) for writer in writers] == [0, 0]
    assert here.sql("SELECT id, job FROM entries ORDER BY id").split() == ["1|1", "2|2", "3|"]


def test_writers_at_once_lose_no_entry_for_a_month_a_receiver_or_a_balance(here):
    writers, rounds, rows = 4, 6, 25
    import_rows(here, {})
    here.run(f"{GRANT} --account physics --amount 10000")

    def write(writer):
        for number in range(rounds):
            first = 1000 * (1 + writer * rounds + number)
            here.write(f"{writer}.txt", sacct_text(*({"JobID": str(first + row)} for row in range(rows))))
            here.run(f"{IMPORT} {writer}.txt")

    def month(name):
        return here.json(f"export --ledger l.db --period {name}")["entries"]

    count = 1 + writers * rounds * rows
    with Receiver() as portal, collectors(here, "ab", [{"name": "portal", "webhook": portal.url, "batch": 50}]):
        with ThreadPoolExecutor(writers) as pool:
            writing = pool.map(write, range(writers))
            wait_until(lambda: here.sql("SELECT count(*) FROM entries") != "1", "the first import")
            here.run("close --ledger l.db 2025-01")
            january = month("2025-01")
            list(writing)
        wait_until(lambda: here.sql("SELECT last_entry FROM receivers") == str(count), "the deliveries")
        wait_until(lambda: published_use(here, "a") == published_use(here, "b") == count, "the balances")
    everything = [entry["id"] for entry in here.json("export --ledger l.db")["entries"]]
    assert len(everything) == count and month("2025-01") == january
    assert [entry["id"] for entry in january + month("open")] == everything
    assert [event["id"] for request in portal.requests for event in request.json()] == everything


def test_of_two_collectors_one_delivers_and_the_other_takes_over(here):
    import_rows(here, {})
    here.run(f"{GRANT} --account physics --amount 100")
    here.write("contacts.csv", "account,contact\nphysics,pi@example.org\n")
    here.run("accounts --ledger l.db --file contacts.csv")

    def spend(amount, entries, notices):
        here.run(f"debit --ledger l.db --account physics --amount {amount} --reason use")
        wait_until(
            lambda: here.sql("SELECT delivered FROM receivers ORDER BY name").split() == [str(notices), str(entries)],
            "the deliveries",
        )

    with Receiver() as portal, Relay() as relay:
        receivers = [
            {"name": "portal", "webhook": portal.url},
            {"name": "office", "mail": relay.url, "from": "hpc@example.org"},
        ]
        with collectors(here, "a", receivers) as first:
            spend(80, entries=2, notices=1)
            with collectors(here, "b", receivers):
                spend(1, entries=3, notices=1)
                spend(19, entries=4, notices=2)
                first["a"].kill()
                first["a"].wait()
                spend(1, entries=5, notices=2)
    assert [request.json()["data"]["exact"] for request in portal.requests] == ["1", "80", "1", "19", "1"]
    assert relay.subjects() == [f"Funds of account physics: {percent}% used" for percent in (80, 100)]


def test_a_collector_reads_anew_what_comes_back_since_that_may_be_a_backup(here):
    import_rows(here, {})
    here.run(f"{GRANT} --account physics --amount 100")
    here.set_clock(1748736000)  # so that the two debits differ in nothing but their amounts
    debit = f"debit --ledger {as_role(here, 'postgres')} --account physics --reason use --amount"
    with collectors(here, "a", []):
        here.run(f"{debit} 5")
        wait_until(lambda: published_use(here, "a") == 6, "the first debit")
        try:
            as_admin(here, "ALTER ROLE tollgate NOLOGIN")
            as_admin(here, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'tollgate'")
            as_admin(here, "SET session_replication_role = replica; DELETE FROM entries WHERE id = 2")
            here.run(f"{debit} 7")
        finally:
            as_admin(here, "ALTER ROLE tollgate LOGIN")
        wait_until(lambda: published_use(here, "a") == 8, "the other debit in its place")


def test_a_month_waits_for_each_cluster_and_names_one_that_was_taken_back(here):
    import_rows(here, {})
    february, april = 1738800000, 1743800000
    here.sql(f"INSERT INTO clusters VALUES ('a', 'a', 'a', {february}, 0, 1, 0), ('b', 'b', 'b', {april}, 0, 1, 0)")
    late = "the cluster {} has not reported past the end of {}"
    assert here.run("close --ledger l.db 2025-01").stderr == ""
    assert late.format("a", "2025-02") in here.run("close --ledger l.db 2025-02", 1).stderr
    here.run("clusters --ledger l.db --take-back a --force")
    assert late.format("a", "2025-02") in here.run("close --ledger l.db 2025-02").stderr
    assert here.run("close --ledger l.db 2025-03").stderr == ""
    assert late.format("b", "2025-04") in here.run("close --ledger l.db 2025-04", 1).stderr
    assert late.format("b", "2025-04") in here.run("close --ledger l.db 2025-04 --force").stderr


def test_a_wrong_address_is_named_with_its_cause(here):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        causes = {
            f"postgresql://tollgate@127.0.0.1:{closed.getsockname()[1]}/centre": "Connection refused",
            "postgresql://tollgate@127.0.0.1/center": 'database "center" does not exist',
            as_role(here, "tolgate"): 'role "tolgate" does not exist',
            here.ledger() + "&ssl_mode=require": 'invalid URI query parameter: "ssl_mode"',
            here.ledger(): "it is empty",
        }
        for address, cause in causes.items():
            message = here.run(f"report --ledger {address}", 2).stderr
            assert address in message and cause in message and message.count("\n") == 1
    import_rows(here, {})
    others = ["mysql://127.0.0.1/centre", "postgresql:/127.0.0.1/centre", "'host=127.0.0.1 dbname=centre'"]
    others += ["tollgate@127.0.0.1/centre", f"tollgate:{SECRET}@127.0.0.1/centre", f"postgres:/a:{SECRET}@127.0.0.1/b"]
    for address in others:
        message = here.run(f"copy l.db {address}", 2).stderr
        assert "starts with postgresql://" in message and SECRET not in message
    postgres().sql(
        "CREATE DATABASE latin OWNER tollgate ENCODING LATIN1 LC_CTYPE 'C' LC_COLLATE 'C' TEMPLATE template0"
    )
    assert "--encoding=UTF8" in here.run("copy l.db postgresql://tollgate@127.0.0.1/latin", 2).stderr


@pytest.mark.parametrize(
    "address",
    [
        f"postgresql://tollgate:{SECRET}@127.0.0.1/centre",
        f"postgres://tollgate:{SECRET}/@@127.0.0.1/centre",
        f"postgresql://tollgate@127.0.0.1/centre?password={SECRET}",
        f"postgresql://tollgate@127.0.0.1/centre?passwor%64={SECRET}",
        f"'host=127.0.0.1 password={SECRET}'",
        f"'host=127.0.0.1 password = {SECRET}'",
    ],
)
def test_a_password_in_the_address_is_refused_and_not_shown(here, address):
    import_rows(here, {})
    here.write("etc/slurm.conf", f"ClusterName=a\nStateSaveLocation={here.folder}\n")
    here.write("named.yaml", POLICY.replace("billing:\n", f"billing:\n  ledger: {address}\n"))
    checked = here.run("check --policy named.yaml --cluster cluster.yaml", 1)
    assert "~/.pgpass" in checked.stderr and SECRET not in checked.stdout + checked.stderr
    lines = ["report --ledger {}", "status --ledger {}", "collect --once --journal . --policy prices.yaml --ledger {}"]
    for line in (*lines, "copy {} l.db", "copy l.db {}", "copy --dry-run l.db {}"):
        result = here.run(line.format(address), 2)
        assert "~/.pgpass" in result.stderr and SECRET not in result.stdout + result.stderr


@pytest.fixture
def guarded(here):
    """The server has a certificate for 127.0.0.1, and asks the role `guarded` for its password."""
    import_rows(here, {})
    data = postgres().data
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for name in ("other", "server"):
        run("openssl", *request.split(), "-keyout", data / "server.key", "-out", here.folder / f"{name}.crt")
    shutil.copy(here.folder / "server.crt", data)
    shutil.chown(data / "server.key", "postgres")
    rules = (data / "pg_hba.conf").read_text()

    def configure(hba, ssl):
        (data / "pg_hba.conf").write_text(hba)
        postgres().sql(f"ALTER SYSTEM SET ssl = {ssl}; SELECT pg_reload_conf()")
        wait_until(lambda: postgres().sql("SHOW ssl") == ssl, "the server to read its settings")

    postgres().sql(f"CREATE ROLE guarded LOGIN PASSWORD '{SECRET}' IN ROLE tollgate")
    configure("host all guarded 127.0.0.1/32 md5\n" + rules, "on")
    here.environment["PGPASSFILE"] = str(here.folder / "pgpass")
    yield as_role(here, "guarded")
    configure(rules, "off")
    postgres().sql("DROP ROLE guarded")


def give_password(here, password):
    here.write("pgpass", f"*:*:*:*:{password}\n").chmod(0o600)


def test_a_password_comes_from_its_file_and_a_wrong_one_is_not_shown(here, guarded):
    line = f"report --ledger {guarded}"
    assert "no password supplied; put it in ~/.pgpass" in here.run(line, 2).stderr
    give_password(here, f"not-{SECRET}")
    message = here.run(line, 2).stderr
    assert "password authentication failed" in message and SECRET not in message
    give_password(here, SECRET)
    assert here.json(line) == here.json("report --ledger l.db")


def test_the_servers_certificate_is_verified(here, guarded):
    give_password(here, SECRET)
    line = f"report --ledger {guarded}&sslmode=verify-full&sslrootcert="
    assert "certificate verify failed" in here.run(line + "other.crt", 2).stderr
    assert '"absent.crt" does not exist' in here.run(line + "absent.crt", 2).stderr
    assert (
        "does not match host name"
        in here.run(line.replace("127.0.0.1", "localhost") + "server.crt&hostaddr=127.0.0.1", 2).stderr
    )
    assert here.json(line + "server.crt") == here.json("report --ledger l.db")


def test_a_read_only_role_reads_everything_and_is_told_that_it_cannot_write(here):
    import_rows(here, {"Partition": "gpu", "AllocTRES": "cpu=1,gres/gpu=1,gres/gpu:slice=1"})
    here.run(f"{GRANT} --account physics --amount 100")
    here.run("close --ledger l.db 2025-01")
    schema = here.sql("SELECT current_schema()")
    reader = as_role(here, f"reader_of_{schema}")
    as_admin(here, READ_ONLY_ROLE.format(role=f"reader_of_{schema}", schema=schema))
    here.set_clock(1748736000)
    readings = ["report", "report --by user,period", "export", "balance", "balance --period 2025-01", "accounts"]
    readings += ["clusters", "collect --set-aside", "grant --list --policy prices.yaml", "close 2025-02 --dry-run"]
    readings += ["statements --policy prices.yaml --period 2025-01 --out out", "refund --job 1 --reason x --dry-run"]
    for line in readings:
        assert here.json(f"{line} --ledger {reader}") == here.json(f"{line} --ledger l.db")
    assert here.json(f"copy {reader} ./backup.db")["entries"] == 1
    view = "SELECT user_name, account, category, amount, unit, ended_at - started_at FROM charges"
    assert postgres().sql(view, reader) == "alice|physics|jobs|0.142857|SU|01:00:00"
    here.write("sacct.txt", sacct_text({"JobID": "2"}))
    writings = ["refund --job 1 --reason x", "close 2025-02", "import --policy prices.yaml sacct.txt"]
    for line in (*writings, "grant --policy prices.yaml --account law --amount 1 --reason x"):
        message = here.run(f"{line} --ledger {reader}", 2).stderr
        assert "permission denied" in message and "the role that owns the ledger" in message


def test_amounts_stay_exact_beyond_64_bits(here):
    price = Fraction(10**21 + 1, 7 * 10**19 + 3)
    policy = POLICY.replace("per_hour: {cpu: 1}", f"per_hour: {{cpu: {price}}}")
    import_rows(here, {}, {"AllocTRES": "cpu=3", "Account": "law"}, policy=policy)
    assert totals(here) == {"law": str(3 * price), "physics": str(price)}
    assert here.sql("SELECT numerator || '/' || denominator FROM entries WHERE id = 1") == str(price)
    here.run("refund --ledger l.db --job 1 --reason outage")
    assert totals(here)["physics"] == "0"


def test_users_text_stays_text(here):
    names = [
        "'; DROP TABLE entries; --",
        "a\\tb\\",
        "\\N",
        "\\.",
        "$1 ? ?1",
        "é\t✓",
        "\U0010fe41",
        os.fsdecode(b"\xff\xc3"),
    ]
    users = ["o\\N", "$1?", "é"]
    rows = ({"JobName": name, "User": user} for name, user in zip(names, itertools.cycle(users)))
    here.write("prices.yaml", POLICY)
    (here.folder / "sacct.txt").write_bytes(os.fsencode(sacct_text(*rows)))
    here.set_clock(1748736000)

    def answers(ledger):
        here.run(f"import --policy prices.yaml --ledger {ledger} --trust-text sacct.txt")
        for job, name in enumerate(names, 1):
            here.run(f"refund --ledger {ledger} --job {job} --amount 1/2 --reason {shlex.quote(name)}")
        lines = ["export", "report --by user", *(f"report --user {shlex.quote(user)}" for user in users)]
        return [here.json(f"{line} --ledger {ledger}") for line in lines]

    on_server = answers("l.db")
    assert on_server == answers("./file.db")
    assert [report["totals"][0]["runs"] for report in on_server[2:]] == [3, 3, 2]
    assert here.json("copy l.db ./back.db")["entries"] == 2 * len(names)
    query = "SELECT hex(name) FROM entries WHERE revision = 0 ORDER BY id"
    kept = [run("sqlite3", here.folder / file, query).stdout for file in ("back.db", "file.db")]
    assert kept[0] == kept[1]
    assert [entry["name"] for entry in on_server[0]["entries"]][: len(names) - 1] == names[:-1]
