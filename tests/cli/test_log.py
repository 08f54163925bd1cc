"""`log` and `why` on a decision log that is named."""

import json
import os
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).parents[1] / "fixtures/417756a/state/decisions.jsonl"
LOG = "--log decisions.jsonl"


def line(user, time, verdict="accept", **more):
    uid = {"ann": 70001, "ben": 70002, "me": os.getuid()}[user]
    start = {"version": 1, "time": f"2027-03-01T{time}:00+00:00", "hook": "submit", "verdict": verdict, "user": user}
    return json.dumps({**start, "uid": uid, "caller_uid": uid, **more}, separators=(",", ":")) + "\n"


@pytest.fixture
def logged(here):
    here.write("etc/tollgate.yaml", here.policy)
    refusal = {"kind": "refusal", "rule": "walltime", "message": "Too long."}
    audit = {"kind": "audit", "rule": "cores", "message": "Too many."}
    here.write("decisions.jsonl.1", line("ann", "10:00", exceptions=[{"rule": "cores", "text": "staff"}]))
    here.write("decisions/20270301T120000Z.jsonl", line("ben", "11:00", findings=[audit]))
    here.write(
        "decisions.jsonl",
        line("ann", "13:00", "refuse", findings=[refusal, audit], command=["sbatch", "--job-name=it's \x1b[2J"])
        + line("ben", "14:00", id=8, rewrites=[{"rule": "walltime", "text": "time=8h"}], command=["sbatch"])
        + line("ben", "14:00", hook="create", job_id=12, id=8)
        + line("ben", "15:00", hook="update", job_id=12, policy="9c1f"),
    )
    return here


def answer(here, options):
    return json.loads(here.run(f"log {LOG} --json {options}").stdout)


@pytest.mark.parametrize(
    "options, hours",
    [
        ("", [10, 11, 13, 14, 15]),
        ("--user ann", [10, 13]),
        ("--user 70002", [11, 14, 15]),
        ("--user ann,ben --verdict refuse", [13]),
        ("--rule walltime", [13, 14]),
        ("--rule cores --user ben", [11]),
        ("--from 2027-03-01T12:00 --to 2027-03-01T15:00", [11, 13]),
        ("--from 2027-03-01T14:00Z", [14, 15]),
        ("--last 2", [14, 15]),
        ("--user nobody-here", []),
    ],
)
def test_decisions_are_selected_from_every_file_in_order(logged, options, hours):
    assert [int(found["time"][11:13]) for found in answer(logged, options)["decisions"]] == hours


def test_a_decision_is_shown_in_the_policys_zone_and_users_text_stays_text(logged):
    assert logged.run(f"log {LOG} --verdict refuse").stdout.splitlines() == [
        "2027-03-01 14:00:00  ann  submit refused  no policy",
        r"  sbatch '--job-name=it'\''s \x1b[2J'",
        "  [walltime] refusal: Too long.",
        "  [cores] audit: Too many.",
    ]


def test_counts_are_of_what_the_named_rule_did(logged):
    assert logged.run(f"log {LOG} --rule cores --by user").stdout.splitlines() == [
        "user  decisions  refused  audited  rewritten  excepted  last",
        "ann           2        0        1          0         1  2027-03-01 14:00:00",
        "ben           1        0        1          0         0  2027-03-01 12:00:00",
    ]
    rows = answer(logged, "--by rule,verdict")["rows"]
    assert [(row["rule"], row["verdict"], row["decisions"], row["refused"]) for row in rows] == [
        ("cores", "accept", 2, 0),
        ("cores", "refuse", 1, 0),
        ("walltime", "accept", 1, 0),
        ("walltime", "refuse", 1, 1),
    ]


def test_what_is_lost_or_damaged_is_said(logged):
    logged.write("decisions/lost.json", '{"version": 1, "lost": [{"uid": 70002, "last": 1803902400, "count": 7}]}')
    logged.write("decisions.jsonl.2", 'not JSON\n{"version":2}\n' + line("ann", "09:00") + '{"unfinished')
    result = logged.run(f"log {LOG} --last 1")
    assert "the log has lost 7 decisions of 70002, the last at 2027-03-01 13:00:00" in result.stderr
    assert "2 lines could not be read" in result.stderr and "the last 1 of 6" in result.stderr
    assert answer(logged, "--user 70001")["lost"] == answer(logged, "--from 2027-03-02")["lost"] == []


def test_the_log_of_an_earlier_release_is_read(here):
    shutil.copy(RELEASED, here.folder)
    earlier = [json.loads(text) for text in RELEASED.read_text().splitlines()]
    assert [{key: new[key] for key in earlier[0]} for new in answer(here, "")["decisions"]] == earlier
    shown = here.run(f"why 6 {LOG}").stdout
    assert "submission is not in the log" in shown and "[walltime] refusal: TimeLimit=13:00:00 is over" in shown


