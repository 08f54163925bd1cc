"""What users ask the controller, and who may see what. Nobody here may read the policy, the ledger or the log."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness.budgets import Bank, budget_policy
from harness.cli import tollgate
from harness.clusters import kept_cluster
from harness.gate import STATE, with_gate
from harness.ledgers import JOBCOMP
from harness.policies import install_policy
from harness.user import User
from minislurm import Site, paths, run, wait_until
from minislurm.controller import Controller

pytestmark = pytest.mark.core

RULES = """[
  {id: walltime, default: {time: 1m}, limit: {time: 24h}, except: [{user: dave, reason: secret-benchmarks}]},
  {id: watched, mode: audit, limit: {time: 1h}}]"""
POLICY = budget_policy(rules=RULES)
HEADER = "JobID|JobIDRaw|Cluster|User|Account|Partition|State|Start|End|ElapsedRaw|AllocTRES"
# optics is below physics, which carol coordinates. bob coordinates chemistry. erin has no account.
RUNS = {("alice", "physics"), ("dave", "physics"), ("dave", "optics"), ("bob", "chemistry"), ("carol", "staff")}
STRANGER, MEMBER, COORDINATOR, OTHER_COORDINATOR, OPERATOR = EVERYONE = ("erin", "alice", "carol", "bob", "operator1")
SEEN_RUNS = {
    STRANGER: set(),
    MEMBER: {("alice", "physics")},
    COORDINATOR: RUNS - {("bob", "chemistry")},
    OTHER_COORDINATOR: {("bob", "chemistry")},
    OPERATOR: RUNS,
}
WHOLE_ACCOUNTS = {
    COORDINATOR: {"physics", "optics"},
    OTHER_COORDINATOR: {"chemistry"},
    OPERATOR: {"physics", "optics", "chemistry", "staff"},
}


def sacct_rows(runs, month, first_id):
    times = f"{month}-02T00:00:00|{month}-02T00:00:10|10"
    rows = [
        f"{job}|{job}|capella|{user}|{account}|capella|COMPLETED|{times}|cpu=1,mem=1G,node=1"
        for job, (user, account) in enumerate(runs, first_id)
    ]
    return "\n".join([HEADER, *rows, ""])


@kept_cluster
def booted(clusters):
    facts = with_gate(Site("capella").facts())
    facts["users"] += [{"name": "dave", "accounts": ["physics"]}, {"name": "erin"}]
    conf = [JOBCOMP, "PartitionName=free Nodes=c[1-2]"]
    cluster = clusters.boot(facts, POLICY, extra_conf=conf)
    for words in (
        "add account optics parent=physics",
        "add user dave account=optics",
        "add coordinator account=physics names=carol",
        "add coordinator account=chemistry names=bob",
    ):
        run("sacctmgr", "--immediate", *words.split())
    bank = cluster.bank = Bank()
    for account in WHOLE_ACCOUNTS[OPERATOR]:
        bank.grant(account, 1000, "--from=2025-01-01")
    bank.ledger.json("import", "-", stdin=sacct_rows(sorted(RUNS), "2025-03", 9000))
    bank.ledger.json("close", "2025-03")
    cluster.jobs = {name: User(name).submit("--hold --time=2:00:00 -p free").id for name in ("alice", "bob")}
    assert not User("alice").sbatch("--time=3-0 --job-name=too-long").ok
    wait_until(lambda: accounts_of_balance(COORDINATOR) >= {"optics", "physics"}, "the coordinators and the grants")
    yield cluster
    bank.collector.kill()


@pytest.fixture(autouse=True)
def cluster(booted):
    shutil.chown(paths.POLICY, "slurm")
    paths.POLICY.chmod(0o600)
    yield booted
    if paths.POLICY.read_text() != POLICY:
        install_policy(booted, POLICY)


def answer(user, *words):
    result = tollgate(words[0], "--json", *words[1:], user=user)
    assert result.ok, str(result)
    return json.loads(result.stdout)


def assert_refused(user, words, cause):
    result = tollgate(*words.split(), user=user)
    assert not result.ok and result.stdout == "" and cause in result.stderr, str(result)


def accounts_of_balance(user):
    result = tollgate("balance", "--json", user=user)
    return {row["account"] for row in json.loads(result.stdout)["rows"] if row["has_grants"]} if result.ok else set()


def runs_in(rows):
    return {(row["user"], row["account"]) for row in rows}


@pytest.mark.parametrize("user", EVERYONE)
class TestWhoSeesWhat:
    def test_no_file_is_open_to_them(self, cluster, user):
        for path in (paths.POLICY, cluster.bank.ledger.path, STATE / "decisions.jsonl"):
            assert path.exists() and not run("test", "-r", path, user=user, check=False).ok

    def test_runs(self, user):
        assert runs_in(answer(user, "export")["entries"]) == SEEN_RUNS[user]
        assert runs_in(answer(user, "report", "--by=user,account")["rows"]) == SEEN_RUNS[user]

    @pytest.mark.parametrize(
        "options",
        ["--under=root", "--account=physics,chemistry,optics", "--user=dave,bob", "--job=9001", "--period=2025-03"],
    )
    def test_no_option_widens_the_runs(self, user, options):
        for command, key in ((["export"], "entries"), (["report", "--by=user,account"], "rows")):
            result = tollgate(*command, "--json", options, user=user)
            seen = runs_in(json.loads(result.stdout)[key]) if result.stdout else set()
            assert seen <= SEEN_RUNS[user]
            assert seen or user != OPERATOR

    def test_a_misspelt_name_reveals_no_other(self, user):
        result = tollgate("report", "--account=chemistri", "--partition=capela", user=user)
        assert ("chemistry" in result.stderr) <= (user in (OPERATOR, OTHER_COORDINATOR))

    def test_grants_and_statements(self, user):
        out = Path("/home", user, f"statements-{time.time_ns()}")
        if user not in WHOLE_ACCOUNTS:
            assert_refused(user, "grant --list", "for an account's coordinators")
            assert_refused(user, f"statements --period=2025-03 --out={out}", "for an account's coordinators")
            return
        assert {it["account"] for it in answer(user, "grant", "--list")["grants"]} == WHOLE_ACCOUNTS[user]
        written = answer(user, "statements", "--period=2025-03", f"--out={out}")["statements"]
        assert {it["account"] for it in written} - {"root"} == WHOLE_ACCOUNTS[user]
        assert {path.owner() for path in out.iterdir()} == {user}
        if user != OPERATOR:
            assert "root" not in {it["account"] for it in written}
            assert_refused(user, "grant --list --account=staff", "no coordinator of `staff`")
            assert_refused(user, f"statements --period=2025-03 --out={out} --account=root", "no coordinator of `root`")

    def test_balances(self, user):
        own = {STRANGER: set(), MEMBER: {"physics"}, COORDINATOR: {"physics", "optics", "staff"}}
        assert accounts_of_balance(user) == {**WHOLE_ACCOUNTS, **own}[user]
        assert_refused(user, "balance --account=nosuch", "there is no" if user == OPERATOR else "you have no")
        assert tollgate("balance", "--account=root", user=user).ok == (user == OPERATOR)

    def test_decisions(self, cluster, user):
        for owner, job in cluster.jobs.items():
            assert tollgate("why", job, user=user).ok == (user in (owner, OPERATOR))
            assert_refused(user, f"why {job}_3", "has no part" if user in (owner, OPERATOR) else "has nothing on job")
        assert [it["job_name"] for it in answer(user, "why")["refusals"]] == (["too-long"] if user == MEMBER else [])
        if user == OPERATOR:
            assert answer(user, "why", "--user=alice")["refusals"][0]["job_name"] == "too-long"
            assert answer(user, "log", "--verdict=refuse")["matched"] == 1
        else:
            assert_refused(user, "why --user=dave", "only about yourself")
            assert answer(user, "why", f"--user={user}") == answer(user, "why")
            assert_refused(user, "log", "for Slurm's operators")

    @pytest.mark.parametrize(
        "words",
        [
            "limits --user=dave",
            "publish --user=dave",
            "explain --user=dave -- sbatch --time=3-0 -p free --wrap=true",
            "price --user=dave --partition=capella --tres=cpu=1 --elapsed=1m",
        ],
    )
    def test_another_users_limits(self, user, words):
        if user == OPERATOR:
            assert tollgate(*words.split(), user=user).ok
        else:
            assert_refused(user, words, "only about yourself")

    @pytest.mark.parametrize(
        "words",
        [
            "grant --account=physics --amount=5 --reason=mine",
            "grant --list --account=physics --amount=5",
            "close 2025-04",
            "credit --account=physics --amount=5 --reason=mine",
        ],
    )
    def test_questions_only_read(self, cluster, user, words):
        before = cluster.bank.ledger.json("grant", "--list"), cluster.bank.ledger.entries()
        assert not tollgate(*words.split(), user=user).ok
        assert (cluster.bank.ledger.json("grant", "--list"), cluster.bank.ledger.entries()) == before


def ask_by_hand(user, question, words):
    """As a command of the user's own making could. Gives the reply."""
    header = json.dumps({"version": 1, "cluster": "capella", "question": question, "ticket": str(time.time_ns())})
    script = "#!/bin/sh\nexit\n" + json.dumps({"words": words, "files": {}, "notes": []})

    def reply():
        sent = ["sbatch", "--test-only", "--job-name=tollgate:ask", f"--comment={header}"]
        text = run(*sent, user=user, stdin=script, check=False).stderr.split("tollgate:ask ")[1]
        found = json.JSONDecoder().raw_decode(text)[0]
        return "wait" not in found and found

    found = wait_until(reply, "the answer")
    return json.loads(found["piece"]) if "piece" in found else found


