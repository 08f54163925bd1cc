"""A rule reads the same of a job at submission and on update, in the controller and in `explain`.

`explain` is given the command as it was typed, and as the decision log has it.
"""

import json
import re
import shlex

import pytest

from harness.agreement import submit_held
from harness.cli import tollgate
from harness.user import User
from minislurm import Site, paths, run, wait_until

pytestmark = pytest.mark.core

PLAIN = "sbatch"
# Between them they give each field a value other than PLAIN's.
REQUESTS = [
    PLAIN,
    "sbatch -p capella-interactive -A Physics -q high -t 90 --time-min=30 -J named --comment=why --nice=5 --no-requeue",
    "sbatch -p capella,capella-interactive -n4 -c2 --mem-per-cpu=2G --tmp=0 --wckey=key --requeue",
    "sbatch -N2 --ntasks-per-node=3 --gres=gpu:h100:2 --mem=8G --switches=1 --contiguous -L solver:2",
    "sbatch -N1-2 -n4 --gpus=2 --cpus-per-gpu=4 --mem-per-gpu=3G --gres=scratch:2",
    "sbatch -n2 --gpus-per-task=1 --oversubscribe",
    "sbatch -n4 --ntasks-per-gpu=2",
    "sbatch --exclusive -C fast -w c1 -x c2 --reservation=course",
    "sbatch --exclusive=user --prefer=fast -x c2,c1,c2 -p capella-interactive",
    "sbatch -n4 --spread-job",
    "sbatch -n4 --ntasks-per-node=2 --ntasks-per-socket=1",
    "sbatch -N1 -n8 --overcommit --ntasks-per-core=1 --threads-per-core=1",
    "sbatch --core-spec=2",
    "sbatch -c2 --mincpus=6",
    "sbatch -p closet --tmp=1G -c100",
    "sbatch -t 60 --begin=2035-01-01T10:00 --deadline=2035-02-01T10:00 --dependency=singleton",
    "sbatch --mail-type=END,FAIL",
    "sbatch --mail-user=someone@example.org",
    "sbatch --mail-type=ALL --mail-user=someone@example.org -D /tmp -o out.txt -e ../err.txt",
    "sbatch --array=1-20:2,40%3",
    "sbatch --array=7",
    "sbatch -J stamped",
    "sbatch -J rebooted",
    "sbatch -n2 : --hold -n2",
    "salloc -n2",
    "srun -N1 -c2",
]

NEVER_VARIED = {
    "hold": "every job here is held, so that it waits",
    "submit_host": "there is one host",
}

# What an update reads in place of what the submission did, given all that the submission read.
ON_UPDATE = {
    "script": lambda read: "",  # Slurm keeps it on disk
    "hold": lambda read: "false",  # holding and releasing are not judged
    "requeue": lambda read: read["requeue"] or "yes",  # Slurm stores JobRequeue in its place
    "tmp_disk": lambda read: "" if read["tmp_disk"] == "0MiB" else read["tmp_disk"],  # Slurm stores none as 0
    "excluded_nodes": lambda read: ", ".join(sorted(set(read["excluded_nodes"].split(", ")))),  # Slurm tidies it
    # Slurm gives --spread-job a maximum: its tasks, or the cluster's three nodes.
    "max_nodes": lambda read: read["max_nodes"] or ("3" if read["spread"] == "true" else ""),
    "exclusive": lambda read: "true" if is_made_exclusive(read) else read["exclusive"],
    # An update counts the later component too, which here is as large as the first.
    **{
        most
        + total: lambda read, name=most + total: doubled(read[name]) if read["heterogeneous"] == "true" else read[name]
        for total in ["total_nodes", "total_cpus", "total_memory"]
        for most in ["", "most."]
    },
    "sharing": lambda read: "exclusive" if is_made_exclusive(read) else read["sharing"],
}

UPDATE = "Comment=updated"


def doubled(amount):
    return re.sub(r"\d+", lambda number: str(2 * int(number[0])), amount)


def is_made_exclusive(read):
    """Slurm stores these as if they came with --exclusive."""
    return read["reboot"] == "true" or read["core_spec"] != ""


def job_fields():
    table = tollgate("reference").stdout.split("## A job's fields")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\|([^|]*)\|", table, re.MULTILINE)
    assert len(rows) > 60
    return [name for name, _ in rows] + [f"most.{name}" for name, uses in rows if "range" in uses]


def telling_policy():
    """Warnings tell the fields, a few each, since the log keeps only so many. An update of the comment touches all."""
    words = [f"<{name}=${{job.{name}}}>" for name in job_fields()]
    rules = [
        {"id": "stamp", "match": {"name": "stamped"}, "set": {"admin_comment": "seen"}},
        {"id": "reboot", "match": {"name": "rebooted"}, "set": {"reboot": True}},
    ] + [
        {"id": f"from-{first}", "when": 'job.comment != "-"', "warn": " ".join(words[first:][:8])}
        for first in range(0, len(words), 8)
    ]
    return json.dumps({"version": 1, "site": "Testbed", "timezone": "UTC", "rules": rules}, indent=1)