def test_why_needs_no_slurm_where_the_gate_linked_the_job(logged):
    assert logged.run(f"why 12 {LOG}").stdout.splitlines() == [
        "The match is exact.",
        "",
        "2027-03-01 15:00:00  ben  submit passed on to Slurm  no policy",
        "  sbatch",
        "  [walltime] rewrite: time=8h",
        "  Neither an option nor a rule named a partition, so Slurm chose it.",
        "",
        "2027-03-01 16:00:00  ben  update passed on to Slurm  job 12  policy 9c1f",
    ]
    assert "nothing on job 1 " in logged.run(f"why 1 {LOG}", 1).stderr


def refusal_of(user, time, text, **more):
    return line(user, time, "refuse", findings=[{"kind": "refusal", "rule": "walltime", "message": text}], **more)


def causes(here, options=""):
    found = here.json(f"why {LOG} {options}")["refusals"]
    return [[note["message"] for note in record["findings"]] for record in found]


def test_why_with_no_job_shows_the_callers_latest_refusals(here):
    here.write("decisions/20270301T120000Z.jsonl", "".join(refusal_of("me", f"10:0{n}", str(n)) for n in range(6)))
    here.write(
        "decisions.jsonl",
        line("me", "13:00") + refusal_of("me", "13:01", "update", hook="update") + refusal_of("ann", "13:02", "hers"),
    )
    assert causes(here) == [["2"], ["3"], ["4"], ["5"], ["update"]]
    assert causes(here, "--user 70001") == [["hers"]]
    assert "no refusal by tollgate for 7000." in here.run(f"why {LOG} --user 7000").stdout
    assert here.json(f"why {LOG}")["passed_on"] is None


def test_every_refusal_has_a_cause_and_only_operators_see_audits_and_errors(here):
    def outcome(verdict):
        return {"verdict": verdict, "rules": ["secret"], "fields": {}}

    notes = [{"kind": kind, "rule": "secret", "message": kind} for kind in ("audit", "error")]
    here.write(
        "decisions.jsonl",
        line("me", "10:00", "refuse", findings=notes)
        + line("me", "12:00", findings=notes, now=outcome("accept"), alone=outcome("refuse")),
    )
    ((fault,),) = causes(here)
    assert "could not judge" in fault
    assert "secret" not in here.run(f"why {LOG} --json").stdout
    assert causes(here, f"--user {os.getuid()}")[0] == ["audit", "error", fault]


def test_an_old_refusal_is_not_taken_for_the_cause_of_a_later_failure(logged):
    logged.write("decisions/lost.json", '{"version": 1, "lost": [{"uid": 70001, "last": 1803902400, "count": 7}]}')
    logged.write("decisions.jsonl", refusal_of("ann", "13:00", "Too long.") + line("ann", "14:00", command=["srun"]))
    result = logged.run(f"why {LOG} --user 70001")
    assert result.stdout.splitlines() == [
        "The latest refusals for 70001, the newest last:",
        "",
        "2027-03-01 14:00:00  ann  submit refused  no policy",
        "  [walltime] refusal: Too long.",
        "",
        "tollgate let the latest submission pass. If that failed, Slurm itself refused it, and gave the cause.",
        "",
        "2027-03-01 15:00:00  ann  submit passed on to Slurm  no policy",
        "  srun",
    ]
    assert "lost 7 decisions of 70001" in result.stderr


def test_the_latest_submission_has_the_job_that_the_gate_linked(logged):
    assert logged.json(f"why {LOG} --user 70002")["passed_on"]["job_id"] == 12


def test_why_reads_only_the_newest_files_and_says_so(logged):
    logged.write("decisions/20270301T120000Z.jsonl", refusal_of("ben", "11:00", "Old."))
    assert causes(logged, "--user 70002") == [["Old."]]
    with open(logged.folder / "decisions/20270301T123000Z.jsonl", "wb") as large:
        large.truncate(128 << 20)
    assert "no refusal by tollgate for 70002 since 2027-03-01 13:00:00." in logged.run(f"why {LOG} --user 70002").stdout


@pytest.mark.parametrize(
    "command, words",
    [
        (f"log {LOG} --by usr", "did you mean `user`?"),
        (f"log {LOG} --verdict refused", "`accept` or `refuse`"),
        (f"log {LOG} --from noon", "--from: `noon` is not a time"),
        (f"log {LOG} --from 1h --to 2h", "--to is before --from"),
        (f"log {LOG} --last many", "--last takes a count"),
        (f"log {LOG} --by ,", "--by names nothing"),
        ("log --log elsewhere/decisions.jsonl", "there is no decision log"),
        (f"why 12.batch {LOG}", "is not a job id"),
        (f"why 12 --user ann {LOG}", "only one of JOBID and --user"),
        (f"why --user nobody-here {LOG}", "there is no user `nobody-here`"),
        ("why 12", "name a decision log with --log"),
    ],
)
def test_a_mistake_is_named(logged, command, words):
    result = logged.run(command, 2)
    assert words in result.stderr and not result.stdout
