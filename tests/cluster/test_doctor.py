"""Each fault that `tollgate doctor` knows is provoked on real daemons, and its fix is seen to clear it."""

import contextlib
import json
import re
import shutil
import socket
import struct
import time
from pathlib import Path

import pytest

from harness.cli import tollgate
from harness.engine import ENGINE, copy_with_other_boundary, without
from harness.ledgers import JOBCOMP, policy_with_cpus_at
from harness.policies import install_policy
from harness.slurm_source import SOURCE
from minislurm import Site, paths, run, wait_until
from minislurm.daemons import Daemon

CONF = paths.CONFIG / "slurm.conf"
STATE = paths.STATE / "tollgate"
LEDGER = paths.BOOT / "ledger.db"
COLLECTOR_STATUS = paths.BOOT / "ledger.db.status.json"
POLICY = """\
version: 1
site: Testbed
rules:
  - {id: walltime, default: {time: 1h}, limit: {time: 24h}}
billing:
  unit: GPU-hour
  slurm_scale: 7
  cards:
    - prices:
        - per_hour: {gpu:h100: 1, gpu:h100_1g.12gb: 1/7}
"""


def doctor(*words):
    result = tollgate("doctor", "--json", "--ledger", LEDGER, *words)
    assert result.status in (0, 1), str(result)
    answer = json.loads(result.stdout)
    assert answer["healthy"] == result.ok == (not answer["findings"])
    return answer


def only(fault, *words):
    """The findings, which must all be of that kind."""
    findings = doctor(*words)["findings"]
    assert {finding["id"] for finding in findings} == {fault}, findings
    return findings


def assert_healthy():
    assert doctor() == {"healthy": True, "findings": [], "notes": []}


def edit_conf(old, new):
    assert old in CONF.read_text()
    CONF.write_text(CONF.read_text().replace(old, new))


def follow(finding):
    """Makes the change to a configuration file that a finding asks for, at the place that it names."""
    path, number = re.search(r"(/\S+):(\d+)", finding["action"]).groups()
    lines = Path(path).read_text().splitlines()
    index, fix = int(number) - 1, finding["fix"]
    if fix.startswith("PartitionName="):
        name, setting = fix.split(" ", 1)
        assert lines[index].startswith(name + " ")
        fix = re.sub(rf" {setting.split('=')[0]}=\S+", "", lines[index]) + " " + setting
    lines[index] = fix
    Path(path).write_text("\n".join([*lines, ""]))


@contextlib.contextmanager
def collector(*words):
    COLLECTOR_STATUS.unlink(missing_ok=True)
    daemon = Daemon("tollgate", "collect", "--ledger", LEDGER, *words, log=paths.LOGS / "collect.out", user="slurm")
    try:
        daemon.wait_ready(COLLECTOR_STATUS.exists)
        yield
    finally:
        daemon.kill()


@pytest.fixture(scope="module")
def first_boot(clusters):
    """Slurm's weights are in slurm.conf as the manual asks, which is the first fix to be followed."""
    facts = Site("capella").facts()
    facts["partitions"][0]["max_time"] = "24h"
    cluster = clusters.boot(facts, POLICY, nodes_per_group=1, extra_conf=[JOBCOMP, "PriorityFlags=NO_FAIR_TREE"])
    for finding in only("conf-weights", "--ignore", "collector-stalled"):
        follow(finding)
    cluster.controller.restart()
    return cluster


@pytest.fixture
def cluster(first_boot):
    """Healthy, and so again after the test."""
    conf = CONF.read_text()
    with collector():
        yield first_boot
    if CONF.read_text() != conf or not first_boot.controller.pid():
        CONF.write_text(conf)
        first_boot.controller.restart()
    if not paths.POLICY.exists() or paths.POLICY.read_text() != POLICY:
        install_policy(first_boot, POLICY)


