"""`limits`, and what it, `explain` and `publish` know of Slurm's own limits and of who may use a partition."""

import pytest

from published_pages import cell

FILES = "--policy policy.yaml --cluster cluster.yaml"


def set_up(here, *, cpu="", gpu="", account="", more="", settings="", rules=""):
    """`cpu`, `gpu` and `account` add keys to the partitions and to alice's first association."""
    here.write("policy.yaml", f"version: 1\nrules: [{rules}]\n")
    here.write(
        "cluster.yaml",
        f"""\
version: 1
name: testbed
settings: {{def_mem_per_cpu: 1G, {settings}}}
nodes:
  - {{names: "c[1-4]", sockets: 2, cores_per_socket: 8, memory: 64G}}
  - {{names: g1, sockets: 2, cores_per_socket: 8, memory: 64G, gres: ["gpu:h100:4"]}}
partitions:
  - {{name: cpu, nodes: "c[1-4]", max_time: 2d, {cpu or "default: true"}}}
  - {{name: gpu, nodes: g1, max_time: 2d, {gpu}}}
qos: [normal, high, staff, part]
users:
  - name: alice
    groups: [physics]
    qos: [normal, high]
    accounts: [{{name: physics, {account}}}, teaching]
  - {{name: olga, groups: [admins], accounts: [ops]}}
{more}
""",
    )


def limits(here, options="", status=0):
    return {one["name"]: one for one in here.json(f"limits {FILES} {options}", status)["partitions"]}


def most(here, field, options="", partition="gpu"):
    limit = limits(here, options)[partition]["limits"][field]
    return limit["most"], limit["by"]


def test_the_json_has_each_limit_with_its_source(here):
    set_up(here, more="qos_max_wall: {normal: 12h}", rules="{id: gpus, default: {time: 1h}, limit: {gpus: 2}}")
    answer = here.json(f"limits {FILES}")
    cpu, gpu = answer["partitions"]
    assert (answer["user"], cpu["name"], cpu["default"], gpu["default"]) == ("alice", "cpu", True, False)
    assert gpu["limits"] == {
        "time": {"most": 720, "by": "qos normal"},
        "nodes": {"most": 1, "by": "hardware"},
        "cpus": {"most": 16, "by": "hardware"},
        "cpus_per_node": {"most": 16, "by": "hardware"},
        "gpus": {"most": 2, "by": "rule gpus"},
        "gpus_per_node": {"most": 2, "by": "rule gpus"},
        "memory_per_node": {"most": 65536, "by": "hardware"},
    }
    assert gpu["defaults"]["time"] == {"least": 60, "most": 60}
    assert [(job["gpu"], job["options"]) for job in gpu["jobs"]] == [(None, []), ("h100", ["--gres=gpu:h100:1"])]
    assert cpu["limits"]["gpus"] == {"most": 0, "by": "hardware"}


def test_the_text_has_a_table_for_each_partition(here):
    set_up(here, gpu="allow_qos: [high]", more="qos_limits: {high: {max_tres_per_user: gres/gpu=2}}")
    lines = [" ".join(line.split()) for line in here.run(f"limits {FILES}").stdout.splitlines()]
    assert lines[2:5] == ["cpu (default)", "Time 2d partition", "Nodes 4 hardware"]
    assert "gpu, with --qos=high" in lines and "GPUs 2 qos high" in lines


@pytest.mark.parametrize(
    "keys, reason",
    [
        ("state: down", "the partition's state is down"),
        ("state: drain", "the partition's state is drain"),
        ("state: inactive", "the partition's state is inactive"),
        ("root_only: true", "only for root"),
        ("req_resv: true", "only jobs in a reservation"),
        ("allow_groups: [admins]", "none of the partition's AllowGroups"),
        ("allow_qos: [staff]", "does not take the QOS `normal`"),
        ("deny_qos: [normal, high, staff, part]", "does not take the QOS `normal`"),
    ],
)
def test_a_closed_partition_is_not_offered(here, keys, reason):
    set_up(here, gpu=keys)
    assert list(limits(here)) == ["cpu"]
    published = here.run(f"publish {FILES}")
    assert "`gpu`" not in published.stdout and "`gpu` is left out" in published.stderr
    explained = here.explain("-- sbatch -p gpu", None)
    assert explained["cannot_run"] and reason in explained["notes"][0]


def test_a_partition_is_offered_to_those_who_may_use_it(here):
    set_up(here, cpu="allow_accounts: [ops]", gpu="allow_groups: [admins]")
    assert list(limits(here, "--user olga")) == ["cpu", "gpu"]
    refusal = here.run(f"limits {FILES}", 1).stderr
    assert "no partition takes a job of alice" in refusal and "`physics` may not" in refusal and "Groups" in refusal


def test_a_hidden_partition_is_not_named_but_takes_jobs(here):
    set_up(here, gpu="hidden: true")
    assert list(limits(here)) == ["cpu"] and "`gpu`" not in here.run(f"publish {FILES}").stdout
    assert not here.explain("-- sbatch -p gpu")["cannot_run"]


