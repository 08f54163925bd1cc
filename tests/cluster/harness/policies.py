"""Small policies for Capella's nodes that differ in one number, and how to tell which is in force."""

from minislurm import paths, wait_until

from .user import assert_refused, refusing_rules

LOADED = "tollgate: policy loaded"
NOT_LOADED = "tollgate: policy not loaded"


def install_policy(cluster, text):
    """Renames it into place, and returns once it is in force."""
    log = cluster.controller.log.from_now()
    draft = paths.POLICY.with_suffix(".draft")
    draft.write_text(text)
    draft.rename(paths.POLICY)
    wait_until(lambda: LOADED in log.text() or NOT_LOADED in log.text(), "the policy to be read")
    assert LOADED in log.text(), log.text()


def rules_policy(*rules):
    """Each rule is a YAML map on one line, without its braces."""
    return "version: 1\nsite: Testbed\nrules:\n" + "".join(f"  - {{{rule}}}\n" for rule in rules)


def time_limit_policy(hours):
    """Still a valid policy if cut off before its last rule, which is the limit."""
    return f"""\
version: 1
site: Testbed
rules:
  - id: default-time
    default: {{time: 10m}}
  - id: walltime
    limit: {{time: {hours}h}}
"""


def priced_policy(h100, more=""):
    """`more` continues the list of cards, or the billing section."""
    return f"""\
version: 1
site: Testbed
timezone: UTC
billing:
  unit: GPU-hour
  slurm_scale: 7
  cards:
    - from: 2024-11-01
      prices:
        - per_hour: {{gpu:h100: {h100}, gpu:h100_1g.12gb: 1/7}}
{more}"""


def _try_minutes(user, minutes):
    return user.sbatch(f"--hold --time={minutes}")  # --test-only fails until the nodes have registered


def assert_time_limit(user, hours):
    at_limit = _try_minutes(user, hours * 60)
    assert at_limit.ok, str(at_limit)
    assert_refused(_try_minutes(user, hours * 60 + 1), "walltime", f"{hours}h")


def wait_for_time_limit(user, hours):
    def in_force():
        return _try_minutes(user, hours * 60).ok and refusing_rules(_try_minutes(user, hours * 60 + 1)) == ["walltime"]

    wait_until(in_force, f"a limit of {hours}h")
