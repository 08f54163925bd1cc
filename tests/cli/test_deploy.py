"""What a tool such as Ansible needs of `check` and `apply`."""

import pytest

CHECK = "check policy.yaml --cluster cluster.yaml"
APPLY = "apply policy.yaml --cluster cluster.yaml"
BLOCKED = "  - {id: blocked, when: user.name in tables.blocked, refuse: No.}\n"
TABLE = "tables: {blocked: {file: blocked.txt}}\n"


def with_rules(*rules):
    return "version: 1\nrules:\n" + "".join(f"  - {{{rule}}}\n" for rule in rules)


def edit(here, name, old, new):
    text = (here.folder / name).read_text()
    assert old in text
    here.write(name, text.replace(old, new))


def ids(here, line=CHECK, status=0):
    return [it["id"] for it in here.json(line, status)["diagnostics"]]


def installed(here):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in (here.folder / "etc").iterdir()}


@pytest.fixture
def with_table(here):
    here.write("policy.yaml", "version: 1\n" + TABLE + "rules:\n" + BLOCKED)
    here.write("blocked.txt", "olga\n")


def test_only_what_differs_is_written(here, with_table):
    assert here.json(f"{APPLY} --dry-run")["changed"] and not installed(here)
    assert here.json(APPLY)["changed"]
    before = installed(here)
    for line in (f"{APPLY} --dry-run", APPLY):
        answer = here.json(line)
        assert (answer["changed"], answer["installed"], answer["differences"]) == (False, [], 0)
    assert "tollgate.yaml is unchanged" in here.run(APPLY).stdout and installed(here) == before

    here.write("blocked.txt", "alice\n")
    assert here.json(f"{APPLY} --dry-run")["changed"] and installed(here) == before
    assert here.json(APPLY)["installed"] == [str(here.folder / "etc/blocked.txt")]
    assert installed(here)["tollgate.yaml"] == before["tollgate.yaml"]


def test_an_equal_policy_that_others_can_write_is_mended(here):
    here.run(APPLY)
    (here.folder / "etc/tollgate.yaml").chmod(0o666)
    assert [here.json(APPLY)["changed"] for _ in range(2)] == [True, False]


def test_the_hash_is_of_the_policy_and_its_files(here, with_table):
    first = here.json(CHECK)["hash"]
    assert here.json(APPLY)["hash"] == here.json("check")["hash"] == first
    here.write("blocked.txt", "alice\n")
    assert here.json(CHECK)["hash"] != first
    here.write("policy.yaml", "version: 2\n")
    assert here.json(CHECK, 1)["hash"] is None


def test_a_copy_finds_its_files_in_the_base(here):
    here.write("tmp/source", "version: 1\ninclude: more.yaml\n" + TABLE)
    here.write("site/more.yaml", "rules:\n" + BLOCKED)
    here.write("site/blocked.txt", "olga\n")
    here.write("site/job.sh", "#!/bin/sh\ntrue\n")
    here.write(
        "site/tests.yaml", "version: 1\ncases: [{name: a, user: olga, command: sbatch job.sh, verdict: refuse}]\n"
    )
    (here.folder / "cluster.yaml").rename(here.folder / "site/cluster.yaml")
    here.run("check tmp/source", 1)
    here.run("test site --policy tmp/source --base site")
    answer = here.json("apply tmp/source --base site")
    assert answer["tests"]["passed"] == 1 and answer["hash"] == here.json("check tmp/source --base site")["hash"]
    assert sorted(installed(here)) == ["blocked.txt", "more.yaml", "tollgate.yaml", "tollgate.yaml.applied"]
    here.write("site/more.yaml", "rulez: []\n")
    assert "site/more.yaml:1:1: error" in here.run("check tmp/source --base site", 1).stderr
    assert "no folder nowhere" in here.run("check tmp/source --base nowhere", 2).stderr


@pytest.mark.parametrize("cases", ["[{name: long, command: sbatch -t 2-0, verdict: accept}]", "[{nmae: x}]"])
def test_tests_that_do_not_pass_stop_apply(here, cases):
    here.write("tests.yaml", f"version: 1\ncases: {cases}\n")
    for line in (APPLY, f"{APPLY} --dry-run"):
        answer = here.json(line, 1)
        assert not answer["changed"] and "--force" in answer["reason"] and not installed(here)
    assert here.json(f"{APPLY} --force")["changed"]


def test_a_warning_is_accepted_by_its_id_or_its_kind(here):
    policy = with_rules("id: a, when: 'false', warn: x", "id: b, when: 'false', warn: x")
    here.write("policy.yaml", policy)
    assert "`when` is always false [never-fires:a]\n" in here.run(f"{CHECK} --strict", 1).stderr
    for accepted, left in [
        ("never-fires:a", ["never-fires:b"]),
        ("never-fires:a, never-fires:b", []),
        ("never-fires", []),
    ]:
        here.write("policy.yaml", f"accept_warnings: [{accepted}]\n{policy}")
        assert ids(here, f"{CHECK} --strict", 1 if left else 0) == left
    assert "warning" not in here.run(f"{APPLY} --strict").stderr
    here.write("policy.yaml", f"accept_warnings: [never-fire:a]\n{policy}")
    assert "did you mean `never-fires`?" in here.run(CHECK, 1).stderr


def test_every_source_of_warnings_can_be_accepted(here):
    here.write("blocked.txt", '"olga"\n')
    rules = "  - {id: x, match: {qos: gone}, when: 'has(budget) && {\"cpu\": 1}[job.partition] > 0', warn: x}\n"
    policy = here.policy.replace("slurm_scale: 7", "budgets: {}").replace(
        "billing:", rules + BLOCKED + TABLE + "billing:"
    )
    here.write("policy.yaml", policy)
    found = ids(here)
    assert {"stray-marks", "unknown-name:gone", "missing-entry:x", "no-gate", "weights-truncated:gpu"} <= set(found)
    here.write("policy.yaml", f"{policy}accept_warnings: [{', '.join(found)}]\n")
    assert not here.run(f"{CHECK} --strict").stderr


