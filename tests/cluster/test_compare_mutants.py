"""`compare --generate` finds nothing in a faithful policy, and finds the one edit that makes it unfaithful.

Each folder of scripts/ has a job_submit.lua and its policy. TOLLGATE_SCRIPT_MUTANTS is how many edits that change
behaviour to try, and TOLLGATE_SCRIPTS names the folders to take them from.
"""

import json
import os
import random
import shutil
import statistics
import time
from pathlib import Path

import pytest

from harness.cli import tollgate
from harness.mutants import deletions, mutants, names_in, read_policy, write_policy
from harness.policies import install_policy
from harness.random_requests import SEED
from minislurm import load_facts, paths, run

SCRIPTS = Path(__file__).parent / "scripts"
NAMES = os.environ.get("TOLLGATE_SCRIPTS", "").split() or sorted(folder.name for folder in SCRIPTS.iterdir())
MUTANTS = int(os.environ.get("TOLLGATE_SCRIPT_MUTANTS", 0))
FACTS = load_facts(paths.CHECKOUT / "policies/cookbook/cluster.yaml")
# A default run sends about so many in its 50 s on two busy cores, and up to 5000 on idle ones.
REQUESTS = int(os.environ.get("TOLLGATE_TRIALS", 800))
FIRST_REQUESTS = 60


@pytest.fixture(scope="module")
def cluster(clusters):
    files = {file.name: file.read_text() for file in SCRIPTS.glob("*/*.txt")}
    files["job_submit.lua"] = (SCRIPTS / NAMES[0] / "job_submit.lua").read_text()
    chain = "JobSubmitPlugins=tollgate_before,lua,tollgate"
    return clusters.boot(FACTS, "version: 1\n", stock=True, extra_conf=[chain], files=files, nodes_per_group=1)


def install(cluster, name, policy):
    """The policy only audits, as it does while a site compares."""
    script = paths.CONFIG / "job_submit.lua"
    later = max(script.stat().st_mtime, time.time()) + 1  # Slurm reads the script again if it is newer
    shutil.copy(SCRIPTS / name / script.name, script)
    os.utime(script, (later, later))
    install_policy(cluster, f"# {later}\n{write_policy({**policy, 'mode': 'audit'})}")


def compare(requests, *options):
    command = ["tollgate", "compare", "--json", "--generate", f"--requests={requests}", "--rate=1000", *options]
    result = run(*command, check=False, seconds=600)
    assert result.status in (0, 1) and "the script failed" not in result.stderr, str(result)
    return json.loads(result.stdout)


@pytest.mark.parametrize("name", NAMES)
def test_a_faithful_policy_shows_no_difference(cluster, name):
    install(cluster, name, read_policy(SCRIPTS / name / "policy.yaml"))
    requests = REQUESTS if MUTANTS else 100
    report = compare(requests)
    assert not report["differences"], "\n".join(map(json.dumps, report["differences"]))
    assert report["compared"] > 0.9 * requests


def shuffled_mutants():
    every = []
    for name in NAMES:
        policy = read_policy(SCRIPTS / name / "policy.yaml")
        edits = [*mutants(policy, names_in(FACTS)), *deletions(policy)]
        every += [(name, description, mutant) for kind, description, mutant in edits if kind != "order"]
    random.Random(SEED).shuffle(every)
    return every


def outcome(policy, difference):
    options = ["--policy", policy, "--cluster", paths.FACTS, "--user", difference["user"]]
    options += ["--work-dir", f"/home/{difference['user']}"]
    answer = json.loads(tollgate("explain", "--json", *options, "--", *difference["command"]).stdout)
    return (answer["job"], answer["changes"]) if answer["verdict"] == "accept" else None


def witnesses(faithful, mutant):
    """The submissions that `diff` finds refused, accepted or rewritten otherwise."""
    found = json.loads(tollgate("diff", "--json", "--cluster", paths.FACTS, faithful, mutant).stdout)["differences"]
    return [one for one in found if one["kind"] in ("refused", "accepted", "rewritten") and not one["job"]]


def is_beyond_trials(witness):
    return bool(witness["host"] or witness["facts"] or ":" in witness["command"])


def test_an_edit_that_changes_behaviour_is_found(cluster, tmp_path):
    """`explain` or `diff` decides whether an edit changes behaviour. `diff` is slow, so a short search goes first."""
    for table in SCRIPTS.glob("*/*.txt"):
        shutil.copy(table, tmp_path)
    edited = tmp_path / "policy.yaml"
    found, missed, beyond, unreal, unchanged = [], [], [], [], 0
    for name, description, mutant in shuffled_mutants():
        if len(found) + len(missed) + len(beyond) == (MUTANTS or 6):
            break
        faithful = SCRIPTS / name / "policy.yaml"
        edited.write_text(write_policy(mutant))
        if not tollgate("check", "--cluster", paths.FACTS, edited).ok:
            continue
        install(cluster, name, mutant)
        report = compare(FIRST_REQUESTS, "--fail-fast")
        shown = [] if report["differences"] else witnesses(faithful, edited)
        if not all(map(is_beyond_trials, shown)):
            report = compare(REQUESTS, "--fail-fast")
        if any(outcome(faithful, one) == outcome(edited, one) for one in report["differences"]):
            unreal.append((name, description, report["differences"]))
            verdict = f"NOT THE EDIT'S DOING: {report['differences']}"
        elif report["differences"]:
            found.append(report["compared"])
            verdict = f"found after {report['compared']}"
        elif shown:
            (beyond if all(map(is_beyond_trials, shown)) else missed).append(f"{name}: {description}")
            verdict = f"MISSED {shown[0]['command']} as {shown[0]['user']} on {shown[0]['host']}"
        else:
            unchanged += 1
            verdict = "no change"
        print(f"{time.strftime('%T')} {name}: {description}: {verdict}", flush=True)
    print(f"{len(found)} found, after a median of {statistics.median(found)} requests; {unchanged} change nothing")
    print(f"{len(missed)} missed, and {len(beyond)} more that no trial can show", *missed, *beyond, sep="\n")
    assert not unreal
    assert len(found) >= 0.95 * (len(found) + len(missed)), missed
    assert not MUTANTS or len(found) >= 0.95 * MUTANTS, missed + beyond
