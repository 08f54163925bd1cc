"""tollgate_before and `compare`, around a real job_submit.lua."""

import json
import signal
import subprocess

import pytest
import yaml

from harness.cli import tollgate
from harness.decisions import decisions
from harness.policies import install_policy
from harness.user import User
from minislurm import Site, paths, run, wait_until

LUA = """\
local MAX_MINUTES = 24 * 60

local function too_long(minutes)
  return minutes ~= slurm.NO_VAL and minutes > MAX_MINUTES
end

function slurm_job_submit(job, partitions, uid)
  if job.name == "broken" then
    return job.name.missing.field
  end
  if job.wckey == "factor" then
    job.site_factor = 7
  end
  if job.wckey == "slow" then
    os.execute("sleep 3")
  end
  if too_long(job.time_limit) then
    slurm.log_user("%d minutes are too long", job.time_limit)
    return slurm.ERROR
  end
  if job.partition == nil then
    job.partition = "capella"
  end
  if job.time_limit == slurm.NO_VAL then
    job.time_limit = 90
  end
  return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, uid)
  if job.wckey == "slow" then
    os.execute("sleep 3")
  end
  return too_long(job.time_limit) and slurm.ERROR or slurm.SUCCESS
end
"""
WALLTIME = "{id: walltime, when: has(given.time), limit: {time: 24h}}"
DEFAULT_TIME = "{id: default-time, default: {time: 90m}}"
UNUSED = "{id: unused, match: {reservation: nowhere}, warn: Never.}"
AS_IN_THE_MANUAL = "sudo tollgate compare --generate"
CHAIN = "JobSubmitPlugins=tollgate_before,lua,tollgate"


def audited(*rules):
    return f"version: 1\nmode: audit\nrules: [{', '.join(rules)}]\n"


@pytest.fixture(scope="module")
def cluster(clusters):
    files = {"job_submit.lua": LUA}
    return clusters.boot(Site("capella").facts(), audited(), stock=True, extra_conf=[CHAIN], files=files)


@pytest.fixture
def watch(cluster, request):
    """Installs a policy of these rules that no other test has, so that `compare` counts this test's requests."""
    yield lambda *rules: install_policy(cluster, f"# {request.node.name}\n{audited(*rules)}")
    cluster.empty_queue()


def compare(*options, compared=None):
    def report():
        result = tollgate("compare", "--json", *options)
        found = json.loads(result.stdout)
        assert result.status == (1 if found["differences"] else 0 if found["compared"] else 2), str(result)
        return found if compared is None or found["compared"] >= compared else None

    return wait_until(report, f"{compared} compared requests")


def without(*names):
    """A copy of the script to take constants from, so that no request has one of these."""
    path = paths.BOOT / "constants.lua"
    path.write_text("".join(line for line in LUA.splitlines(True) if not any(f'"{name}"' in line for name in names)))
    return path


def kinds(report):
    return sorted((it["kind"], it["command"], it["users"]) for it in report["differences"])


def submit(options, user="alice"):
    return User(user).sbatch(f"--hold {options}")


@pytest.mark.core
def test_a_faithful_policy_agrees_on_submissions_updates_and_heterogeneous_jobs(watch):
    watch(WALLTIME, DEFAULT_TIME, UNUSED)
    job = User("alice").submit("--hold")
    refused = submit("--time=2-0")
    assert not refused.ok and "2880 minutes are too long" in refused.stderr and "tollgate" not in refused.stderr
    assert job.record()["TimeLimit"] == "01:30:00"
    assert submit("-n1 : -n2 --time=5").ok and not submit("-n1 : -n2 --time=2-0").ok
    assert run("scontrol", "update", f"JobId={job.id}", "TimeLimit=30", user="alice").ok
    assert not run("scontrol", "update", f"JobId={job.id}", "TimeLimit=2-0", user="alice", check=False).ok

    report = compare(compared=6)
    assert (report["compared"], report["agreed"], report["updates"]) == (6, 6, 2), report
    assert report["unreached"] == ["unused"]


def test_differences_are_grouped_counted_and_cut_down(watch, tmp_path):
    watch("{id: default-time, default: {time: 2h}}", "{id: gpus, limit: {gpus: 1}}")
    for user in ("alice", "alice", "bob"):
        assert submit("--time=5 --gpus=2 --nice=3 --comment=x", user).ok
    assert submit("--nice=3").ok and submit("--time=5").ok
    assert not submit("--time=3-0 --nice=3", "bob").ok

    report = compare(compared=6)
    assert kinds(report) == [
        ("accepted", ["sbatch", "--time=3-00:00:00", "--job-name=sbatch"], {"bob": 1}),
        ("refused", ["sbatch", "--gpus=2"], {"alice": 2, "bob": 1}),
        ("rewritten", ["sbatch", "--job-name=sbatch"], {"alice": 1}),
    ]
    rewritten = next(it for it in report["differences"] if it["kind"] == "rewritten")
    assert (rewritten["now"]["fields"], rewritten["alone"]["fields"]) == ({"time": "1h30m"}, {"time": "2h"})

    # The cases fail under this policy, and pass under a faithful one.
    compare("--tests", tmp_path / "tests.yaml")
    (tmp_path / "cluster.yaml").write_text(yaml.safe_dump(Site("capella").facts()))
    for rules, failed in [("{id: gpus, limit: {gpus: 1}}", 3), (f"{WALLTIME}, {DEFAULT_TIME}", 0)]:
        (tmp_path / "policy.yaml").write_text(f"version: 1\nrules: [{rules}]\n")
        assert json.loads(tollgate("test", "--json", tmp_path).stdout)["failed"] == failed
    assert "would be lost" in tollgate("compare", "--tests", tmp_path / "policy.yaml").stderr


