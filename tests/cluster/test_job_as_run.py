"""Requests for which Slurm gives more, or something else, than they seem to ask. None runs over a limit or a quote."""

import json
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

from harness.cli import tollgate
from harness.gate import STATE, logged_starts
from harness.policies import install_policy, rules_policy
from harness.receipts import quote_in
from harness.user import User, assert_refused
from minislurm import paths, run, submitted_job, wait_until

NODE = {"sockets": 2, "cores_per_socket": 8, "threads_per_core": 2, "memory": "512G", "features": ["ib"]}
FOREVER = {"start": "2025-01-01T00:00", "end": "2035-01-01T00:00"}
FACTS = {
    "name": "testbed",
    "version": 1,
    "nodes": [
        {"names": "g[1-3]", **NODE, "gres": ["gpu:a100:4"]},
        {"names": "r[1-2]", **NODE},
    ],
    "partitions": [
        {"name": "plain", "nodes": "g[1-3]", "default": True},
        {"name": "pergpu", "nodes": "g[1-3]", "def_mem_per_gpu": "16G"},
        {"name": "capped", "nodes": "g[1-3]", "def_mem_per_cpu": "2000M", "max_mem_per_cpu": "3000M"},
        {"name": "sockets", "nodes": "g[1-3]", "select_type_parameters": "CR_Socket_Memory"},
        {"name": "long", "nodes": "g[1-3]", "default_time": "2d"},
        {"name": "debug", "nodes": "g[1-3]", "default_time": "30m"},
        {"name": "reserved", "nodes": "r[1-2]"},
    ],
    "reservations": [{"name": name, "nodes": name, "partition": "reserved", **FOREVER} for name in ("r1", "r2")],
    "users": [
        {"name": "alice", "groups": ["physics"], "accounts": ["physics"]},
        {"name": "bob", "groups": ["chemistry"], "accounts": ["chemistry"]},
    ],
}
PRICES = """\
billing:
  unit: SU
  cards:
    - prices:
        - {match: {partition: reserved}, per_hour: {cpu: 100}}
        - per_hour: {cpu: 1, gpu: 10}
"""
LONG = "exec sleep 600"


@pytest.fixture(scope="module", params=[False, True], ids=["no gate", "gate"])
def booted(request, clusters):
    settings = {"def_mem_per_cpu": "1G", **({"gate": True} if request.param else {})}
    yield clusters.boot(
        {**FACTS, "settings": settings}, "version: 1\n", extra_conf=["AccountingStorageEnforce=nosteps"]
    )


@pytest.fixture
def under(booted):
    yield lambda *rules: install_policy(booted, rules_policy(*rules) + PRICES)
    booted.cancel_all_jobs()
    assert logged_starts() == []


def test_a_count_in_a_constraint_takes_so_many_nodes(under, alice):
    under("id: size, limit: {nodes: 2, gpus: 4}")
    assert_refused(alice.sbatch("--gres=gpu:4 -C ib*3 --max-cost=100 -t 60"), "size", "3 nodes", "12 GPUs")
    result = alice.sbatch("--gres=gpu:2 -C ib*2 --quote -t 60", LONG)
    assert submitted_job(result).allocated_tres()["gres/gpu"] == "4"
    assert quote_in(result) == 44


def test_a_partitions_memory_default_can_spoil_anothers(under, alice):
    under("id: memory, limit: {memory_per_node: 32GiB}")
    blocker = alice.submit("-N3 --gres=gpu:4 --mem=1G", LONG)
    blocker.started()
    result = alice.sbatch("-p plain,pergpu --gres=gpu:1", LONG)
    assert "cannot run in plain" in result.stderr
    job = submitted_job(result)
    wait_until(lambda: job.record()["Reason"] != "None", "the job to wait")
    run("scancel", blocker.id)
    assert job.allocated_tres()["mem"] == "16G"