def test_a_healthy_cluster_gives_no_finding(cluster):
    assert_healthy()
    result = tollgate("doctor", "--ledger", LEDGER, user="alice")
    assert (result.status, result.stdout) == (0, "No fault found.\n"), str(result)


def test_status_shows_the_policy_and_what_it_has_decided(cluster, alice):
    def status(*words):
        return tollgate("status", "--ledger", LEDGER, *words)

    assert not alice.sbatch("--time=2-0").ok
    wait_until(lambda: re.search(r"^\[walltime\] +1 refusal$", status().stdout, re.MULTILINE), "the count")
    answer = json.loads(status("--json").stdout)
    assert answer["healthy"] and answer["controller"]["policy_path"] == str(paths.POLICY)
    assert answer["counters"]["decisions"]["submit"]["refuse"] == 1
    assert answer["counters"]["mean_hook_microseconds"] > 0
    assert answer["collector"]["journal_backlog_bytes"] == 0

    exposed = status("--metrics").stdout
    alerts = (paths.CHECKOUT / "packaging/prometheus/alerts.yaml").read_text()
    without_budgets = re.findall(r"tollgate_(?!budget_)\w+", alerts)
    assert [name for name in without_budgets if not re.search(rf"\b{name}\b", exposed)] == []

    paths.POLICY.write_text("rules: [")
    wait_until(lambda: status().status == 1, "the status to show the broken file")
    assert "the policy file does not load: /etc/slurm/tollgate.yaml:" in status().stdout


@pytest.mark.parametrize(
    "listed, fault, fix",
    [
        ("require_timelimit", "plugin-not-listed", "tollgate_before,require_timelimit,tollgate"),
        ("tollgate,lua", "plugin-order", "tollgate_before,lua,tollgate"),
    ],
)
def test_the_list_of_plugins(cluster, listed, fault, fix):
    edit_conf("JobSubmitPlugins=tollgate", f"JobSubmitPlugins={listed}")
    (finding,) = only(fault)
    assert finding["fix"] == f"JobSubmitPlugins={fix}"
    follow(finding)
    assert_healthy()
    edit_conf(finding["fix"], "JobSubmitPlugins=tollgate")


def test_a_controller_that_has_not_loaded_the_plugin_and_so_keeps_no_weights(cluster):
    edit_conf("JobSubmitPlugins=tollgate", "#JobSubmitPlugins=tollgate")
    cluster.controller.restart()
    edit_conf("#JobSubmitPlugins=tollgate", "JobSubmitPlugins=tollgate")
    run("scontrol", "update", "PartitionName=capella", "TRESBillingWeights=CPU=2")
    (finding,) = only("live-weights", "--ignore", "plugin-not-loaded")
    run("sh", "-c", finding["fix"])
    assert only("plugin-not-loaded")[0]["fix"] == "systemctl restart slurmctld"
    cluster.controller.restart()
    assert_healthy()


def copy_for_another_slurm(plugin, folder, change):
    """A copy whose plugin_version, which is all that Slurm compares, is higher by `change`."""
    (address,) = re.findall(r"(\w+) R plugin_version", run("nm", "--dynamic", plugin).stdout)
    content = bytearray(plugin.read_bytes())
    offset = int(address, 16)  # read-only data is mapped at its place in the file
    struct.pack_into("I", content, offset, struct.unpack_from("I", content, offset)[0] + change)
    (folder / plugin.name).write_bytes(content)


@pytest.fixture
def installed():
    """Slurm's plugin folder, to which a job_submit plugin that the test has set aside returns."""
    folder = Path(re.search(r"PluginDir += (\S+)", run("scontrol", "show", "config").stdout)[1])
    yield folder
    for aside in folder.glob("*.aside"):
        aside.replace(aside.with_suffix(".so"))


def set_aside(plugin):
    return plugin.rename(plugin.with_suffix(".aside"))


