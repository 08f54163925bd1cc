"""No mistake in a policy passes `check` in silence, and audit mode says what enforcing would do."""

import os

import pytest

CHECK = "check policy.yaml --cluster cluster.yaml"
LATER = "  - id: later\n    limit: {time: 1h}\n"


def with_rules(*rules, top=""):
    return f"version: 1\n{top}rules:\n" + "".join(f"  - {{{rule}}}\n" for rule in rules)


def messages(here, policy, status=0):
    here.write("policy.yaml", policy)
    return [f"{it['message']}; {it['hint']}" for it in here.json(CHECK, status)["diagnostics"]]


@pytest.mark.parametrize(
    "rest", ["", LATER, LATER + "  # ask the users{quote}\n", LATER + "    hint: {quote}x{quote}\n"]
)
@pytest.mark.parametrize("quote", ['"', "'"])
def test_a_quote_that_is_not_closed(here, quote, rest):
    text = f"version: 1\nrules:\n  - id: a\n    warn: {quote}text\n" + rest.replace("{quote}", quote)
    here.write("policy.yaml", text)
    (found,) = here.json(CHECK, 1)["diagnostics"]
    assert (found["line"], found["column"]) == (4, 11) and "quote is not closed" in found["message"]


def test_a_quote_that_a_later_row_of_a_table_closes(here):
    table = 'version: 1\ntables:\n  qos:\n    P.2024: "high\n    P.2025: low"\n'
    assert "quote is not closed" in messages(here, table, 1)[0]


@pytest.mark.parametrize(
    "line, key", [("except: {user: alice}", "except"), ("- id: b", "id"), ("Mind the limit: 1h", "")]
)
def test_a_key_that_is_indented_into_a_block_of_text(here, line, key):
    found = messages(here, f"version: 1\nrules:\n  - id: a\n    warn: >-\n      One.\n      {line}\n    hint: Two.\n")
    assert [f"this `{key}` is a part of the text" in it for it in found] == [True] * bool(key)


def test_quoted_text_may_go_on_over_lines(here):
    rules = '  - id: a\n    warn: "one \\" and\n      note: two\n    three"\n' + "    hint: 'it''s\n      - so'\n"
    assert messages(here, "version: 1\nrules:\n" + rules) == []


@pytest.mark.parametrize(
    "rule, words",
    [
        ("match: {qos: nromal}, warn: x", "no QOS `nromal`; did you mean `normal`"),
        ("match: {account: Physcis}, warn: x", "no account `physcis`; did you mean `physics`"),
        ("when: 'user.name in [\"alcie\"]', warn: x", "no user `alcie`; did you mean `alice`"),
        ("warn: x, except: {group: physcs}", "no group `physcs`"),
        ("match: {reservation: maint}, warn: x", "no reservation `maint`"),
        ("match: {name: x}, add: {licenses: 'solver:2'}", "no licence `solver`"),
        ("limit: {time: 2h}, except: {user: alice, limit: {time: 1h}}", "narrower than the rule's"),
        ("limit: {time: 1h}, except: {user: alice, time: 2h}", "whose `time` is exactly that"),
        ("match: {cluster: tesbed}, warn: x", "not called `tesbed`; did you mean `testbed`"),
        ("match: {constraints: ib}, warn: x", "no feature `ib`"),
        ("when: 'job.licenses[\"matlb\"] > 1', warn: x", "no licence `matlb`"),
        ("match: {name: x}, add: {excluded_nodes: 'c[4-5]'}", "no node `c5`"),
        ('when: \'job.account in {"physcs": 1, "gone": 2}\', warn: x', "no account `physcs`"),
        ('match: {name: x}, set: {qos: \'${{"a": "nromal"}[job.comment]}\'}', "no QOS `nromal`"),
        ("when: 'job.cpus > 9 && {\"staff\": 1}[job.account] > 1', warn: x", "no entry for `physics`"),
        ("when: 'job.gpus > 1 && {\"h100\": 1}[job.gpu_type] > 1', warn: x", "no entry for `slice`"),
        (
            "limit: {cpus: 9}, except: {name: x, limit: {cpus: '${{\"cpu\": 20}[job.partition]}'}}",
            "no entry for `gpu`",
        ),
        ("set: {account: staff}", "of alice in cpu, gpu would fail: `a` gives it the account `staff`, which its owner"),
    ],
)
def test_a_name_that_the_cluster_lacks_is_a_warning(here, rule, words):
    (message,) = messages(here, with_rules(f"id: a, {rule}"))
    assert words in message
    here.run(f"{CHECK} --strict", 1)