def test_with_no_default_partition_a_job_must_name_one(here):
    set_up(here, cpu="default: false")
    assert [one["default"] for one in limits(here).values()] == [False, False]
    assert "(default)" not in here.run(f"publish {FILES}").stdout
    explained = here.explain("-- sbatch", None)
    assert explained["cannot_run"] and "the cluster has no default" in explained["notes"][0]


def test_a_job_for_a_drained_partition_goes_to_its_alternate(here):
    set_up(here, gpu="state: drain, alternate: cpu")
    assert not here.explain("-- sbatch -p gpu")["cannot_run"]


@pytest.mark.parametrize(
    "keys, options", [("allow_accounts: [teaching]", ["--account=teaching"]), ("deny_qos: [normal]", ["--qos=high"])]
)
def test_the_account_or_qos_that_lets_a_job_in_is_named(here, keys, options):
    set_up(here, gpu=keys)
    assert limits(here)["gpu"]["jobs"][0]["options"] == options
    assert list(limits(here, "--account physics --qos normal")) == ["cpu"]


def test_an_account_inherits_access(here):
    set_up(here, gpu="allow_accounts: [science]", account="parents: [science]")
    assert limits(here)["gpu"]["jobs"][0]["options"] == []


def test_all_three_commands_know_the_limits_of_a_qos(here):
    set_up(here, more="qos_max_wall: {normal: 12h}\nqos_limits: {normal: {max_tres_per_user: gres/gpu=2}}")
    assert [most(here, "time"), most(here, "gpus")] == [(720, "qos normal"), (2, "qos normal")]
    assert [most(here, field, "--qos high") for field in ("time", "gpus")] == [(2880, "partition"), (4, "hardware")]
    page = here.run(f"publish {FILES}").stdout
    assert [cell(page, "Limits", column, "gpu", "h100") for column in ("Time", "GPUs")] == ["12 hours", "2"]
    assert not here.explain("-- sbatch -p gpu -t 720 --gpus=2")["cannot_run"]
    for options, reason in (("-t 721", "MaxWall of the QOS `normal`, 12h"), ("--gpus=3", "gres/gpu=2")):
        explained = here.explain(f"-- sbatch -p gpu {options}", None)
        assert explained["cannot_run"] and reason in explained["notes"][0]


def test_a_default_time_of_zero_means_that_a_job_must_give_one(here):
    set_up(here, gpu="default_time: 0m")
    gpu = limits(here)["gpu"]
    assert "time" not in gpu["defaults"] and gpu["jobs"][0]["options"][0].startswith("--time=")
    page = here.run(f"publish {FILES}").stdout
    assert "0 seconds" not in page and cell(page, "Defaults", "You must give", "gpu") == "--time"
    assert "must give --time" in here.explain("-- sbatch -p gpu", None)["notes"][0]


def cpus(**counts):
    return "qos_limits: {" + ", ".join(f"{qos}: {{max_tres: cpu={count}}}" for qos, count in counts.items()) + "}\n"


@pytest.mark.parametrize(
    "keys, expected",
    [
        ({"account": "max_tres: cpu=3"}, (3, "association")),
        ({"account": "max_tres: cpu=3", "more": cpus(normal=5)}, (5, "qos normal")),
        ({"account": "grp_tres: cpu=3", "more": cpus(normal=5)}, (3, "association")),
        ({"account": "max_tres: cpu=3", "more": "qos_limits: {normal: {limit_factor: 2}}"}, (6, "association")),
        ({"gpu": "qos: part", "more": cpus(normal=5, part=7)}, (7, "qos part")),
        (
            {"gpu": "qos: part", "more": cpus(normal=5, part=7) + "qos_flags: {normal: [OverPartQOS]}"},
            (5, "qos normal"),
        ),
        ({"gpu": "qos: part", "more": cpus(part=50) + "qos_flags: {part: [Relative]}"}, (8, "qos part")),
        ({"gpu": "max_cpus_per_node: 9"}, (9, "partition")),
        ({"more": cpus(normal=5), "settings": "enforce_limits: false"}, (16, "hardware")),
        ({"more": cpus(normal=5), "rules": "{id: a, limit: {cpus: 4}}"}, (4, "rule a")),
        ({"rules": "{id: a, limit: {cpus: 4}, except: [{user: alice, limit: {cpus: 6}}]}"}, (6, "rule a")),
    ],
)
def test_the_limit_that_holds_is_shown(here, keys, expected):
    set_up(here, **keys)
    assert most(here, "cpus") == expected


def test_a_total_takes_in_nodes_that_differ(here):
    set_up(here, more=cpus(high=50))
    cluster = (here.folder / "cluster.yaml").read_text().replace('nodes: "c[1-4]"', 'nodes: "c[1-4],big"')
    cluster = cluster.replace("nodes:\n", "nodes:\n  - {names: big, sockets: 2, cores_per_socket: 12, memory: 64G}\n")
    here.write("cluster.yaml", cluster)
    assert most(here, "cpus", partition="cpu") == (88, "hardware")
    here.write("cluster.yaml", cluster.replace("default: true", "exclusive: true"))
    assert most(here, "cpus", "--qos high", "cpu") == (48, "qos high")