def test_plugins_built_for_another_slurm_are_named_while_the_controller_is_down(cluster, installed):
    folder = paths.BOOT / "plugins"
    folder.mkdir()
    copy_for_another_slurm(installed / "job_submit_tollgate.so", folder, 1)
    copy_for_another_slurm(installed / "spank_tollgate.so", folder, 1)  # SPANK lets the micro version differ
    edit_conf("SlurmUser=", f"PluginDir={folder}:{installed}\nSlurmUser=")
    cluster.controller.restart()  # with the good copy in the second folder
    assert_healthy()

    set_aside(installed / "job_submit_tollgate.so")
    cluster.controller.stop()
    with pytest.raises(RuntimeError, match="did not start"):
        cluster.controller.start()

    stale, down = doctor()["findings"]
    assert (stale["id"], down["id"]) == ("plugin-version", "controller-down")
    version = run("slurmctld", "-V").stdout.split()[-1]
    assert re.search(
        rf"{folder}/job_submit_tollgate.so was built for Slurm \S+ and this is {version},", stale["problem"]
    )
    assert "`tollgate-build-plugins --install`" in stale["action"]
    follow(stale)
    cluster.controller.start()

    copy_for_another_slurm(installed / "spank_tollgate.so", folder, 1 << 16)
    assert "spank_tollgate.so" in only("plugin-version", "--ignore", "plugin-not-listed")[0]["problem"]


def test_a_plugin_that_is_absent_or_cut_short(cluster, installed):
    plugin = installed / "job_submit_tollgate.so"
    aside = set_aside(plugin)
    assert f"there is no {plugin}" in only("plugin-missing")[0]["problem"]
    plugin.write_bytes(aside.read_bytes()[:5000])
    assert f"{plugin} is damaged" in only("plugin-missing")[0]["problem"]


@pytest.mark.parametrize("name", ["job_submit", "jobcomp", "spank"])
def test_a_plugin_for_another_engine_is_mended_by_one_command(cluster, installed, name):
    plugin = installed / f"{name}_tollgate.so"
    copy_with_other_boundary(set_aside(plugin), plugin)
    (finding,) = only("plugin-engine")
    assert finding["problem"] == f"{plugin} was built for another engine than {ENGINE}"
    assert finding["fix"] == "tollgate-build-plugins --install"
    run(*finding["fix"].split(), "--plugin-dir", installed, SOURCE)
    assert_healthy()


def test_an_engine_that_is_absent(cluster, installed):
    with without(ENGINE.with_name("tollgate-spank.so")):
        (finding,) = only("plugin-engine")
    assert f"{installed}/spank_tollgate.so cannot load its engine" in finding["problem"]
    assert "tollgate-spank.so" in finding["problem"] and "No such file" in finding["problem"]
    assert finding["action"].startswith("install tollgate's packages again")


def test_a_policy_that_does_not_load(cluster):
    paths.POLICY.write_text("version: 1\nrulez: []\n")
    assert f"{paths.POLICY}:2: " in only("policy-invalid")[0]["problem"]


def test_a_policy_that_the_controller_refuses(cluster):
    log = cluster.controller.log.from_now()
    paths.POLICY.chmod(0o666)
    paths.POLICY.write_text(POLICY)
    log.wait_for("policy not loaded")
    wait_until(lambda: not doctor()["healthy"], "the status to show it")
    (finding,) = only("policy-refused")
    run("sh", "-c", finding["fix"])
    assert_healthy()


def test_a_state_folder_that_cannot_be_written(cluster, alice):
    log = STATE / "decisions.jsonl"
    log.unlink(missing_ok=True)
    log.mkdir()
    alice.sbatch("--time=2-0")
    wait_until(lambda: not doctor()["healthy"], "the status to show it")
    assert "decisions.jsonl" in only("controller-problem")[0]["problem"]
    log.rmdir()

    cluster.controller.stop()
    (STATE / "status.json").unlink()
    (STATE / "status.json").mkdir()
    cluster.controller.start()
    assert "status.json" in only("controller-silent")[0]["problem"]
    (STATE / "status.json").rmdir()
    assert_healthy()


