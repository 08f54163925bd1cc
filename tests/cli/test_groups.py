"""Groups and the fields that add up, as the commands see them. The test bed's GPUs are `h100` and `slice`."""

import pytest

from published_pages import cell
from test_schema_and_reference import schema_errors

FILES = "--policy policy.yaml --cluster cluster.yaml"
ROUTE = """version: 1
let:
  exempt: job.comment == "exempt"
rules:
  - id: route
    description: Jobs are sorted by size.
    when: "!exempt"
    first:
      - {id: small, when: job.tasks <= 7}
      - {id: large, refuse: Too large.}
"""


def limit(here, bounds):
    here.write(
        "policy.yaml", f"version: 1\ngpu_types: {{slice: {{share: 1/7}}}}\nrules: [{{id: a, limit: {{{bounds}}}}}]"
    )


def test_explain_says_what_kept_a_job_from_a_rule(here):
    here.write("policy.yaml", ROUTE)
    assert here.explain("-- sbatch")["trace"][1]["detail"] == "`small` comes first in `route`"
    assert here.explain("-- sbatch --comment=exempt")["trace"][1]["detail"] == "the job is outside `route`"


def test_a_branch_is_covered_only_by_a_case_that_takes_it(here):
    here.write("policy.yaml", ROUTE)
    here.write("tests.yaml", "version: 1\ncases: [{command: sbatch, verdict: accept}]")
    assert "no case reached large\n" in here.run("test .").stdout


def test_publish_finds_a_limit_in_branches_and_describes_their_group(here):
    here.write("policy.yaml", ROUTE)
    page = here.run(f"publish {FILES}").stdout
    assert cell(page, "Limits", "Tasks", "cpu") == "7"
    assert "- `route`: Jobs are sorted by size." in page


@pytest.mark.parametrize("old, new", [("<= 7", "<= 8"), ('"exempt"', '"free"'), ("first:", "rules:")])
def test_diff_finds_an_edit_to_a_group(here, old, new):
    text = ROUTE.replace("<= 7}", "<= 7, warn: Small.}")
    here.write("policy.yaml", text)
    here.write("new.yaml", text.replace(old, new))
    assert "large" in here.run("diff policy.yaml new.yaml --cluster cluster.yaml", 1).stdout


def test_the_schema_knows_groups(here):
    assert schema_errors(here, [ROUTE]) == []
    assert schema_errors(here, [ROUTE.replace("refuse:", "refuses:")])
    assert schema_errors(here, [ROUTE + "    warn: Careful.\n"])


def test_gpus_count_by_their_share(here):
    limit(here, "whole_gpus: 5/7")
    here.explain("-- sbatch -p gpu --gpus=slice:5")
    for gpus in ["slice:6", "h100:1", "1"]:
        assert here.explain(f"-- sbatch -p gpu --gpus={gpus}", 1)["refused_by"] == ["a"]


@pytest.mark.parametrize(
    "field, most, options",
    [
        ("gpus", "4", "-p gpu --gpus=h100:2"),
        ("whole_gpus", "4/7", "-p gpu --gpus=slice:2"),
        ("cpus", "8", "-c4"),
        ("memory", "8GiB", "--mem=4G"),
        ("nodes", "2", "-N1"),
    ],
)
def test_a_total_counts_every_component(here, field, most, options):
    limit(here, f"{field}: {most}")
    here.explain(f"-- sbatch {options} : {options} : {options}")
    limit(here, f"total_{field}: {most}")
    here.explain(f"-- sbatch {options} : {options}")
    assert here.explain(f"-- sbatch {options} : {options} : {options}", 1)["refused_by"] == ["a"]


def test_advice_on_a_total_leaves_room_for_the_other_components(here):
    limit(here, "total_cpus: 8")
    answer = here.explain("-- sbatch -c6 : -c6", 1)
    assert answer["fixes"] == [{"add": ["--cpus-per-task=2"], "drop": [], "component": 1}]
    assert answer["job"]["total_cpus"] == 6 and answer["components"][1]["job"]["total_cpus"] == 12


def test_explain_tells_the_job_from_its_limit_and_shows_its_cost(here):
    billing = "billing: {unit: SU, cards: [{prices: [{per_hour: {gpu: 10}}]}]}"
    here.write("policy.yaml", f"version: 1\nrules: [{{id: a, limit: {{gpus: 4}}}}]\n{billing}")
    command = "-- sbatch -p gpu --gpus=2 -t 60"
    text = here.run(f"explain {FILES} {command}").stdout
    assert "it gets 2 GPUs; the limit is 4" in text and "Cost\n  at most 20 SU\n" in text
    assert here.explain(command)["cost"][0]["amount"] == 20