def test_a_field_that_no_rule_can_write_is_a_difference_until_it_is_ignored(watch):
    watch(WALLTIME, DEFAULT_TIME)
    assert submit("--wckey=factor").ok
    assert [it["cause"] for it in compare(compared=1)["differences"]] == [["job_desc.site_factor"]]
    assert compare("--ignore=job_desc.site_factor")["agreed"] == 1


def test_a_slow_script_is_not_taken_for_one_that_refuses(watch):
    watch(WALLTIME, DEFAULT_TIME)
    assert compare()["compared"] == 0
    job = User("alice").submit("--hold --wckey=slow")
    run("scontrol", "update", f"JobId={job.id}", "WCKey=slow", user="alice")
    report = compare(compared=2)
    assert (report["compared"], report["agreed"]) == (2, 2)


def test_an_update_of_an_array_that_the_script_refuses_is_one_line(watch):
    watch(DEFAULT_TIME)
    array = User("alice").submit("--array=1-4 --time=5 --begin=now+1hour")
    for task in (1, 2):
        run("scontrol", "update", f"JobId={array.id}_{task}", "Comment=apart", user="alice")
    assert not run("scontrol", "update", f"JobId={array.id}", "TimeLimit=2-0", user="alice", check=False).ok
    report = compare(compared=4)
    assert report["compared"] == 4 and [(it["kind"], it["count"]) for it in report["differences"]] == [("accepted", 1)]


def test_a_script_cannot_refuse_a_users_question(watch, cluster):
    script = paths.CONFIG / "job_submit.lua"
    watch(WALLTIME)
    try:
        script.write_text(LUA.replace('job.name == "broken" then', "true then\n do return slurm.ERROR end"))
        run("touch", "--date=+1 minute", script)
        assert not submit("").ok
        assert "no `billing.budgets`" in tollgate("balance", user="alice").stderr
    finally:
        script.write_text(LUA)
        run("touch", "--date=+2 minutes", script)


@pytest.mark.core
@pytest.mark.parametrize("rules", [[WALLTIME.replace("24h", "1441m")], []], ids=["wrong", "deleted"])
def test_generated_requests_find_a_wrong_limit_and_leave_no_trace(watch, rules):
    watch(*rules, DEFAULT_TIME)
    result = tollgate(
        "compare",
        "--json",
        "--generate",
        "--fail-fast",
        "--user=alice",
        "--script",
        without("broken", "factor", "slow"),
    )
    assert result.status == 1 and "the script runs for real" in result.stderr, str(result)
    (difference,) = json.loads(result.stdout)["differences"]
    assert difference["kind"] == "accepted" and [word[:7] for word in difference["command"]] == ["sbatch", "--time="]
    assert "minutes are too long" in difference["now"]["message"]

    marker = User("carol").submit("--hold")
    wait_until(lambda: decisions("--user=carol"), "the marker")
    assert run("squeue", "--noheader", "--format=%i").stdout.split() == [str(marker.id)]
    assert compare()["compared"] == 1


def test_generated_requests_agree_with_a_faithful_policy_and_a_failing_script_is_named(watch):
    watch(WALLTIME, DEFAULT_TIME)
    plain = ["compare", "--generate", "--requests=200", "--rate=1000"]
    result = tollgate(*plain, "--script=/dev/null")
    assert result.ok and "All agree" in result.stdout, str(result)
    result = tollgate(*plain, "--script", without("factor", "slow"))
    assert "the script failed on" in result.stderr and "job_submit.lua:9" in result.stderr, str(result)


def test_an_interrupt_ends_the_search_with_what_it_has(watch):
    watch(WALLTIME, DEFAULT_TIME)
    command = [*AS_IN_THE_MANUAL.removeprefix("sudo ").split(), "--json", "--script=/dev/null"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: run("pgrep", "--parent", process.pid, "sbatch|srun", check=False).ok, "a trial")
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=30)
    assert process.returncode == 2 and "interrupted" in errors and json.loads(output)["interrupted"]


def test_only_root_can_send_as_others(cluster):
    result = tollgate("compare", "--generate", "--user=bob", user="alice")
    assert result.status == 2 and "only root can send requests as bob" in result.stderr


def test_a_user_cannot_see_audited_rules_by_marking_a_request(watch):
    watch("{id: secret, refuse: Not yet.}")
    for purpose in ("open", "alone", "chain"):
        command = f"exec -a tollgate-trial/0/{purpose}/sbatch sbatch --test-only --wrap=true"
        result = run("bash", "-c", command, user="alice")
        assert "secret" not in result.stdout + result.stderr
    assert compare(compared=3)["compared"] == 3