@pytest.mark.parametrize("name", ["h200", "b200", "a100", "gh200", "h100_1g.12gb", "l40s"])
def test_a_price_may_come_before_its_gpu(here, name):
    edit(here, "policy.yaml", "gpu:h100: 1,", f"gpu:h100: 1, gpu:{name}: 2,")
    assert ids(here, APPLY) == [f"unknown-name:{name}"]
    assert here.json(f"price --partition gpu --tres gres/gpu:{name}=1 --elapsed 1h")["exact"] == "2"


@pytest.mark.parametrize("name", ["hopper", "gpu2", "gpu-h200", "tpu"])
def test_a_rule_may_come_before_its_partition(here, name):
    policy = with_rules(f"id: a, match: {{partition: {name}}}, default: {{gpu_type: h200}}")
    here.write("policy.yaml", policy)
    here.run(APPLY)
    here.write("policy.yaml", f"{policy}accept_warnings: [unknown-name:{name}, unknown-name:h200]\n")
    here.run(f"{APPLY} --strict")


@pytest.mark.parametrize(
    "old, new, found",
    [
        ("partition: gpu", "partition: gup", "unknown-name:gup"),
        ("partition: gpu", "partition: GPU", "unknown-name:GPU"),
        ("gpu:slice:", "gpu: 1, gpu:slcie:", "unknown-name:slcie"),
        ("gpu:h100:", "gpu: 1, gpu:h1000:", "unknown-name:h1000"),
        ("gpu:h100:", "gpu:h200:", "unpriced-gpu:h100"),
        ("- per_hour: {}", "- {match: {partition: standard}, per_hour: {}}", "unpriced-partition:cpu"),
        ("default: {time: 8h}", "set: {partition: hopper}", "failing-jobs:walltime"),
    ],
)
def test_a_likely_misspelling_stops_apply_unless_its_own_id_is_accepted(here, old, new, found):
    here.run(APPLY)
    policy = here.policy.replace(old, new)
    here.write("policy.yaml", f"{policy}accept_warnings: {found.split(':')[0]}\n")
    assert [it["id"] for it in here.json(APPLY, 1)["diagnostics"] if it["severity"] == "error"] == [found]
    here.write("policy.yaml", f"{policy}accept_warnings: {found}\n")
    here.run(APPLY)


def test_a_change_of_hardware_stops_no_other_edit(here):
    rule = "  - {id: small, match: {partition: gpu}, set: {gpus: 1, gpu_type: slice}}\n"
    edit(here, "policy.yaml", "billing:", rule + BLOCKED + TABLE + "billing:")
    here.write("blocked.txt", "olga\n")
    here.run(APPLY)
    edit(here, "cluster.yaml", "gpu:slice:7", "gpu:slices:3")
    here.write("blocked.txt", "olga\nbob\n")
    assert {"unknown-name:slice", "unpriced-gpu:slices"} <= set(ids(here, APPLY))
    assert (here.folder / "etc/blocked.txt").read_text() == "olga\nbob\n"


@pytest.mark.parametrize("gate", [True, False])
def test_warnings_about_weights_do_not_grow_with_the_partitions(here, gate):
    more = "".join(f"  - {{name: p{number}, nodes: c1}}\n" for number in range(5))
    edit(here, "cluster.yaml", "users:", more + "users:")
    edit(here, "cluster.yaml", "1G}", f"1G, gate: {str(gate).lower()}}}")
    prices = "".join(f"{{when: job.cpus > {64 - n}, per_hour: {{cpu: {n + 2}, gpu: 0}}}}, " for n in range(6))
    card = f"{{prices: [{prices}{{per_hour: {{cpu: 1, gpu: 0}}}}]}}"
    here.write("policy.yaml", f"version: 1\nbilling: {{unit: SU, cards: [{card}]}}\n")
    assert ids(here) == (["weights-differ:gate"] if gate else ["weights-differ"] * 12)


@pytest.mark.parametrize(
    "rule, setting",
    [
        ("match: {partition: cpu}, limit: {time: 1d}, except: {user: alice, limit: {time: 8d}}", "MaxTime"),
        ("limit: {time: 7d}, except: {user: alice, limit: {time: 8d}}", "MaxTime"),
        ("match: {partition: cpu}, limit: {time: 7d}, except: {user: alice}", "MaxTime"),
        ("match: {partition: cpu}, default: {time: 8d}", "MaxTime"),
        ("match: {partition: cpu}, limit: {nodes: 1}, except: {user: alice, limit: {nodes: 3}}", "MaxNodes"),
        ("match: {partition: cpu}, limit: {time: 1d}, except: {user: alice, limit: {time: 7d}}", None),
        ("limit: {time: 1d}, except: {user: alice, partition: gpu, limit: {time: 8d}}", None),
        ("match: {partition: cpu}, limit: {time: 1d}, except: {user: alice}", None),
    ],
)
def test_a_promise_that_the_partition_cannot_keep(here, rule, setting):
    edit(here, "cluster.yaml", "max_time: 7d", "max_time: 7d, max_nodes: 2")
    here.write("policy.yaml", with_rules(f"id: a, {rule}"))
    found = [it["message"] for it in here.json(CHECK)["diagnostics"] if it["id"] == "over-partition-limit:a"]
    assert [f"{setting} of partition `cpu`" in it for it in found] == [True] * bool(setting)
