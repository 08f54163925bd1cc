"""`tollgate collect` on a journal of our own, and against receivers that fail, stall and answer 429."""

import json
import os
import re
import shutil
import tempfile
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from harness.pages import Page
from harness.receiver import Receiver
from minislurm import run, wait_until
from sacct_files import POLICY, totals

pytestmark = pytest.mark.both_databases
FILES = "--policy prices.yaml --ledger l.db --journal journal"
SECRET = "s3cret-t0ken"


def journal_line(job, **changes):
    line = {"version": 1, "cluster": "alpha", "job": str(job), "raw_id": job, "uid": 0, "user": "", "name": "x"}
    line |= {"partition": "cpu", "qos": "normal", "state": "COMPLETED", "tres": "cpu=1", "started": True}
    line |= {"account": "physics", "start": 1736931600, "end": 1736935200, "elapsed": 3600}
    return json.dumps(line | changes, separators=(",", ":")) + "\n"


@pytest.fixture
def here(here):
    here.write("prices.yaml", POLICY)
    here.write("journal/runs-1.jsonl", "".join(map(journal_line, (1, 2, 3))))
    here.write("token", SECRET + "\n").chmod(0o600)
    return here


def name_receivers(here, *receivers):
    named = [{"name": f"r{index}", **receiver} for index, receiver in enumerate(receivers)]
    here.write("etc/tollgate-receivers.yaml", json.dumps({"version": 1, "receivers": named}))


def collect(here, status=0):
    return here.json(f"collect --once {FILES}", status)


def add_run(here, job):
    with (here.folder / "journal/runs-1.jsonl").open("a") as segment:
        segment.write(journal_line(job))


def job_of(request):
    return request.json()["subject"]


def test_half_a_line_waits_and_a_damaged_one_is_passed_over(here):
    whole = journal_line(4)
    segment = here.write("journal/runs-2.jsonl", "\0\0garbage\n" + journal_line(1) + whole[:50])
    status = collect(here)
    assert (status["added"], status["damaged_lines"], status["journal_backlog_bytes"]) == (3, 1, 0)
    segment.write_text(segment.read_text() + whole[50:])
    assert collect(here)["added"] == 1
    assert totals(here, "user") == {"root": "4"}
    assert "tollgate_collect_entries 4\n" in here.collector_file(".prom").read_text()


def test_lines_of_a_newer_version_are_kept_for_a_newer_tollgate(here):
    here.write("journal/runs-2.jsonl", journal_line(4) + journal_line(5, version=2))
    status = collect(here, 2)
    assert "version 2" in status["problems"][0]
    assert (status["entries"], status["journal_backlog_bytes"]) == (4, len(journal_line(5)))


def test_segments_are_deleted_only_when_read_and_old(here):
    old = here.write("journal/runs-0.jsonl", journal_line(9))
    os.utime(old, (0, time.time() - 8 * 86400))
    here.write("prices.yaml", "billing: [")
    assert "no good policy" in collect(here, 2)["problems"][0] and old.exists()
    here.write("prices.yaml", POLICY)
    assert collect(here)["added"] == 4
    assert os.listdir(here.folder / "journal") == ["runs-1.jsonl"]


@pytest.mark.file_only
def test_segments_that_cannot_be_deleted_are_reported(here):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(here.folder, name, dirs_exist_ok=True))
        os.utime(folder / "journal/runs-1.jsonl", (0, time.time() - 8 * 86400))
        shutil.chown(folder, "slurm")
        result = run("env", "-C", folder, *here.words(f"collect --once {FILES}"), user="slurm")
    assert "3 runs added" in result.stdout
    assert result.stderr.count("cannot delete old segments of the journal journal: Permission denied") == 1