def test_a_partition_that_the_cluster_lacks(cluster):
    install_policy(cluster, POLICY.replace("{id: walltime,", "{id: walltime, match: {partition: [capela, capella]},"))
    assert "did you mean `capella`" in only("unknown-name")[0]["problem"]


def test_a_rule_that_fails_every_job(cluster):
    install_policy(cluster, POLICY.replace("{id: walltime,", "{id: walltime, set: {qos: nromal},"))
    assert "QOS `nromal`" in only("failing-jobs")[0]["problem"]


def test_a_slice_that_the_card_lacks(cluster):
    install_policy(cluster, POLICY.replace("1g.12gb", "2g.12gb"))
    report = doctor()
    problems = {finding["id"]: finding["problem"] for finding in report["findings"]}
    assert "`h100_1g.12gb`" in problems["unpriced-gpu"] and "unknown-name" not in problems
    notes = [note for note in report["notes"] if "no GPU type `h100_2g.12gb`" in note]
    assert notes and "did you mean" not in notes[0]


def test_an_unlimited_over_time_limit(cluster):
    run("scontrol", "update", "PartitionName=capella", "OverTimeLimit=UNLIMITED")
    assert "unlimited in capella," in only("over-time")[0]["problem"]
    run("scontrol", "update", "PartitionName=capella", "OverTimeLimit=0")
    assert_healthy()


def test_a_priced_gpu_type_that_slurm_does_not_track(cluster):
    edit_conf(",gres/gpu:h100_1g.12gb", "")
    edit_conf(",GRES/gpu:h100_1g.12gb=1", "")
    cluster.controller.restart()
    (finding,) = only("untracked-tres", "--ignore", "conf-weights")
    assert finding["fix"] == "AccountingStorageTRES=gres/gpu,gres/gpu:h100,gres/gpu:h100_1g.12gb"


def test_a_largest_term_under_flags_that_add_up(cluster):
    install_policy(cluster, POLICY.replace("- per_hour: {", "- combine: max\n          per_hour: {cpu: 1/7, "))
    (finding,) = only("combine-mode", "--ignore", "conf-weights")
    assert finding["fix"] == "PriorityFlags=NO_FAIR_TREE,MAX_TRES"
    follow(finding)
    cluster.controller.restart()
    only("conf-weights")

    install_policy(cluster, POLICY.replace("per_hour: {", "per_hour: {cpu: 1/7, "))
    assert only("combine-mode", "--ignore", "conf-weights")[0]["fix"] == "PriorityFlags=NO_FAIR_TREE"


@pytest.mark.parametrize(
    "weights, differs",
    [("", True), ("GRES/gpu:h100=8", True), ("gres/gpu=7", False), ("CPU=0,GRES/gpu=3,GRES/gpu:h100=4.0", False)],
)
def test_weights_in_slurm_conf_are_found_in_includes_and_compared_by_effect(cluster, weights, differs):
    conf = CONF.read_text()
    line = re.search(r"^PartitionName=capella .*", conf, re.MULTILINE)[0]
    included = paths.CONFIG / "capella-partitions.conf"
    default = f'partitionname=default \\\r\n tresbillingweights = "{weights}"' if weights else "\n"
    included.write_text(f"{default}\n{line.split(' TRESB')[0]} # TRESBillingWeights=CPU=9\n")
    edit_conf(line, "Include %c-partitions.conf")
    findings = [(finding["id"], finding["action"]) for finding in doctor()["findings"]]
    assert findings == ([("conf-weights", f"change its line at {included}:3 to have")] if differs else [])
    CONF.write_text(conf)


def test_weights_that_the_policy_leaves_alone_are_only_remarked_on(cluster):
    install_policy(cluster, POLICY.replace("slurm_scale: 7", "slurm_scale: 14\n  weights: false"))
    answer = doctor()
    assert answer["healthy"] and "differ from the card in capella, capella-interactive" in answer["notes"][0]