@pytest.mark.parametrize(
    "rule, words",
    [
        ("set: {qos: nromal}", "in cpu, gpu would fail: `a` gives it the QOS `nromal`"),
        ("limit: {time: '${tables.most[job.partition]}'}", "in gpu would fail: `a` cannot be applied"),
        (
            "match: {partition: cpu}, add: {constraints: ibb}",
            "in cpu would fail: `a` leaves it so that it fits no node",
        ),
    ],
)
def test_apply_refuses_a_policy_that_fails_every_job(here, rule, words):
    assert any(words in it for it in messages(here, with_rules(f"id: a, {rule}", top="tables: {most: {cpu: 1h}}\n")))
    assert words in here.run("apply policy.yaml --cluster cluster.yaml", 1).stderr
    assert not (here.folder / "etc/tollgate.yaml").exists()
    here.run("apply policy.yaml --cluster cluster.yaml --force")


def test_a_partition_may_be_closed_on_purpose(here):
    assert messages(here, with_rules("id: a, match: {partition: gpu}, refuse: Closed.")) == []


@pytest.mark.parametrize(
    "condition, warns",
    [
        ("when: job.cpus > 64", True),
        ("match: {partition: cpu}", False),
        ("when: job.partition in tables.most", False),
    ],
)
def test_a_table_that_lacks_a_partition(here, condition, warns):
    rule = f"id: a, {condition}, limit: {{time: '${{tables.most[job.partition]}}'}}"
    found = messages(here, with_rules(rule, top="tables: {most: {cpu: 1h}}\n"))
    assert ["no entry for `gpu`" in it for it in found] == [True] * warns


@pytest.mark.parametrize("line", ['"alice"', "alice;", "'alice'", "olga;alice", "\u201calice\u201d", "alice\u00a0"])
def test_marks_around_a_listed_name(here, line):
    here.write("blocked.txt", line + "\n")
    rule = "id: a, when: user.name in tables.blocked, refuse: No."
    (message,) = messages(here, with_rules(rule, top="tables: {blocked: {file: blocked.txt}}\n"))
    assert "no part of a name" in message
    assert here.explain("--user alice -- sbatch", 1)["refused_by"] == ["a"]


def test_merge_keys_tags_and_unknown_fields(here):
    here.write("policy.yaml", "version: 1\nrules:\n  - &base {id: a, limit: {time: 1h}}\n  - {<<: *base, id: b}\n")
    assert here.explain("-- sbatch -t61", 1)["refused_by"] == ["a", "b"]
    assert "`include: [FILE]`" in messages(here, "version: 1\nrules: !include x.yaml\n", 1)[0]
    assert len(messages(here, with_rules("id: a, warn: x, except: {zzz: 1}"), 1)[0]) < 120


def test_audit_checks_the_job_as_it_would_be_rewritten(here):
    rules = (
        "id: route, when: job.time > 1h, set: {partition: gpu}",
        "id: on-gpu, match: {partition: gpu}, limit: {time: 2h}",
        "id: on-cpu, match: {partition: cpu}, limit: {time: 1h}",
    )
    here.write("policy.yaml", with_rules(*rules, top="mode: audit\n"))
    assert here.explain("-- sbatch -t180")["audited_by"] == ["route", "on-gpu"]
    assert here.explain("-- sbatch -t90")["audited_by"] == ["route"]
    here.write("policy.yaml", with_rules(rules[0] + ", mode: audit", *rules[1:]))
    said = here.run("explain --policy policy.yaml --cluster cluster.yaml -- sbatch -t90", 1).stdout
    assert "on-cpu  audit  would not refuse" in said