def test_a_webhook_gets_each_entry_as_a_cloud_event(here):
    with Receiver() as single, Receiver() as batched:
        name_receivers(here, {"webhook": single.url, "token_file": "../token"}, {"webhook": batched.url, "batch": 2})
        collect(here)
        here.run("refund --ledger l.db --job 1 --reason outage")
        collect(here)
    events = [request.json() for request in single.requests]
    assert [event["id"] for event in events] == [*(f"alpha:{job}:1736931600" for job in "123"), "alpha:1:1736931600:1"]
    assert (events[0]["specversion"], events[0]["source"]) == ("1.0", "/tollgate/alpha")
    assert (events[3]["type"], events[3]["data"]["exact"]) == ("tollgate.refund.v1", "-1")
    assert single.requests[0].headers["Authorization"] == f"Bearer {SECRET}"
    assert single.requests[0].headers["Content-Type"] == "application/cloudevents+json"
    assert [request.json() for request in batched.requests] == [events[:2], events[2:3], events[3:]]


@pytest.mark.parametrize("trouble", [500, 503, 401, 302, 429])
def test_an_outage_loses_nothing_and_sets_nothing_aside(here, trouble):
    with Receiver(lambda request: (trouble, f"you sent {request.headers['Authorization']}", {})) as receiver:
        name_receivers(here, {"webhook": receiver.url, "token_file": "../token"})
        for _ in range(10):
            result = here.run(f"collect --once {FILES}", 1)
        assert "r0: 3 to deliver, 0 set aside" in result.stdout and f"HTTP {trouble}" in result.stderr
        kept = b"".join(
            path.read_bytes() for path in here.collector_file("").parent.glob(here.collector_file("*").name)
        )
        kept += here.sql("SELECT * FROM undelivered").encode()
        assert "you sent" in result.stderr and "you sent" not in here.collector_file(".status.json").read_text()
        assert SECRET not in result.stderr and SECRET.encode() not in kept
        receiver.answer = lambda request: 200
        collect(here)
    assert sorted(receiver.accepted_jobs()) == ["1", "2", "3"]


def test_a_request_that_stalls_is_given_up_and_sent_again(here):
    with Receiver(lambda request: None if len(receiver.requests) == 1 else 200) as receiver:
        name_receivers(here, {"webhook": receiver.url, "timeout": "1s"})
        collect(here, 1)
        name_receivers(here, {"webhook": receiver.url})
        collect(here)
    assert set(receiver.accepted_jobs()) == {"1", "2", "3"}


@pytest.mark.parametrize("rejection, rounds", [(422, 3), (500, 9)])
def test_an_entry_that_is_always_rejected_is_set_aside_and_blocks_nothing(here, rejection, rounds):
    with Receiver(lambda request: (rejection, "no such account", {}) if job_of(request) == "2" else 200) as receiver:
        name_receivers(here, {"webhook": receiver.url})
        for number in range(1, rounds + 1):
            add_run(here, 100 + number)
            status = collect(here, 0 if number == rounds else 1)
            assert str(100 + number) in receiver.accepted_jobs()
        assert status["receivers"] == [{"name": "r0", "backlog": 0, "set_aside": 1, "error": ""}]
        assert (
            f"alpha:2:1736931600  HTTP {rejection}: no such account"
            in here.run("collect --ledger l.db --set-aside").stdout
        )
        receiver.answer = lambda request: 200
        here.run("collect --ledger l.db --resend")
        assert collect(here)["receivers"][0]["set_aside"] == 0
    assert receiver.accepted_jobs().count("2") == 1


def test_only_the_failed_items_of_a_bulk_request_are_sent_again(here):
    verdicts = {"1": [201], "2": [429, 201], "3": [400] * 4}
    sent = []

    def answer(request):
        jobs = [json.loads(line)["job"] for line in request.body.splitlines()[1::2]] if request.method == "POST" else []
        sent.extend(jobs)
        items = [{"index": {"status": verdicts[job].pop(0), "error": {"reason": "bad field"}}} for job in jobs]
        return 200, json.dumps({"items": items}), {}

    with Receiver(answer) as receiver:
        name_receivers(here, {"opensearch": receiver.url + "/", "user": "tollgate", "password_file": "../token"})
        for status in (1, 1, 1, 0):
            collect(here, status)
    assert sent == ["1", "2", "3", "2", "3", "3", "3"] and receiver.requests[1].path == "/tollgate/_bulk"
    assert "bad field" in here.json("collect --ledger l.db --set-aside")["set_aside"][0]["cause"]