@pytest.mark.parametrize(
    "rule, fix",
    [
        ("limit: {cpus_per_node: 56}", "NodeName=c[1-2],m1 CoreSpecCount=8"),
        ("limit: {cpus_per_node: 60}, when: job.partition != 'capella'", "NodeName=m1 CoreSpecCount=4"),
        ("limit: {cpus_per_node: 16}", None),
        ("limit: {cpus_per_node: 56}, match: {account: physics}", None),
        ("limit: {time: 2d}", "PartitionName=capella MaxTime=2-00:00:00"),
        ("limit: {time: 12h}", "PartitionName=capella MaxTime=12:00:00"),
        ("limit: {time: 12h}, except: [{user: carol, reason: benchmarks}]", None),
        ("limit: {time: 2d}, mode: audit", None),
        ("limit: {time: 2d}, when: user.running.jobs == 0", None),
        ("hint: x}\n  - {id: g, first: [{id: a, match: {qos: low}}, {id: b, limit: {time: 2d}}]", None),
        ("hint: x}\n  - {id: g, rules: [{id: a, limit: {time: 2d}}]", "PartitionName=capella MaxTime=2-00:00:00"),
    ],
)
def test_limits_that_slurm_conf_should_share(cluster, rule, fix):
    install_policy(cluster, POLICY.replace("limit: {time: 24h}", rule))
    findings = [(finding["id"], finding["fix"]) for finding in doctor()["findings"]]
    assert findings == ([("core-spec" if "Core" in fix else "max-time", fix)] if fix else [])


def test_core_specialisation_settles_a_limit_on_cpus(cluster):
    install_policy(cluster, POLICY.replace("limit: {", "limit: {cpus_per_node: 56, "))
    only("core-spec")
    edit_conf(" Sockets=", " CoreSpecCount=8 Sockets=")
    cluster.controller.restart()
    assert doctor()["healthy"] and "rest on the forecast alone" in doctor()["notes"][0]


def test_a_clock_that_was_ahead_at_a_price_edit(cluster):
    cards = paths.STATE / "tollgate/cards"
    install_policy(cluster, policy_with_cpus_at(2))
    newest = wait_until(lambda: [card for card in cards.iterdir() if "7200" in card.read_text()], "the card")[0]
    newest.rename(cards / f"{int(newest.stem) + 7200}.policy")
    install_policy(cluster, policy_with_cpus_at(5))
    wait_until(lambda: "18000" in max(cards.glob("*.policy")).read_text(), "the new card")
    assert int(max(cards.glob("*.policy")).stem) <= time.time()
    (finding,) = [finding for finding in doctor()["findings"] if finding["id"] == "price-record"]
    run("sh", "-c", finding["fix"])
    assert "price-record" not in [finding["id"] for finding in doctor()["findings"]]


def test_a_collector_that_never_ran_or_has_stopped(first_boot):
    COLLECTOR_STATUS.unlink(missing_ok=True)
    assert "No such file" in only("collector-stalled")[0]["problem"]
    with collector():
        assert_healthy()
    # Instead of waiting for a minute.
    COLLECTOR_STATUS.write_text(re.sub(r'"heartbeat": "\d{4}', '"heartbeat": "2020', COLLECTOR_STATUS.read_text()))
    assert "last wrote its status" in only("collector-stalled")[0]["problem"]
    assert tollgate("status", "--ledger", LEDGER).status == 1


def test_a_receiver_that_takes_nothing(first_boot, alice):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        receivers = paths.BOOT / "receivers.yaml"
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        receivers.write_text(f"version: 1\nreceivers:\n  - {{name: billing, webhook: '{url}'}}\n")
        with collector("--receivers", receivers):
            assert alice.run("srun --gpus=1 true").ok
            wait_until(lambda: not doctor()["healthy"], "a request to fail")
            assert "receiver `billing` has a backlog" in only("delivery-failing")[0]["problem"]


