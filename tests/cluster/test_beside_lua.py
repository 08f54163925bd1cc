"""A site that has a job_submit.lua and weights can add tollgate, and nobody notices until it says so."""

import json

import pytest

from harness.cli import tollgate
from harness.decisions import wait_for_decisions
from harness.user import assert_refused
from minislurm import Site, billing_weights, paths, run, wait_until

LUA = """\
function slurm_job_submit(job, partitions, uid)
  if job.name == "forbidden" then
    slurm.log_user("the script refuses this name")
    return slurm.ERROR
  end
  if job.time_limit == slurm.NO_VAL then
    job.time_limit = 3 * 24 * 60
    slurm.log_user("the script chose three days")
  end
  job.comment = "seen-by-lua"
  return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, uid)
  return slurm.SUCCESS
end
"""
# As sites write them. To Slurm the suffix K on memory means the same as none.
WEIGHTS = {
    "capella": "CPU=0.3,Mem=0.125G,GRES/gpu=2.5,GRES/gpu:h100=20",
    "capella-interactive": "cpu=.25,mem=0.001K,node=1,gres/gpu:h100_1g.12gb=3",
}
REQUESTS = [
    "-n 7",
    "-N 2 -n 2 --mem=100G --gpus-per-node=1",
    "-n 50 --gpus=1",
    "-p capella-interactive -n 3 --gpus=5",
    "-p capella-interactive --mem=20G",
    "-p unweighted -n 5 --gpus=1",
    "",
]
CONF = paths.CONFIG / "slurm.conf"


@pytest.fixture
def site(clusters):
    """slurm.conf before tollgate."""
    facts = Site("capella").facts()
    facts["partitions"][0]["max_time"] = "2d"
    facts["partitions"].append({"name": "unweighted", "nodes": "c[1-2]"})
    cluster = clusters.boot(facts, stock=True)
    (paths.CONFIG / "job_submit.lua").write_text(LUA)
    conf = CONF.read_text()
    for name, weights in WEIGHTS.items():
        conf = conf.replace(f"PartitionName={name} ", f'PartitionName={name} TRESBillingWeights="{weights}" ')
    return cluster, conf


def restart(site, *lines):
    cluster, conf = site
    CONF.write_text(conf + "".join(f"{line}\n" for line in lines))
    cluster.controller.restart()


def adopt(site, flags=""):
    """The way in of docs/rollout.md. Gives the first policy."""
    draft = paths.BOOT / "policy.yaml"
    draft.write_text(run("tollgate", "init").stdout)
    run("tollgate", "apply", draft)
    restart(site, "JobSubmitPlugins=tollgate_before,lua,tollgate", flags)
    return draft


def bills(site, alice):
    """For each request, its partition, what it holds and what Slurm bills for that."""
    found = []
    for options in REQUESTS:
        job = (
            run("salloc", "--no-shell", "--time=5", *options.split(), user=alice.name)
            .stderr.split("allocation ")[-1]
            .split()[0]
        )
        record = run("squeue", "--noheader", f"--jobs={job}", "--Format=Partition:40,tres-alloc:200").stdout.split()
        run("scancel", job)
        found.append((*record, int(dict(entry.split("=") for entry in record[1].split(",")).get("billing", 0))))
        site[0].cancel_all_jobs()
    return found


@pytest.mark.parametrize("flags", ["", "PriorityFlags=MAX_TRES"])
def test_the_first_card_changes_nobodys_bill_before_or_after_it_sets_the_weights(site, alice, flags):
    restart(site, "JobSubmitPlugins=lua", flags)
    before = bills(site, alice)
    draft = adopt(site, flags)
    for partition, tres, billing in before:
        price = tollgate("price", "--json", "--partition", partition, "--tres", tres, "--elapsed", "1h")
        assert json.loads(price.stdout)["exact"] == str(billing), str(price)
    findings = json.loads(tollgate("doctor", "--json").stdout)
    assert findings == {"healthy": True, "findings": [], "notes": []}
    assert {name: billing_weights(name) for name in WEIGHTS} == WEIGHTS

    draft.write_text(draft.read_text().replace("weights: false", ""))
    run("tollgate", "apply", draft)
    wait_until(lambda: billing_weights("unweighted") == "CPU=1", "tollgate to set the weights")
    assert billing_weights("capella") != WEIGHTS["capella"]
    assert bills(site, alice) == before


def test_in_audit_mode_users_see_only_the_script_and_the_log_shows_what_it_lets_through(site, alice):
    def seen():
        results = [alice.sbatch(f"--hold {options}") for options in ("", "-J forbidden", "--time=5")]
        jobs = run("squeue", "--noheader", "--sort=i", "--format=%l %k %P %C %m").stdout
        site[0].cancel_all_jobs()
        return [(result.status, result.stderr) for result in results], jobs

    restart(site, "JobSubmitPlugins=lua")
    before = seen()
    assert (
        "chose three days" in before[0][0][1] and "refuses this name" in before[0][1][1] and "seen-by-lua" in before[1]
    )
    draft = adopt(site)
    assert seen() == before
    findings = [found for it in wait_for_decisions(3) for found in it["findings"]]
    assert [(found["kind"], found["rule"]) for found in findings] == [("audit", "walltime-capella"), ("refusal", None)]

    draft.write_text(draft.read_text().replace("\nmode: audit\n", "\n"))
    run("tollgate", "apply", draft)
    assert_refused(alice.sbatch("--hold"), "walltime-capella", "the script chose three days")


def test_a_script_that_demands_an_account_stops_no_question(site, alice):
    demand = LUA.replace('job.name == "forbidden"', "job.account == nil")
    (paths.CONFIG / "job_submit.lua").write_text(demand)
    adopt(site)
    assert "the script refuses" in alice.sbatch("--hold").stderr
    wait_until(lambda: "Another job_submit plugin" in tollgate("why", user="alice").stdout, "the refusal in the log")
    assert "capella-interactive" in tollgate("limits", user="alice").stdout

    restart(site, "JobSubmitPlugins=lua,tollgate")
    assert "the script refuses" in tollgate("why", user="alice").stderr
    (finding,) = json.loads(tollgate("doctor", "--json").stdout)["findings"]
    assert finding["fix"] == "JobSubmitPlugins=tollgate_before,lua,tollgate"