def facts():
    cluster = Site("capella").facts()
    cluster["settings"]["allow_spec_resources_usage"] = True
    cluster["nodes"][0]["features"] = ["fast"]
    cluster["nodes"][0]["gres"].append("scratch:4")
    cluster["partitions"].append({"name": "closet", "nodes": "m1"})
    cluster["qos"] = ["normal", "high"]
    cluster["licenses"] = {"solver": 10}
    cluster["reservations"] = [
        {"name": "course", "start": "2034-01-01T00:00", "end": "2035-01-01T00:00", "nodes": "c1"}
    ]
    return cluster


def expected_on_update(read):
    return {**read, "comment": "updated", **{name: value(read) for name, value in ON_UPDATE.items()}}


def told(messages):
    """Each field's values, one for each partition or component that reads it differently."""
    values = {}
    for message in messages:
        for name, value in re.findall(r"<([\w.]+)=(.*?)>", message):
            values.setdefault(name, set()).add(value)
    return {name: " | ".join(sorted(each)) for name, each in values.items()}


def logged(hook, action):
    """The first decision while `action` ran. Slurm 22.05 tells the user nothing of an update."""
    log = paths.STATE / "tollgate/decisions.jsonl"
    start = log.stat().st_size if log.exists() else 0
    result = action()

    def first_decision():
        lines = log.read_bytes()[start:].split(b"\n")[:-1] if log.exists() else []
        return next((line for line in map(json.loads, lines) if line["hook"] == hook), None)

    return result, wait_until(first_decision, f"the {hook} to be logged")


def read_in(decision):
    return told(finding["message"] for finding in decision["findings"])


def explained(user, host, *words):
    place = ["--user", user, "--host", host, "--work-dir", run("pwd", user=user).stdout.strip()]
    result = tollgate("explain", "--json", "--policy", paths.POLICY, "--cluster", paths.FACTS, *place, *words)
    assert result.ok, str(result)
    return told(line for line in json.loads(result.stdout)["messages"] if not line.startswith("1: "))


def explained_from_log(decision):
    """The log has a line for each component of a heterogeneous job. Any second one will do here."""
    is_component = "component" in decision or "whole_job_id" in decision
    job = decision.get("job", decision["command"]) + ([":", "--ntasks=2"] if is_component else [])
    words = ["--job", shlex.join(job), "--", *decision["command"]] if "job" in decision else ["--", *job]
    return explained(decision["user"], decision["host"], *words)


def all_readings(request, user="carol"):
    client, *options = shlex.split(request)
    typed = [client, "--hold", *options, "--wrap=true" if client == "sbatch" else "true"]
    outcome, submitted = logged("submit", lambda: submit_held([client, *options], user))
    assert outcome.job, str(outcome.result)
    _, updated = logged("update", lambda: User(user).run(f"scontrol update JobId={outcome.job.id} {UPDATE}"))
    host = outcome.job.record()["AllocNode:Sid"].split(":")[0]
    return {
        "submission": read_in(submitted),
        "logged submission": explained_from_log(submitted),
        "explained submission": explained(user, host, "--", *typed),
        "update": read_in(updated),
        "logged update": explained_from_log(updated),
        "explained update": explained(
            user, host, "--job", shlex.join(typed), "--", "scontrol", "update", "JobId=1", UPDATE
        ),
    }


@pytest.fixture(scope="module")
def readings(clusters):
    clusters.boot(facts(), telling_policy())
    return {request: all_readings(request) for request in REQUESTS}


@pytest.mark.parametrize("command", REQUESTS)
def test_every_field_reads_the_same_everywhere(readings, command):
    read = readings[command]["submission"]
    assert set(read) == set(job_fields())
    later = expected_on_update(read)
    expectations = {
        "explained submission": read,
        "logged submission": {**read, "script": ""},
        **dict.fromkeys(["update", "explained update", "logged update"], later),
    }
    differences = [
        f"{name}: {expected[name]!r} is {readings[command][where].get(name)!r} in the {where}"
        for where, expected in expectations.items()
        for name in expected
        if readings[command][where].get(name) != expected[name]
    ]
    assert not differences, "\n".join(differences)


@pytest.mark.usefixtures("readings")
@pytest.mark.parametrize("options", ["", "-N2 -n4 --gres=gpu:1 --mem=2G -w c1", "--array=1-3%1"])
def test_a_running_job_reads_as_it_was_submitted(alice, options):
    job, read = logged("submit", lambda: alice.submit(f"-t 10 {options}", script="sleep 600"))
    task = job.started()["JobId"]
    _, updated = logged("update", lambda: alice.run(f"scontrol update JobId={task} {UPDATE}"))
    run("scancel", job.id)
    assert read_in(updated) == expected_on_update(read_in(read))


def test_the_requests_vary_every_field(readings):
    plain = readings[PLAIN]["submission"]
    unvaried = {name for name in plain if all(each["submission"][name] == plain[name] for each in readings.values())}
    assert unvaried == set(NEVER_VARIED)