def test_configless_nodes_need_the_gate_or_a_policy(cluster):
    CONF.write_text(CONF.read_text() + "SlurmctldParameters=enable_configless\n")
    (finding,) = only("node-policy")
    CONF.write_text(CONF.read_text() + finding["fix"] + "\n")
    assert "BurstBufferType" in only("plugin-not-loaded")[0]["problem"]
    cluster.controller.restart()
    assert_healthy()


def test_what_a_site_misses_without_the_gate_is_a_note(cluster):
    install_policy(cluster, POLICY.replace("{time: 24h}", "{time: 24h, gpus: 4}"))
    assert ["rest on the forecast alone" in note for note in doctor()["notes"]] == [True]


def test_budgets_without_the_gate_cannot_make_a_job_wait(cluster):
    install_policy(cluster, POLICY + "  budgets: {when_short: wait}\n")
    findings = only("budget-plugins", "--ignore", "controller-problem")  # no collector has published balances
    assert [finding["fix"] for finding in findings] == ["BurstBufferType=burst_buffer/tollgate"]


def test_an_update_of_slurm_that_is_held_back(cluster, tmp_path):
    """dpkg and apt are given a database of their own. tests/install follows the fix, with apt and with dnf."""

    def package(name, version, more):
        return f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: M\nDescription: D\n{more}\n\n"

    def findings(tie, *offers):
        state = "Status: install ok installed"
        controller = package("tollgate-controller", "1", f"{state}\nDepends: {tie}")
        (tmp_path / "status").write_text(package("slurm-wlm", "24.11.5-1", state) + controller)
        (tmp_path / "Packages").write_text("".join(offers))
        settings = "env", f"DPKG_ADMINDIR={tmp_path}", f"APT_CONFIG={tmp_path}/apt.conf"
        shutil.rmtree(tmp_path / "lists", ignore_errors=True)
        run(*settings, "apt-get", "update")
        answer = json.loads(run(*settings, "tollgate", "doctor", "--json", "--ledger", LEDGER, check=False).stdout)
        assert answer["notes"] == []
        return [(finding["id"], finding["fix"]) for finding in answer["findings"]]

    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] file:{tmp_path} ./\n")
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc "{tmp_path}"; Dir::State "{tmp_path}"; Dir::State::status "{tmp_path}/status";'
        f'Dir::Cache "{tmp_path}"; APT::Sandbox::User "root";'
    )
    update = package("slurm-wlm", "24.11.5-2", "Filename: slurm.deb")
    rebuilt = package("tollgate-controller", "2", "Filename: tollgate.deb\nDepends: slurm-wlm (= 24.11.5-2)")
    exact = "slurm-wlm (= 24.11.5-1)"
    assert findings(exact) == []
    assert findings(exact, update) == [("slurm-held-back", "tollgate-build-plugins --package --for 24.11.5-2")]
    assert findings(exact, update, rebuilt) == []
    assert findings("slurm-wlm (>= 24.11.5~), slurm-wlm (<< 24.11.6~)", update) == []


def test_every_kind_of_fault_is_provoked_here_and_in_the_manual():
    header = (paths.CHECKOUT / "cli/doctor/faults.h").read_text()
    kinds = re.findall(r'"([\w-]+)"', re.search(r"kFaultIds\{(.*?)\}", header, re.DOTALL)[1])
    manual = (paths.CHECKOUT / "docs/monitoring.md").read_text()
    files = ("test_doctor.py", "test_guarantees.py", "test_shared_funds.py")
    tests = "".join(Path(__file__).with_name(name).read_text() for name in files)
    assert kinds and [kind for kind in kinds if f'"{kind}"' not in tests] == []
    assert [kind for kind in kinds if f"`{kind}`" not in manual] == []
