"""What the commands make of a table that a program rewrites."""

import json
import os

import pytest

TABLE = "tables: {t: {file: t.json, live: true, max_age: 1d}}\n"
QUOTA = "{id: quota, when: 'job.most.tasks > tables.t[user.name]', refuse: 'Yours is ${tables.t[user.name]}.'}"
FILES = "--policy policy.yaml --cluster cluster.yaml"
CHECK = "check --strict policy.yaml --cluster cluster.yaml"
EXPLAIN = f"explain {FILES} --user alice -- sbatch -n 8 -t 60"


def write_policy(here, rule=QUOTA, table=TABLE):
    here.write("policy.yaml", f"version: 1\nrules: [{rule}]\n{table}")


def test_explain_reads_the_file_and_a_missing_row_is_unset(here):
    write_policy(here)
    here.write("t.json", '{"alice": 5}')
    result = here.run(EXPLAIN, 1)
    assert "Yours is 5." in result.stdout + result.stderr
    for rows in ('{"olga": 5}', "{}", '{"alice": null}'):
        here.write("t.json", rows)
        assert "live table" not in here.run(EXPLAIN).stderr


@pytest.mark.parametrize(
    "text, cause",
    [
        (None, "t.json: No such file"),
        ("", "t.json is empty"),
        ('{"alice": 5, "ol', "t.json:1: not valid YAML"),
        ('{"alice": "5"}', "t.json does not fit policy.yaml:2: cannot compare a number with text"),
        ("[5]", "t.json does not fit policy.yaml:2: expected a number, found text"),
        (" " * (4 * 2**20 + 1), "t.json is larger than the limit"),
    ],
    ids=["missing", "empty", "cut short", "wrong type", "wrong shape", "too large"],
)
def test_a_bad_file_gets_a_note_and_stops_nothing(here, text, cause):
    write_policy(here)
    if text is not None:
        here.write("t.json", text)
    for line in (CHECK, EXPLAIN):
        notes = here.run(line).stderr
        assert "live table `t`: " in notes and cause in notes and "rules that need it are skipped" in notes


def test_an_old_file_gets_a_note(here):
    write_policy(here)
    os.utime(here.write("t.json", '{"alice": 5}'), (0, 0))
    assert "t.json is older than its `max_age` of 24h" in here.run(EXPLAIN, 1).stderr


@pytest.mark.parametrize(
    "when, text",
    [
        ("!(user.name in tables.t)", "[olga]"),
        ('tables["t"].alice < job.time', "{alice: 1m}"),
        ("tables.t[user.name].most < job.most.memory", "{alice: {most: 1MiB}}"),
        ("sum(tables.t.map(name, tables.t[name])) > 1GiB", "{alice: 1GiB, olga: 1GiB}"),
        ("max(tables.t.alice, tables.t.olga) > 1GiB", "{alice: 2GiB}"),
        ("(user.name in tables.t ? tables.t[user.name] : 0) > 1GiB", "{alice: 2GiB}"),
        ("tables.t.users.exists(name, name == user.name)", "{users: [alice], count: 1}"),
        ("tables.t", "true"),
    ],
)
def test_a_rule_loads_before_its_table_has_a_type_and_is_skipped_until_then(here, when, text):
    write_policy(here, f"{{id: a, when: '{when}', refuse: No.}}")
    here.run(CHECK)
    here.run(EXPLAIN)
    here.write("t.json", text)
    assert here.run(CHECK).stderr == ""
    here.run(EXPLAIN, 1)


@pytest.mark.parametrize("names, text", [("tables.t", "[%s]"), ("tables.t.users", "{users: [%s]}"), ("listed", "[%s]")])
def test_a_long_list_does_not_use_up_the_work_of_a_request(here, names, text):
    when = " || ".join(f'user.name + "{number}" in {names}' for number in range(100))
    write_policy(here, f"{{id: a, let: {{listed: tables.t}}, when: '{when}', refuse: No.}}")
    here.write("t.json", text % ",".join(f"u{number}" for number in range(30_000)))
    assert "live table" not in here.run(EXPLAIN).stderr