@pytest.mark.parametrize(
    "question, words",
    [
        ("report", ["--ledger=/etc/slurm/tollgate.yaml"]),
        ("report", ["--html=/tmp/page.html"]),
        ("why", [f"--log={STATE}/decisions.jsonl"]),
        ("limits", ["--policy=/etc/slurm/tollgate.yaml"]),
        ("grant", ["--account=physics", "--amount=5", "--reason=mine"]),
        ("grant", ["--account=physics"]),
        ("explain", ["--", "sbatch", "/etc/slurm/tollgate.yaml"]),
        ("apply", ["/etc/slurm/tollgate.yaml"]),
    ],
)
def test_the_controller_checks_what_the_command_would_not_send(question, words):
    assert ask_by_hand(COORDINATOR, "report", ["--json"])["status"] == 0
    found = ask_by_hand(COORDINATOR, question, words)
    assert "error" in found or (found["status"] != 0 and found["out"] == "" and "walltime" not in found["err"])


def test_limits_follow_the_askers_exceptions():
    def most_time(user):
        partition = next(it for it in answer(user, "limits")["partitions"] if it["name"] == "free")
        return partition["limits"].get("time")

    assert most_time("alice") == {"most": 24 * 60, "by": "rule walltime"}
    assert most_time("dave") is None


