"""`snapshot`, `init` and `explain` take their facts from the running cluster."""

import json
from pathlib import Path

import pytest
import yaml

from harness.cli import tollgate
from harness.clusters import kept_cluster
from harness.user import assert_refused
from minislurm import billing_weights, load_facts, paths, run

pytestmark = pytest.mark.usefixtures("cluster")

WEIGHTS = "CPU=0.5,Mem=0.25G,GRES/gpu=2,GRES/gpu:a100=30,License/matlab=3"


@kept_cluster
def cluster(clusters):
    facts = load_facts(Path(__file__).parent / "data/large-cluster.yaml")
    del facts["settings"]["priority_flags"]
    cluster = clusters.boot(facts, "version: 1\n", nodes_per_group=1)
    run("scontrol", "update", "PartitionName=GPU", f"TRESBillingWeights={WEIGHTS}")
    return cluster


def saved_output(name, *words):
    result = tollgate(*words)
    assert result.ok and not result.stderr, str(result)
    path = paths.BOOT / name
    path.write_text(result.stdout)
    return path


def charged_and_billed(user, options):
    """An hour of the job by the card of `init`, and by Slurm."""
    policy = saved_output("first.yaml", "init")
    job = user.submit(options)
    tres = ",".join(f"{name}={count}" for name, count in job.allocated_tres().items())
    run_of_an_hour = ["--partition", job.record()["Partition"], "--tres", tres, "--elapsed", "1h"]
    return json.loads(tollgate("price", "--json", "--policy", policy, *run_of_an_hour).stdout)["amount"], job.billing()


def test_a_snapshot_holds_the_nodes_partitions_and_people():
    facts = yaml.safe_load(saved_output("snapshot.yaml", "snapshot").read_text())
    assert {group["names"]: group.get("gres") for group in facts["nodes"]} == {
        "n[001-360]": None,
        "g[1-20],h1": ["gpu:a100:1", "gpu:a100_1g.5gb:7", f"scratch:{100 << 30}"],
    }
    gpu = {"name": "GPU", "nodes": "g[1-20],h1", "max_time": "1h30m", "max_nodes": 2}
    assert facts["partitions"][1] == {**gpu, "def_mem_per_gpu": "2G", "def_cpus_per_gpu": 4}
    assert facts["licenses"] == {"matlab": 4}
    assert facts["reservations"][0]["maintenance"]
    alice = next(user for user in facts["users"] if user["name"] == "alice")
    assert alice["groups"] == ["physics", "hpc"]
    assert alice["accounts"][0] == {"name": "physics", "qos": ["high", "normal"], "default_qos": "high"}


@pytest.mark.parametrize("options", ["-n 200", "-p GPU -A teaching --gpus=a100:2", "--reservation=course --mem=0"])
def test_the_live_cluster_its_snapshot_and_its_cluster_file_give_one_answer(options):
    snapshot = saved_output("snapshot.yaml", "snapshot")
    answers = [
        json.loads(tollgate("explain", "--json", *source, "--", "sbatch", *options.split(), user="alice").stdout)
        for source in ([], ["--cluster", snapshot], ["--cluster", paths.FACTS])
    ]
    assert answers[0] == answers[1] == answers[2]
    assert answers[0]["job"]["qos"] == ("short" if "teaching" in options else "high")


@pytest.mark.parametrize("options", ["-n 3", "-p GPU --gres=gpu:a100:1 -L matlab", "-p GPU --gres=gpu:a100_1g.5gb:3"])
def test_a_first_policy_charges_what_slurm_bills(cluster, alice, options):
    charged, billed = charged_and_billed(alice, options)
    assert charged == billed
    cluster.cancel_all_jobs()


@pytest.mark.usefixtures("spoils_cluster")
def test_a_first_policy_changes_nothing_until_a_rule_is_enforced(alice):
    policy = saved_output("first.yaml", "init")
    result = tollgate("apply", policy)
    assert result.ok and not result.stderr, str(result)
    result = alice.sbatch("--hold --time=4-0")
    assert result.ok and "walltime" not in result.stderr, str(result)
    assert billing_weights("GPU") == WEIGHTS

    policy.write_text(policy.read_text().replace("\nmode: audit\n", "\n"))
    assert tollgate("apply", policy).ok
    assert_refused(alice.sbatch("--hold --time=4-0"), "walltime-cpu", "3d")

    policy.write_text(policy.read_text() + "  - id: appended\n    limit: {cpus: 2}\n")
    assert tollgate("apply", policy).ok
    assert_refused(alice.sbatch("--hold --cpus-per-task=3"), "appended")


def test_a_first_policy_under_max_tres_with_gpu_types_in_capitals(clusters, alice):
    facts = load_facts(Path(__file__).parent / "data/large-cluster.yaml")
    capitals = yaml.safe_load(yaml.safe_dump(facts).replace("a100", "A100"))
    cluster = clusters.boot(capitals, "version: 1\n", nodes_per_group=1)
    run("scontrol", "update", "PartitionName=GPU", "TRESBillingWeights=GRES/gpu:A100=30")
    policy = saved_output("first.yaml", "init")
    assert "gpu:A100: 30" in policy.read_text() and tollgate("apply", policy).ok

    both = "-p GPU -c2 --gres=gpu:A100:1,gpu:A100_1g.5gb:"
    weights = "CPU=0.5,Mem=0.25G,GRES/gpu=4,GRES/gpu:A100=20,GRES/gpu:A100_1g.5gb=3,License/matlab=3"
    run("scontrol", "update", "PartitionName=GPU", f"TRESBillingWeights={weights}")
    assert not tollgate("check", "--strict", saved_output("first.yaml", "init")).stderr
    for options, billing in [(both + "2 -L matlab", 23), (both + "7", 32), ("-p GPU --mem=100G", 25)]:
        assert charged_and_billed(alice, options) == (billing, billing)
        cluster.cancel_all_jobs()
    quoted = tollgate(
        "explain", "--policy", policy, "--", "sbatch", "--quote", "-t60", *f"{both}7".split(), user="alice"
    )
    assert "at most 32 billing-hour" in quoted.stdout, str(quoted)