def test_it_can_also_under_a_maximum_for_each_cpu(under, alice):
    under("id: memory, limit: {memory_per_node: 32GiB}")
    result = alice.sbatch("-p capped,pergpu -N1 --gpus=2", LONG)
    assert "cannot run in capped" in result.stderr
    assert submitted_job(result).allocated_tres()["mem"] == "32G"


@pytest.mark.parametrize("more", ["", "NumTasks=2"])
def test_a_job_that_is_moved_leaves_its_memory_for_each_gpu_behind(under, alice, more):
    under("id: memory, limit: {memory_per_node: 32GiB}")
    job = alice.submit("--hold -p pergpu -N1 -n1 --gres=gpu:1", LONG)
    run("scontrol", "update", f"JobId={job.id}", "Partition=plain", *more.split(), user="alice")
    run("scontrol", "release", job.id, user="alice")
    assert job.allocated_tres()["mem"] == "2G"


def test_a_whole_node_keeps_its_own_memory_for_each_gpu(under, alice):
    under("id: memory, limit: {memory_per_node: 32GiB}")
    assert alice.submit("--exclusive --gres=gpu:a100:1 --mem-per-gpu=4G", LONG).allocated_tres()["mem"] == "16G"


def test_a_job_that_places_its_tasks_gets_no_more_whole_nodes_than_the_limit(under, alice):
    under("id: size, limit: {nodes: 1}")
    assert alice.submit("--exclusive -n2 -w g2,g2 -m arbitrary", LONG).allocated_tres()["node"] == "1"
    # Left alone, Slurm adds a node for the third task.
    result = alice.sbatch("--exclusive -n3 -w g1,g1 -m arbitrary", LONG)
    assert "Requested node configuration is not available" in result.stderr


def test_a_quote_covers_the_gpus_of_tasks_that_slurm_miscounts(under, alice):
    under("id: size, limit: {nodes: 2}")
    options = "-N2 -n7 --ntasks-per-node=4 --gpus-per-task=1 -t 60 --quote"
    result = alice.sbatch(options, LONG)
    held = submitted_job(result).allocated_tres()
    assert held["gres/gpu"] == "8"
    assert quote_in(result) >= int(held["cpu"]) + 80


def test_a_job_whose_tasks_seem_not_to_fit_is_not_taken_for_small(under, alice):
    under("id: size, limit: {nodes: 2}")
    result = alice.sbatch("-n8 --gpus=3 --cpus-per-gpu=3 --ntasks-per-socket=1", LONG)
    # It is held to two nodes, on which Slurm may find no room for it.
    if result.ok:
        assert len(submitted_job(result).started().cpus_by_node) <= 2
    else:
        assert "Requested node configuration is not available" in result.stderr


def test_a_partitions_own_unit_of_allocation(under, alice):
    under("id: cpus, limit: {cpus: 8}")
    assert_refused(alice.sbatch("-p sockets --gres=gpu:1"), "cpus", "16 CPUs")
    assert "CR_Socket_Memory" in tollgate("snapshot").stdout


@pytest.mark.parametrize("listed", ["long,debug", "pergpu,long,debug"])
def test_the_first_partitions_default_time_is_every_partitions(under, alice, listed):
    under("id: short, match: {partition: [debug, pergpu]}, limit: {time: 1h}")
    record = alice.submit(f"--hold -p {listed}").record()
    assert (record["Partition"], record["TimeLimit"]) == ("long", "2-00:00:00")
    assert alice.submit("--hold -p debug,long").record()["TimeLimit"] == "00:30:00"


def test_a_list_of_reservations_runs_in_their_partition(under, alice):
    under("id: few, match: {partition: reserved}, limit: {cpus: 2}")
    assert_refused(alice.sbatch("--reservation=r1,r2 -c4"), "few")
    result = alice.sbatch("--reservation=r1,r2 -c2 -t 60 --quote", LONG)
    assert (submitted_job(result).started()["Partition"], quote_in(result)) == ("reserved", Fraction(200))


