"""Runs of every kind reach the ledger once, at the same price, through the plugin and through sacct."""

from fractions import Fraction
from types import SimpleNamespace

import pytest

from harness.clusters import kept_cluster
from harness.ledgers import JOBCOMP, Ledger, policy_with_cpus_at, sacct, sacct_runs
from harness.passes import next_second
from harness.policies import install_policy
from harness.user import User
from minislurm import Site, paths, run, wait_until

CONF = [
    JOBCOMP,
    "PreemptType=preempt/partition_prio",
    "PreemptMode=CANCEL",
    "PartitionName=wide Nodes=c[1-2],m1 PreemptMode=OFF",
    "PartitionName=urgent Nodes=m1 PriorityTier=10",
]
# A shell whose child gets the signal first exits with 143, and sacct then shows a requeued run as one that had failed.
SLEEP = "exec sleep 600"
JOURNAL = paths.STATE / "tollgate/journal"


def scontrol(*words):
    run("scontrol", *words)


def wait_for_state(job, state):
    wait_until(lambda: job.record()["JobState"] == state, f"job {job.id} to be {state}")


def wait_for_sacct(runs):
    """Slurm may lose or mislabel a run that changes again before its database has it."""

    def has_all():
        started = [row["JobID"] for row in sacct_runs() if row["Start"][:1].isdigit()]
        return all(started.count(job.id) >= count for job, count in runs)

    wait_until(has_all, "sacct to have the runs")


def play_workload(cluster):
    alice, bob = User("alice"), User("bob")
    jobs = SimpleNamespace(
        piped=alice.submit("-n2 --mem=1500M -J 'a|b'", "sleep 1"),
        failed=bob.submit("--gres=gpu:1 -J '=cmd()'", "exit 3"),
        array=bob.submit("--array=0-2", "sleep 1"),
        mixed=alice.submit("-n1 : -n2 --gres=gpu:1", "sleep 1"),
        held=bob.submit("-n4 --hold"),
        paused=alice.submit("-n3", SLEEP),
        ended_paused=alice.submit("-n5", SLEEP),
        requeued=bob.submit("-n1", SLEEP),
        resized=alice.submit("-p wide -N3", SLEEP),
        preempted=bob.submit("-p capella-interactive --gres=gpu:28", SLEEP),
        unfinished=bob.submit("-n1 --mem=1G", SLEEP),
    )
    for job in (jobs.paused, jobs.ended_paused, jobs.requeued, jobs.resized, jobs.preempted, jobs.unfinished):
        job.started()
    wait_for_sacct([(jobs.requeued, 1), (jobs.resized, 1)])
    jobs.never_started = bob.submit("-p capella-interactive --gres=gpu:1 -n4")
    jobs.waiting_array = bob.submit("-p capella-interactive --gres=gpu:1 --array=0-5")
    next_second()
    scontrol("suspend", f"{jobs.paused.id},{jobs.ended_paused.id}")
    scontrol("requeue", jobs.requeued.id)
    scontrol("update", f"JobId={jobs.resized.id}", "NumNodes=2")
    run("scancel", jobs.held.id, jobs.never_started.id, jobs.waiting_array.id)
    jobs.urgent = alice.submit("-p urgent --gres=gpu:1")
    wait_for_state(jobs.requeued, "PENDING")
    wait_for_state(jobs.urgent, "COMPLETED")
    for job in (jobs.array, jobs.mixed, jobs.piped, jobs.failed):
        wait_until(lambda: not run("squeue", "--noheader", f"--jobs={job.id}").stdout, f"job {job.id} to end")
    # Slurm 22.05 tells slurmdbd of a short job some seconds late.
    wait_until(lambda: jobs.urgent.id in [row["JobID"] for row in sacct_runs()], "the last short job in sacct")

    wait_for_sacct([(jobs.resized, 2)])
    cluster.controller.restart()  # which must not forget the first resize
    next_second()
    scontrol("resume", jobs.paused.id)
    scontrol("update", f"JobId={jobs.resized.id}", "NumNodes=1")
    scontrol("update", f"JobId={jobs.requeued.id}", "StartTime=now")
    wait_for_state(jobs.requeued, "RUNNING")
    wait_for_sacct([(jobs.requeued, 2), (jobs.resized, 3)])
    next_second()
    run("scancel", jobs.paused.id, jobs.ended_paused.id, jobs.resized.id, jobs.requeued.id)
    wait_until(
        lambda: [row["JobID"] for row in sacct_runs() if row["End"] == "Unknown"] == [jobs.unfinished.id], "sacct"
    )
    return jobs