def test_everyone_gets_the_same_page_and_only_operators_hear_what_it_leaves_out():
    pages = {user: tollgate("publish", user=user) for user in ("root", "dave", STRANGER, OPERATOR)}
    for user, page in pages.items():
        assert page.ok and page.stdout == pages["root"].stdout, str(page)
        assert ("walltime" in page.stderr) == (user in ("root", OPERATOR))


def test_a_broken_copy_of_the_policy_does_not_keep_a_question_from_the_controller():
    folder = Path("/home/alice/stale")
    folder.mkdir(exist_ok=True)
    (folder / "slurm.conf").write_text((paths.CONFIG / "slurm.conf").read_text())
    (folder / "tollgate.yaml").write_text("billing: {ledger: [")
    result = run("env", f"SLURM_CONF={folder}/slurm.conf", "tollgate", "export", "--json", user="alice")
    assert runs_in(json.loads(result.stdout)["entries"]) == SEEN_RUNS["alice"]


def test_a_command_that_answers_ends_with_the_process_that_started_it():
    waits_for_input = subprocess.Popen(
        ["sh", "-c", "exec 3<&0; tollgate --answer <&3 & echo $!; wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    with waits_for_input as parent:
        child = int(parent.stdout.readline())
        wait_until(lambda: os.getpriority(os.PRIO_PROCESS, child) == 10, "the command to begin")
        parent.kill()
        wait_until(lambda: not Path(f"/proc/{child}").exists(), "the command to end")


def test_a_caller_that_ignores_its_children_still_hears_that_slurm_failed(tmp_path):
    (tmp_path / "scontrol").write_text("#!/bin/sh\necho no >&2; exit 1\n")
    (tmp_path / "scontrol").chmod(0o755)
    words = ["env", "--ignore-signal=CHLD", f"PATH={tmp_path}", shutil.which("tollgate"), "snapshot"]
    assert "failed: " in run(*words, check=False).stderr


def test_explain_reads_the_askers_script_and_knows_their_funds():
    script = Path("/home/alice/private.sh")
    run("sh", "-c", f"umask 077; cat >{script}", user="alice", stdin="#!/bin/sh\n#SBATCH --time=31\ntrue\n")
    result = tollgate("explain", "--", "sbatch", script.name, user="alice")
    assert "1860" in result.stdout.replace(",", "") and "physics" in result.stdout, str(result)


def test_explain_shows_each_rule_only_where_all_may_read_the_policy():
    words = ["explain", "--", "sbatch", "--time=2:00:00", "-p", "free", "--wrap=true"]
    secret = answer("alice", *words)
    assert (secret["trace"], secret["audited_by"]) == ([], []) and "watched" not in json.dumps(secret)
    assert "secret-benchmarks" not in tollgate("publish", user="alice").stdout
    paths.POLICY.chmod(0o644)
    assert answer("alice", *words)["audited_by"] == ["watched"]


def test_a_live_tables_values_stay_in_the_controller(cluster):
    table = paths.CONFIG / "peaks.json"
    table.write_text('{"alice": 1, "bob": 987654}')
    rule = "[{id: peak, when: 'tables.peaks.bob > job.cpus', warn: busy}]"
    install_policy(cluster, budget_policy(rules=rule) + "tables: {peaks: {file: peaks.json, live: true}}\n")

    def explained():
        text = tollgate("explain", "--", "sbatch", "-t1", "--wrap=true", user="alice").stdout
        return "busy" in text and text

    assert "987654" not in wait_until(explained, "the table")


@pytest.mark.usefixtures("spoils_cluster")
def test_a_configless_login_node_gets_its_answers(cluster):
    """Its clients have only the copy of slurm.conf that slurmd or sackd keeps, with no policy beside it."""
    questions = (["limits"], ["why"], ["export", "--csv"], ["balance"])

    def answers():
        return [tollgate(*words, user="alice").stdout for words in questions]

    before = answers()
    cluster.controller.stop()
    conf, cache = paths.CONFIG / "slurm.conf", Path("/run/slurm/conf")
    cache.mkdir(parents=True)
    shutil.copy(conf, cache)
    hidden = conf.rename(paths.CONFIG / "controller.conf")
    try:
        Controller(conf=hidden).start()
        wait_until(lambda: answers()[-1] == before[-1], "the balances")
        assert answers() == before and all(before)
    finally:
        hidden.rename(conf)
        shutil.rmtree(cache)


def test_one_users_flood_holds_up_nobody_elses_question():
    flood = "while :; do tollgate report & tollgate limits & tollgate balance & wait; done"
    floods = [
        subprocess.Popen(["timeout", "120", "bash", "-c", flood], user="dave", cwd="/", stdout=subprocess.DEVNULL)
        for _ in range(4)
    ]
    try:
        for _ in range(3):
            assert runs_in(answer("alice", "export")["entries"]) == SEEN_RUNS["alice"]
        assert all(one.poll() is None for one in floods)
    finally:
        for one in floods:
            one.terminate()
            one.wait()


@pytest.mark.usefixtures("spoils_cluster")
def test_a_long_answer_arrives_whole_and_one_too_large_names_the_option_that_narrows_it(cluster):
    ledger = cluster.bank.ledger
    ledger.json("import", "-", stdin=sacct_rows([("alice", "physics")] * 3000, "2025-05", 10_000))
    ledger.json("import", "-", stdin=sacct_rows([("alice", "physics")] * 9000, "2025-06", 20_000))
    assert_refused("alice", "export --json", "over the limit of 4 MiB; narrow it with --from and --to")
    assert len(answer("alice", "export", "--from=2025-05", "--to=2025-06")["entries"]) == 3000