def test_audit_logs_a_rewrite_that_the_user_is_not_told_of(here):
    here.write("policy.yaml", with_rules("id: held, mode: audit, limit: {nodes: 1}"))
    assert here.explain("-- sbatch -n4")["audited_by"] == ["held"]


def test_apply_does_not_shorten_the_log_or_end_the_prices_unasked(here):
    apply = "apply policy.yaml --cluster cluster.yaml"
    policy = (here.folder / "policy.yaml").read_text()
    here.write("policy.yaml", policy + "decision_log: {days: 365}\n")
    here.run(apply)
    here.write("policy.yaml", policy.replace("2024-11-01", "2099-01-01"))
    said = here.run(apply, 1).stderr
    assert "shrinks from 365 days" in said and "had a card for today" in said
    here.run(f"{apply} --force")


def test_a_draft_cannot_include_the_file_that_it_replaces(here):
    here.write("tollgate.yaml", "rules: []\n")
    here.write("policy.yaml", "version: 1\ninclude: tollgate.yaml\n")
    assert "the file that this policy will replace" in here.run("apply policy.yaml", 1).stderr


def test_an_exception_may_raise_a_limit(here):
    exceptions = "[{group: physics, limit: {time: 2h}}, {user: alice, limit: {time: 3h}}]"
    here.write("policy.yaml", with_rules(f"id: a, limit: {{time: 1h, cpus: 4}}, except: {exceptions}"))
    here.explain("--user alice -- sbatch -t180")
    here.explain("--user alice -- sbatch -t180 -c5", 1)
    here.explain("--user olga -- sbatch -t61", 1)
    assert "limit of 3h" in here.run("explain --policy policy.yaml --cluster cluster.yaml -- sbatch -t181", 1).stdout
    wrong = "id: a, limit: {time: 1h}, except: {user: alice, limit: {cpus: 3}}"
    assert "no such bound on `cpus`" in messages(here, with_rules(wrong), 1)[0]


def test_apply_says_what_is_lost_and_what_changes(here):
    here.run("apply policy.yaml --cluster cluster.yaml")
    here.write("draft/policy.yaml", with_rules("id: walltime, limit: {time: 1h}"))
    here.write(
        "draft/tests.yaml", "version: 1\ncases:\n  - {name: long, command: sbatch -t 2:00:00, verdict: accept}\n"
    )
    result = here.run("apply draft/policy.yaml --cluster cluster.yaml --dry-run --force")
    assert "runs go unpriced" in result.stderr and "FAILED: long" in result.stderr
    assert "Would install" in result.stdout and "differences" in result.stdout and "1 failed" in result.stdout
    assert "no failed test" in here.run("apply draft/policy.yaml --cluster cluster.yaml --strict", 1).stderr
    assert (here.folder / "etc/tollgate.yaml").read_text() == here.policy


@pytest.mark.parametrize("has_record", [True, False])
def test_apply_keeps_a_table_that_was_edited_in_place(here, has_record):
    rule = "id: a, when: user.name in tables.blocked, refuse: No."
    here.write("policy.yaml", with_rules(rule, top="tables: {blocked: {file: blocked.txt}}\n"))
    for names in ("alice\n", "olga\n"):
        here.write("blocked.txt", names)
        here.run("apply policy.yaml")
    if not has_record:
        (here.folder / "etc/tollgate.yaml.applied").unlink()
        os.utime(here.folder / "etc/tollgate.yaml", (1, 1))
    installed = here.write("etc/blocked.txt", "olga\nbob\n")
    assert "edited in place" in here.run("apply policy.yaml", 1).stderr
    assert installed.read_text() == "olga\nbob\n"
    here.run("apply policy.yaml --force")
    assert installed.read_text() == "olga\n"