@kept_cluster
def workload(clusters):
    cluster = clusters.boot(Site("capella").facts(), policy_with_cpus_at(1), extra_conf=CONF)
    return cluster, play_workload(cluster)


@pytest.fixture
def history(workload):
    """Each test has ledgers of its own."""
    cluster, jobs = workload
    collected, imported = Ledger(), Ledger()
    imported.first_import = imported.import_sacct()
    wait_until(lambda: collected.collect()["entries"] > len(imported.entries()), "the journal")
    return SimpleNamespace(cluster=cluster, jobs=jobs, collected=collected, imported=imported)


def runs_in(ledger):
    facts = ("id", "user", "account", "partition", "qos", "state", "end", "elapsed", "tres", "exact", "name")
    return sorted([entry[fact] for fact in facts] for entry in ledger.entries() if entry["start"])


@pytest.mark.core
def test_the_plugin_and_sacct_give_the_same_entries_and_totals(history):
    assert runs_in(history.collected) == runs_in(history.imported)
    report = history.collected.json("report", "--by", "account,user,partition,gpu_type")
    assert report == history.imported.json("report", "--by", "account,user,partition,gpu_type")
    assert report["totals"][0]["amount"] > 0 and report["unpriced"] == 0


def test_feeding_both_into_one_ledger_twice_changes_nothing(history):
    # sacct lists no job that its database has as never eligible to start. The journal adds just those, for nothing.
    listed = history.imported.entries()
    history.imported.collect()
    added = {entry["job"]: entry for entry in history.imported.entries()[len(listed) :]}
    assert history.jobs.held.id in added and len(history.imported.entries()) == len(listed) + len(added)
    assert not added.keys() & {entry["job"] for entry in listed}, sacct("--allocations")
    assert {(entry["start"], entry["exact"]) for entry in added.values()} == {(None, "0")}, sacct("--allocations")
    before = history.collected.entries(), history.imported.entries()
    few_columns = "JobIDRaw,State,Start,Elapsed,AllocTRES"
    for ledger in (history.collected, history.imported) * 2:
        assert ledger.collect()["added"] == 0
        for result in (ledger.import_sacct(), ledger.json("reconcile")):
            assert (result["added"], result["differing"]) == (0, 0)
    assert (
        history.collected.import_sacct("--state=COMPLETED", "-S", "now-1hour", "-E", "now", columns=few_columns)[
            "added"
        ]
        == 0
    )
    assert (history.collected.entries(), history.imported.entries()) == before


def test_each_kind_of_run_is_cut_and_charged_as_it_ran(history):
    jobs, ledger = history.jobs, history.collected

    def column(job, name):
        return [entry[name] for entry in ledger.entries(job)]

    assert column(jobs.requeued, "state") == ["REQUEUED", "CANCELLED"]
    assert column(jobs.resized, "state") == ["RESIZING", "RESIZING", "CANCELLED"]
    assert [tres[-6:] for tres in column(jobs.resized, "tres")] == ["node=3", "node=2", "node=1"]
    assert column(jobs.resized, "start")[1:] == column(jobs.resized, "end")[:-1]
    assert column(jobs.preempted, "state") == ["PREEMPTED"]
    assert sorted(column(jobs.array, "job")) == [f"{jobs.array.id}_{task}" for task in range(3)]
    assert sorted(column(jobs.mixed, "job")) == [f"{jobs.mixed.id}+{part}" for part in range(2)]
    assert column(jobs.never_started, "exact") == ["0"] and column(jobs.never_started, "start") == [None]
    assert column(jobs.paused, "elapsed") > column(jobs.ended_paused, "elapsed")
    (piped,) = ledger.entries(jobs.piped)
    assert (piped["name"], piped["account"]) == ("a|b", "physics")
    assert Fraction(piped["exact"]) == piped["elapsed"] * (2 + Fraction(1500, 1024) / 3 / 3600)


