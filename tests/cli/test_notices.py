"""Mail to an account's contact, through a real SMTP server."""

import json

import pytest

from harness.receiver import Receiver
from harness.relay import Relay
from minislurm import run
from sacct_files import import_rows

pytestmark = pytest.mark.both_databases
DAY = 86400
JUNE = 1748736000
GRANT = "grant --ledger l.db --policy prices.yaml --reason award"
SECRET = "s3cret-w0rd"


@pytest.fixture
def here(here):
    """It is June 2025. Physics has 100 until September, and has used 50 in January."""
    here.set_clock(JUNE)
    import_rows(here, {"AllocTRES": "cpu=50"})
    here.run(f"{GRANT} --account physics --amount 100 --from 2025-01 --to 2025-09")
    give_contacts(here, "physics,pi@example.org")
    return here


def give_contacts(here, row):
    here.write("contacts.csv", f"account,contact\n{row}\n")
    here.run("accounts --ledger l.db --file contacts.csv")


def send_through(here, relay, *others, **terms):
    receiver = {"name": "office", "mail": relay.url, "from": "hpc@example.org", **terms}
    here.write("etc/tollgate-receivers.yaml", json.dumps({"version": 1, "receivers": [receiver, *others]}))


def collect(here, status=0):
    return here.run("collect --once --policy prices.yaml --ledger l.db", status)


def spend(here, amount, account="physics"):
    here.run(f"debit --ledger l.db --account '{account}' --amount {amount} --reason use")


def test_each_threshold_and_the_end_are_told_once(here):
    with Relay() as relay, Receiver() as portal:
        send_through(here, relay, {"name": "portal", "webhook": portal.url, "events": True})
        for amount in (29, 1, 5, 15, 5):
            spend(here, amount)
            collect(here)
        here.run(f"{GRANT} --amend 1 --amount 200")
        for days in (0, 61, 63, 64):
            here.set_clock(JUNE + days * DAY)
            collect(here)
        spend(here, 60)
        collect(here)
    used = "Funds of account physics: {}% used".format
    assert relay.subjects() == [used(80), used(100), "Funds of account physics end at 2025-09-01 00:00", used(80)]
    assert relay.recipients == [["pi@example.org"]] * 4
    assert "has used 80.00 SU of its 100.00 SU" in relay.mails[0].get_body().get_content()
    assert "95.00 SU" in relay.mails[2].get_body().get_content()
    assert not any("notice" in request.json()["type"] for request in portal.requests)


def test_a_new_receiver_is_silent_on_what_is_long_past(here):
    here.run(f"{GRANT} --account law --amount 7 --from 2025-01 --to 2025-02")
    with Relay() as relay:
        send_through(here, relay, at=["40%", "60%"])
        spend(here, 10)
        collect(here)
        collect(here)
    assert relay.subjects() == ["Funds of account physics: 60% used"]


def test_a_name_stays_text(here):
    name = "=?x?q?a?= <b> é"
    here.run(f"{GRANT} --account '{name}' --amount 1 --from 2025-01")
    give_contacts(here, f"{name},a@example.org; b@example.org")
    with Relay() as relay:
        send_through(here, relay, at="100%")
        spend(here, 1, name)
        collect(here)
    assert relay.subjects() == ["Funds of your account: 100% used"] and len(relay.recipients[0]) == 2
    assert name in relay.mails[0].get_body().get_content()
    here.write("contacts.csv", 'account,contact\nphysics,"a@example.org\nBcc: b@example.org"\n')
    assert "line 2: contact" in here.run("accounts --ledger l.db --file contacts.csv", 1).stderr


def test_an_outage_loses_nothing_and_a_refused_address_is_set_aside(here):
    relay = Relay()
    send_through(here, relay, at="80%")
    spend(here, 30)
    for _ in range(4):
        assert "office/notices: 1 to deliver, 0 set aside" in collect(here, 1).stdout
    with relay:
        relay.refusals["pi@example.org"] = "550 no such user"
        for status in (1, 1, 0):
            collect(here, status)
        assert "SMTP 550" in here.run("collect --ledger l.db --set-aside").stdout
        give_contacts(here, "physics,pi@example.org new@example.org")
        here.run("collect --ledger l.db --resend")
        collect(here)
    assert relay.recipients == [["new@example.org"]]


def test_coordinators_are_told_where_there_is_no_contact(here):
    give_contacts(here, "physics,")
    here.write(
        "etc/slurm.conf",
        f"ClusterName=a\nStateSaveLocation={here.folder}\nAccountingStorageType=accounting_storage/slurmdbd\n",
    )
    answers = "case $* in *withcoord*) echo 'physics|carol,dave';; *) echo 'Account|ParentName';; esac"
    here.write("sacctmgr", f"#!/bin/sh\n{answers}\n").chmod(0o755)
    with Relay() as relay:
        send_through(here, relay, domain="example.org", at="80%")
        spend(here, 30)
        collect(here)
    assert relay.recipients == [["carol@example.org", "dave@example.org"]]


def test_tls_is_verified_and_a_password_is_never_shown(here):
    certificate = here.folder / "loopback.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-keyout", certificate, "-out", certificate)
    run("openssl", *request.split(), "-keyout", "/dev/null", "-out", here.folder / "other.pem")
    del here.environment["LD_PRELOAD"]
    here.run(f"{GRANT} --amend 1 --to never")
    spend(here, 30)
    login = {"user": "tollgate", "password_file": "../password", "at": "80%"}
    with Relay(certificate, SECRET) as relay, Relay() as plain:
        for server, authority, password in (
            (relay, "other.pem", SECRET),
            (plain, certificate, SECRET),
            (relay, certificate, SECRET + "x"),
        ):
            here.write("password", password).chmod(0o600)
            send_through(here, server, ca_file=str(here.folder / authority), **login)
            result = collect(here, 1)
            assert "1 to deliver" in result.stdout and SECRET not in result.stderr and not server.mails
        here.write("password", SECRET)
        collect(here)
    assert len(relay.mails) == 1


def test_the_end_of_another_grant_neither_repeats_nor_hides_a_notice(here):
    here.run(f"{GRANT} --account physics --amount 5000 --from 2025-02 --to 2025-07")
    here.run(f"{GRANT} --account art --amount 1000 --from 2025-01")
    here.run(f"{GRANT} --account art --amount 1 --every month --from 2025-01")
    give_contacts(here, "art,art@example.org")
    with Relay() as relay:
        send_through(here, relay, at="80%", before_end="1d")
        spend(here, 4500)
        spend(here, 900, "art")
        collect(here)
        here.set_clock(JUNE + 35 * DAY)
        collect(here)
        spend(here, 45)
        collect(here)
    assert sorted(relay.recipients) == [["art@example.org"], ["pi@example.org"], ["pi@example.org"]]


def test_an_address_that_is_put_off_is_tried_again(here):
    give_contacts(here, "physics,gone@example.org pi@example.org")
    with Relay() as relay:
        send_through(here, relay, at="80%")
        relay.refusals = {"gone@example.org": "550 no such user", "pi@example.org": "451 greylisted"}
        spend(here, 30)
        collect(here, None)
        del relay.refusals["pi@example.org"]
        collect(here, None)
    assert relay.recipients == [["pi@example.org"]]