def test_tls_is_verified(here):
    certificate = here.folder / "loopback.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-keyout", certificate, "-out", certificate)
    with Receiver(certificate=certificate) as receiver:
        other_name = {"webhook": receiver.url.replace("127.0.0.1", "localhost"), "ca_file": str(certificate)}
        for untrusted in ({"webhook": receiver.url}, other_name):
            name_receivers(here, untrusted)
            assert re.search("SSL|certificate", collect(here, 1)["receivers"][0]["error"]) and not receiver.requests
        name_receivers(here, {"webhook": receiver.url, "ca_file": str(certificate)})
        collect(here)
    assert len(receiver.accepted) == 3


def test_a_secret_that_others_could_read_is_not_used_or_shown(here):
    with Receiver() as receiver:
        (here.folder / "token").chmod(0o644)
        name_receivers(here, {"webhook": receiver.url, "token_file": "../token"})
        assert "open to all users" in collect(here, 1)["receivers"][0]["error"]
        name_receivers(here, {"webhook": receiver.url.replace("//", f"//me:{SECRET}@")})
        message = here.run(f"collect --once {FILES}", 1).stderr
    assert "password_file" in message and SECRET not in message and not receiver.requests


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_a_proxy_is_not_used_for_loopback_and_never_sees_a_secret(here, variable):
    with Receiver() as proxy, Receiver() as receiver:
        here.environment[variable] = proxy.url
        local = [receiver.url, receiver.url.replace("127.0.0.1", "localhost")]
        name_receivers(
            here, *({"webhook": url, "token_file": "../token"} for url in local), {"webhook": "http://portal.invalid/"}
        )
        collect(here)
        name_receivers(here, {"webhook": "http://127.0.0.300", "token_file": "../token"})
        assert "in the clear" in here.run(f"collect --once {FILES}", 1).stderr
    assert [request.headers["Authorization"] for request in receiver.requests] == [f"Bearer {SECRET}"] * 6
    assert [(request.path, request.headers["Authorization"]) for request in proxy.requests] == [
        ("http://portal.invalid/", None)
    ] * 3


def test_the_manuals_receivers_load(here):
    (block,) = (block for block in Page("docs/delivery.md").blocks if block.language == "yaml")
    here.write(f"etc/{block.options['file']}", re.sub(r"//[\w.]+example.org", "//127.0.0.1", block.text))
    errors = [receiver["error"] for receiver in collect(here, 1)["receivers"]]
    assert "portal.token" in errors[0] and "central.password" in errors[2]


@pytest.mark.parametrize("as_date", [False, True])
def test_the_service_waits_as_asked_and_a_stalled_receiver_holds_up_nothing(here, as_date):
    times = []

    def busy_at_first(request):
        times.append(time.monotonic())
        header = {"retry-after": formatdate(time.time() + 4, usegmt=True)} if as_date else {"Retry-After": 2}
        return (429, "", header) if len(times) == 1 else 200

    with Receiver(lambda request: None) as stalled, Receiver(busy_at_first) as busy:
        name_receivers(here, {"webhook": stalled.url, "timeout": "10m"}, {"webhook": busy.url})
        service = here.start(f"collect {FILES}")
        try:
            wait_until(lambda: stalled.requests, "a request")
            assert "another `tollgate collect`" in here.run(f"collect --once {FILES}", 2).stderr
            add_run(here, 4)
            wait_until(lambda: busy.accepted_jobs() == ["1", "2", "3", "4"], "the deliveries")
        finally:
            service.terminate()
        assert service.wait(60) == 0
    assert times[1] - times[0] >= 2
    status = json.loads(here.collector_file(".status.json").read_text())
    assert [receiver["backlog"] for receiver in status["receivers"]] == [4, 0]
