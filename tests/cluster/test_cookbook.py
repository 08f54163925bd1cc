"""The cookbook's cases on the real controller, one recipe at a time."""

import json
import shutil
from pathlib import Path

import pytest

from harness.agreement import case_differences
from harness.cli import tollgate
from harness.policies import install_policy
from minislurm import load_facts, paths

COOKBOOK = paths.CHECKOUT / "policies/cookbook"
# Their cases are of another day, submit host or cluster.
ELSEWHERE = {"04-maintenance-warning", "27-web-portal-jobs", "38-low-priority-jobs", "45-slice-advice"}
# Those that state facts are tried in test_budgets_at_submission.py.
RECIPES = sorted(
    file.parent
    for file in COOKBOOK.glob("*/tests.yaml")
    if file.parent.name not in ELSEWHERE and "facts:" not in file.read_text()
)


@pytest.fixture(scope="module")
def cluster(clusters):
    return clusters.boot(load_facts(COOKBOOK / "cluster.yaml"), "version: 1\n", nodes_per_group=1)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda folder: folder.name)
def test_each_case_has_the_same_verdict_and_the_same_rewritten_job(cluster, recipe):
    report = json.loads(tollgate("test", "--json", "--cluster", paths.FACTS, recipe).stdout)
    cases = [case for case in report["suites"][0]["cases"] if not case["files"]]
    assert cases and report["failed"] == 0
    for table in recipe.glob("*.txt"):
        shutil.copy(table, paths.CONFIG)
    install_policy(cluster, (recipe / "policy.yaml").read_text())
    faults = []
    for case in cases:
        Path(case["work_dir"]).mkdir(parents=True, exist_ok=True)
        for script in recipe.glob("*.sh"):
            shutil.copy(script, case["work_dir"])
        faults += case_differences(case, case["work_dir"])
    assert not faults, "\n".join(faults)
