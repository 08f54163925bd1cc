"""`diff` finds the one edit in a shipped policy, and what it finds is real.

TOLLGATE_MUTANTS is how many edits to try; 1000 takes them all.
"""

import collections
import json
import os
import random
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from harness.mutants import mutants, names_in, read_policy, write_policy
from harness.random_requests import SEED
from oracle import NOW, Oracle

POLICIES = Path(__file__).parents[2] / "policies"
FOLDERS = sorted(path.parent for path in POLICIES.rglob("tests.yaml"))
MUTANTS = int(os.environ.get("TOLLGATE_MUTANTS", 0))
DIFF = f"diff --json old/policy.yaml new/policy.yaml --cluster old/cluster.yaml --at {NOW}"


def cluster_file(folder):
    return next(path for place in (folder, folder.parent) if (path := place / "cluster.yaml").exists())


def facts_of(folder):
    return yaml.safe_load(cluster_file(folder).read_text())


def mutants_of(folder):
    names = names_in(facts_of(folder))
    return [(folder, *mutant) for mutant in mutants(read_policy(folder / "policy.yaml"), names)]


def copy_policy(here, folder):
    for name in ("old", "new"):
        shutil.rmtree(here.folder / name, ignore_errors=True)
        shutil.copytree(folder, here.folder / name)
        shutil.copy(cluster_file(folder), here.folder / name)


def is_real(here, difference):
    """Whether `explain` tells the two policies apart by it."""
    options = ["--user", difference["user"], "--at", difference["at"], "--work-dir", f"/home/{difference['user']}"]
    options += ["--host", difference["host"] or "localhost"]
    options += [word for name, number in difference["facts"].items() for word in ("--fact", f"{name}={number}")]
    options += ["--job", shlex.join(difference["job"])] if difference["job"] else []
    line = f"explain --json --cluster old/cluster.yaml {shlex.join(options)}"
    command = difference["command"] + (["--quote"] if difference["kind"] == "repriced" else [])
    old, new = (
        json.loads(here.run(f"{line} --policy {name}/policy.yaml -- {shlex.join(command)}", status=None).stdout)
        for name in ("old", "new")
    )
    verdicts = {"refused": ("accept", "refuse"), "accepted": ("refuse", "accept")}.get(difference["kind"])
    if verdicts:
        return (old["verdict"], new["verdict"]) == verdicts
    if difference["kind"] == "repriced" and old["quote"] == new["quote"]:
        return difference["old"] != difference["new"]  # a quote shows only the dearest run, and none with no time limit
    keys = {"rewritten": ["job", "changes", "components"], "warned": ["warned_by"], "repriced": ["quote"]}
    return old["verdict"] == new["verdict"] == "accept" and any(
        old.get(key) != new.get(key) for key in keys[difference["kind"]]
    )


def chosen_mutants():
    """The short form keeps to a few policies, since each needs an oracle."""
    dice = random.Random(SEED)
    every = [mutant for folder in (FOLDERS if MUTANTS else dice.sample(FOLDERS, 4)) for mutant in mutants_of(folder)]
    return sorted(dice.sample(every, min(MUTANTS or 16, len(every))), key=lambda mutant: mutant[0])


def test_an_edit_that_changes_behaviour_is_found(here):
    counts, missed, oracles = collections.defaultdict(collections.Counter), [], {}
    for folder, kind, description, policy in chosen_mutants():
        if folder not in oracles:
            copy_policy(here, folder)
            oracles[folder] = Oracle(here, facts_of(folder), SEED, 500 if MUTANTS else 100)
        here.write("new/policy.yaml", write_policy(policy))
        if (witness := oracles[folder].witness()) is None:
            continue
        differences = json.loads(here.run(DIFF, status=None).stdout)["differences"]
        assert all(is_real(here, one) for one in differences[:3]), (folder.name, description, differences)
        counts[kind].update(valid=1, changed=bool(witness), found=bool(witness and differences))
        counts[kind].update(only_by_diff=bool(differences and not witness))
        if witness and not differences:
            missed.append(f"{folder.name}: {description}: {witness}")
        print(
            f"{folder.name}: {description}: {len(differences)} found; the oracle: {witness or 'no change'}", flush=True
        )
    total = sum(counts.values(), collections.Counter())
    print(*(f"{kind}: {dict(count)}" for kind, count in [*counts.items(), ("all", total)]), *missed, sep="\n")
    assert total["changed"] >= 5 and total["found"] >= 0.95 * total["changed"], missed


def reworded(policy):
    policy = {**policy, "site": "Elsewhere", "help": "https://example.org/other"}
    for rule in policy["rules"]:
        rule["id"] += "-renamed"
        rule["hint"] = "Other advice."
        rule.update({key: "Put otherwise: " + rule[key] for key in ("refuse", "warn") if key in rule})
        if "when" in rule:
            rule["when"] = f"!(!({rule['when']}))"
    return policy


@pytest.mark.parametrize("folder", FOLDERS if MUTANTS else random.Random(SEED).sample(FOLDERS, 2), ids=lambda f: f.name)
def test_a_rewording_is_no_difference(here, folder):
    copy_policy(here, folder)
    here.write("new/policy.yaml", write_policy(reworded(read_policy(folder / "policy.yaml"))))
    answer = json.loads(here.run(DIFF).stdout)
    assert answer["differences"] == [] and answer["tried"] >= 1000