@pytest.mark.skipif(not shutil.which("scrontab"), reason="Debian 12 has no scrontab")
def test_a_scrontab_entry_is_not_heterogeneous(under, booted):
    under("id: whole, when: job.heterogeneous, refuse: No.")
    conf = paths.CONFIG / "slurm.conf"
    conf.write_text(conf.read_text() + "ScronParameters=enable\n")
    booted.controller.reconfigure()
    run("scrontab", "-", user="alice", stdin="0 0 1 1 * true\n")
    run("scrontab", "-r", user="alice")


def test_an_account_that_the_user_lacks_earns_no_exception(under, alice):
    under("id: size, limit: {nodes: 1}, except: [{account: chemistry, reason: paid for}]")
    assert_refused(alice.sbatch("-N2 -A chemistry"), "size")
    assert tollgate("explain", "--user=alice", "--", "sbatch", "-N2", "-A", "chemistry").status == 1
    assert User("bob").sbatch("--hold -N2 -A chemistry").ok


def test_groups_are_known_at_once_after_a_restart(under, booted, alice):
    under("id: group, match: {group: chemistry}, refuse: Not you.")
    saved = STATE / "users.json"
    wait_until(lambda: saved.exists() and "alice" in saved.read_text(), "the saved groups")
    booted.controller.stop()
    # A user whom neither /etc/passwd nor the database lists is not looked up ahead.
    users = json.loads(saved.read_text())
    users["users"].append({"uid": 7777, "name": "remote", "groups": ["chemistry"]})
    saved.write_text(json.dumps(users))
    booted.controller.start()
    as_remote = ["setpriv", "--reuid=7777", "--regid=100", "--clear-groups"]
    assert_refused(run(*as_remote, "sbatch", "--chdir=/tmp", "--wrap=true", check=False), "group", "Not you.")


def test_a_byte_that_is_no_utf8_stops_no_pattern(under):
    under("""id: path, when: 'job.work_dir.matches("^/tmp/.*/jobs$")', refuse: Not there.""")
    Path("/tmp/submit.sh").write_bytes(b"sbatch --hold -D '/tmp/m\xfcller/jobs' --wrap=true\n")
    assert_refused(run("sh", "/tmp/submit.sh", user="alice", check=False), "path")


def test_explain_says_what_it_cannot_see_and_what_slurm_will_not_run(under, alice):
    under("id: size, limit: {nodes: 2}")
    run("sacctmgr", "--immediate", "modify", "qos", "normal", "set", "MaxWall=1-0")
    try:
        output = tollgate("explain", "--user=alice", "--", "sbatch", "-t", "2-0").stdout
        alice.submit("-t 2-0", LONG).started()  # this cluster enforces no limits
    finally:
        run("sacctmgr", "--immediate", "modify", "qos", "normal", "set", "MaxWall=-1")
    assert output.endswith("Accepted.\n") and "MaxWall" not in output
    assert "but Slurm will not run it." in tollgate("explain", "--user=alice", "--", "sbatch", "--mem=900G").stdout
    output = run("env", "SBATCH_TIMELIMIT=2-0", "tollgate", "explain", "--", "sbatch", "--clusters=other").stdout
    assert "SBATCH_TIMELIMIT is set here" in output and "may go to another cluster" in output


def test_a_setting_that_is_not_modelled_is_named_everywhere(under, booted):
    under("id: size, limit: {nodes: 2}")
    run("scontrol", "update", "PartitionName=plain", "MaxCPUsPerSocket=8")
    for words in (["check"], ["doctor"], ["explain", "--", "sbatch"]):
        result = tollgate(*words)
        assert "does not model MaxCPUsPerSocket" in result.stdout + result.stderr, str(result)
    run("scontrol", "update", "PartitionName=plain", "MaxCPUsPerSocket=UNLIMITED")