def test_times_in_another_zone_are_not_taken_for_new_runs(history):
    elsewhere = run(
        "env",
        "TZ=Asia/Kolkata",
        "sacct",
        "-aP",
        "-o",
        "JobID,State,Start,Elapsed,AllocTRES",
        "-j",
        history.jobs.piped.id,
    )
    result = run("tollgate", "import", "--ledger", history.collected.path, "-", stdin=elsewhere.stdout, check=False)
    assert result.status == 1 and "--timezone" in result.stderr, str(result)
    assert history.collected.json("import", "--timezone=Asia/Kolkata", "-", stdin=elsewhere.stdout)["known"] == 1


def test_sacct_c_lists_the_journal_which_other_users_cannot_read(history):
    piped = history.jobs.piped.id
    assert sacct("--completion", f"--jobs={piped}", columns="JobID,User,State").split()[1:] == [
        f"{piped}|alice|COMPLETED"
    ]
    result = run("sacct", "--completion", user="bob")
    assert "use sacct without -c" in result.stderr
    history.collected.path.parent.chmod(0o755)
    for path in (*JOURNAL.iterdir(), *(paths.STATE / "tollgate/cards").iterdir(), history.collected.path):
        assert "Permission denied" in run("cat", path, user="bob", check=False).stderr


def test_the_controller_loads_neither_sqlite_nor_libcurl_for_the_plugin(history):
    plugin, engine = (
        run("find", "/usr/lib", "/usr/local/lib", "-name", name).stdout.strip()
        for name in ("jobcomp_tollgate.so", "tollgate-engine.so")
    )
    libraries = run("ldd", plugin, engine).stdout
    assert "libstdc++" in libraries and "sqlite" not in libraries and "curl" not in libraries


@pytest.mark.usefixtures("spoils_cluster")
def test_a_price_edit_changes_no_run_that_had_started_however_late_it_arrives(history):
    alice, earlier = User("alice"), history.jobs.unfinished
    assert history.imported.first_import["unfinished"] == 1 and not history.imported.entries(earlier)
    just_before = alice.submit("-n1 --mem=1G", SLEEP)
    just_before.started()
    install_policy(history.cluster, policy_with_cpus_at(5))
    just_after = alice.submit("-n1 --mem=1G", SLEEP)
    just_after.started()
    history.cluster.cancel_all_jobs()
    install_policy(history.cluster, policy_with_cpus_at(9))
    history.cluster.controller.reconfigure()
    ended = {earlier.id, just_before.id, just_after.id}
    wait_until(lambda: ended <= {row["JobID"] for row in sacct_runs() if row["End"] != "Unknown"}, "sacct")

    late_collect, late_reconcile = Ledger(), Ledger()
    late_collect.collect()
    late_reconcile.json("reconcile")
    assert history.imported.import_sacct()["added"] == 3
    for ledger in (late_collect, late_reconcile, history.imported):
        for job, price in ((earlier, 1), (just_before, 1), (just_after, 5)):
            (entry,) = ledger.entries(job)
            assert Fraction(entry["exact"]) == max(entry["elapsed"], 1) * (price + Fraction(1, 3 * 3600))
        assert ledger.total(history.jobs.piped) == history.collected.total(history.jobs.piped)