def test_json_that_is_cut_short_anywhere_is_found_out(here):
    write_policy(here)
    whole = '{"a": 12,\n "b": 3}'
    for length in range(len(whole)):
        here.write("t.json", whole[:length])
        assert "live table `t`" in here.run(CHECK).stderr, whole[:length]


def test_a_limit_holds_only_for_those_with_a_row(here):
    write_policy(here, "{id: a, limit: {tasks: '${tables.t[user.name]}'}}")
    for rows, status in [("", 0), ("{olga: 1}", 0), ("{alice: 1}", 1)]:
        here.write("t.json", rows)
        here.run(EXPLAIN, status)


def test_a_rule_can_ask_whether_there_is_a_table(here):
    write_policy(here, "{id: a, when: '!has(tables.t)', refuse: No.}")
    here.run(CHECK, None)
    here.run(EXPLAIN, 1)


@pytest.mark.parametrize(
    "table, words",
    [
        (TABLE + "billing: {unit: SU, cards: [{prices: [{per_hour: tables.t.rate}]}]}", "must be reproducible"),
        (
            TABLE + "billing: {unit: SU, cards: [{prices: [{per_hour: {}}], factors: [{times: 'tables[\"t\"]'}]}]}",
            "`billing` cannot read the live table `t`",
        ),
        ("tables: {t: {file: t.json, max_age: 1d}}", "only a live table has a `max_age`"),
        ("tables: {t: {file: t.json, live: true, max_age: 0s}}", "`max_age` must be more than 0"),
        ("tables: {t: {file: t.json, live: true, maxage: 1d}}", "did you mean `max_age`?"),
        ("tables: {t: {file: t.json, live: true}, u: {file: ./t.json}}", "the file of the live table `t`"),
    ],
)
def test_a_mistake_is_explained(here, table, words):
    write_policy(here, table=table)
    here.write("t.json", '{"rate": 1}')
    assert words in here.run(CHECK, 1).stderr


def test_an_included_file_names_it_from_its_own_folder(here):
    write_policy(here, table="include: [shared/more.yaml]")
    here.write("shared/more.yaml", TABLE)
    here.write("shared/t.json", '{"alice": 5}')
    here.run(EXPLAIN, 1)


def test_a_case_whose_table_does_not_fit_fails(here):
    write_policy(here)
    here.write("tests.yaml", "version: 1\ncases: [{command: sbatch, files: {t.json: '[1]'}, verdict: accept}]")
    assert "t.json does not fit" in here.run("test .", 1).stdout


def test_a_case_does_not_wait_for_a_table_that_is_a_pipe(here):
    write_policy(here)
    here.write("tests.yaml", "version: 1\ncases: [{command: sbatch, verdict: refuse}]")
    os.mkfifo(here.folder / "t.json")
    assert "t.json is not a regular file" in here.run("test .", 1).stdout


def test_apply_never_writes_it(here):
    write_policy(here)
    apply = "apply --strict policy.yaml --policy etc/tollgate.yaml --cluster cluster.yaml"
    here.write("t.json", '{"alice": 1}')
    here.run(apply)
    assert (here.folder / "etc/tollgate.yaml").exists() and not (here.folder / "etc/t.json").exists()
    live = here.write("etc/t.json", '{"alice": 2}')
    here.run(apply)
    assert live.read_text() == '{"alice": 2}'


def test_publish_shows_nothing_of_it(here):
    write_policy(here, "{id: a, description: Quotas., limit: {tasks: '${tables.t.alice}'}}")
    lines = [f"publish {FILES} --user alice --at 2027-01-01 {form}" for form in ("", "--json")]
    without = [here.run(line).stdout for line in lines]
    here.write("t.json", json.dumps({"alice": 77}))
    assert [here.run(line).stdout for line in lines] == without