@pytest.mark.parametrize(
    "keys, options, reason",
    [
        ({"cpu": "min_nodes: 2"}, "-p cpu", None),
        ({"cpu": "min_nodes: 2", "settings": "enforce_part_limits: any"}, "-p cpu", "MinNodes"),
        ({"cpu": "max_cpus_per_node: 8"}, "-p cpu --exclusive", "MaxCPUsPerNode"),
        ({"gpu": "allow_qos: [high]"}, "-p cpu,gpu", None),
        ({"gpu": "allow_qos: [high]", "settings": "enforce_part_limits: all"}, "-p cpu,gpu", "QOS `normal`"),
        ({"account": "max_tres_mins: cpu=9000"}, "", "TRESMins"),
        ({"gpu": "root_only: true"}, "-p cpu,gpu", "only for root"),
        ({"account": "max_tres_mins: cpu=100, grp_wall: 1h", "more": "qos_max_wall: {normal: 2h}"}, "", "TRESMins"),
        ({"account": "max_tres_mins: cpu=100", "more": "qos_flags: {normal: [DenyOnLimit]}"}, "", None),
        ({"account": "max_tres_mins: cpu=99", "more": "qos_flags: {normal: [DenyOnLimit]}"}, "--exclusive", "TRESMins"),
    ],
)
def test_explain_says_when_slurm_will_not_run_a_job(here, keys, options, reason):
    set_up(here, **keys)
    explained = here.explain(f"-- sbatch {options}")
    assert explained["cannot_run"] == bool(reason)
    assert not reason or reason in explained["notes"][0]


def test_a_minimum_is_shown_with_its_source(here):
    set_up(here, cpu="min_nodes: 2, max_nodes: 3")
    nodes = limits(here)["cpu"]["limits"]["nodes"]
    assert nodes == {"most": 3, "by": "partition", "least": 2, "least_by": "partition"}


@pytest.mark.parametrize(
    "options, status, words",
    [
        ("--user zoe", 2, "`zoe` has no account on this cluster"),
        ("--account ops", 1, "no association with the account `ops`"),
        ("--qos staff", 1, "may not use the QOS `staff`"),
    ],
)
def test_what_is_not_the_users_is_an_error(here, options, status, words):
    set_up(here)
    assert words in here.run(f"limits {FILES} {options}", status).stderr


@pytest.mark.parametrize(
    "keys, words",
    [
        ({"gpu": "state: asleep"}, "asleep"),
        ({"gpu": "hidden: maybe"}, "maybe"),
        ({"gpu": "alternate: nowhere"}, "nowhere"),
        ({"settings": "enforce_part_limits: some"}, "some"),
        ({"settings": "max_array_size: -1"}, "-1"),
        ({"account": "max_jobs: many"}, "`many` is not a count of jobs"),
        ({"account": "max_jobs: -1"}, "`-1` is not a count of jobs"),
        ({"account": "max_tres_per_user: cpu=1"}, "max_tres_per_user"),
        ({"more": "qos_limits: {nothing: {max_tres: cpu=1}}"}, "nothing"),
        ({"more": "qos_limits: {normal: {max_tress: cpu=1}}"}, "did you mean `max_tres`"),
        ({"more": "qos_limits: {normal: {max_tres: cpu}}"}, "cpu"),
        ({"more": "qos_limits: {normal: {max_tres: cpu=-2}}"}, "-2"),
        ({"more": "qos_limits: {normal: {max_tres: [cpu=1]}}"}, "a limit"),
        ({"more": "qos_limits: {normal: {limit_factor: lots}}"}, "lots"),
        ({"more": "qos_limits: {normal: {usage_factor: -1}}"}, "negative"),
        ({"more": "qos_limits: {normal: 4}"}, "a QOS's limits"),
        ({"more": "qos_flags: {normal: [DenyOnLimits]}"}, "did you mean `DenyOnLimit`"),
        ({"more": "root_account: {qos: [normal]}"}, "name"),
    ],
)
def test_a_mistake_in_the_cluster_file_is_placed(here, keys, words):
    set_up(here, **keys)
    error = here.run(f"limits {FILES}", 1).stderr
    said = "\n".join(line for line in error.splitlines() if " | " not in line)
    assert error.startswith("cluster.yaml:") and words in said


@pytest.mark.parametrize(
    "limit",
    [
        "max_tres: cpu=9223372036854775807",
        "max_tres_mins: mem=9223372036854775807",
        "max_submit_jobs_per_user: 9223372036854775807",
        "limit_factor: 9223372036854775807",
        "usage_factor: 0",
    ],
)
def test_an_extreme_limit_is_no_limit(here, limit):
    more = f"qos_limits: {{normal: {{{limit}}}}}\nqos_flags: {{normal: [UsageFactorSafe]}}"
    set_up(here, account="grp_tres: mem=1T", more=more)
    assert most(here, "cpus") == (16, "hardware")
