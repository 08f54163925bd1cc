"""What the Debian packages hold, judged by the programs that will read it. `./dev package` has run lintian."""

import json
import re
from pathlib import Path

import pytest

from enterprise_linux import become_release
from harness.slurm_source import source_of_release
from minislurm import paths, run, slurm_release

SPEC = ["--define", f"_sourcedir {paths.CHECKOUT}", paths.CHECKOUT / "packaging/rpm/tollgate.spec"]
UNITS = ["tollgate-collect.service", "tollgate-reconcile.service", "tollgate-reconcile.timer"]


@pytest.fixture(scope="module", autouse=True)
def installed(packages):
    run("dpkg", "--force-depends", "--install", *packages.values())


def commands():
    listed = run("tollgate", "--help").stdout.split("ubcommands:")[-1].split("SUBCOMMANDS:")[-1]
    return re.findall(r"^  (\w+)", listed, re.MULTILINE)


def options_of(command):
    return set(re.findall(r"^ +(?:-h, ?)?(--[\w-]+)", run("tollgate", command, "--help").stdout, re.MULTILINE))


def test_only_the_controllers_plugins_need_the_very_slurm_that_they_were_built_for(packages):
    slurm = run("dpkg-query", "--show", "--showformat=${Package} (= ${Version})", "slurm-wlm-basic-plugins").stdout
    depends = {name: run("dpkg-deb", "--field", file, "Depends").stdout for name, file in packages.items()}
    assert slurm in depends["tollgate-controller"]
    major = slurm_release()
    assert re.findall(r"(?:slurm|tollgate)[^,\n]*", depends["tollgate-node"]) == [
        f"slurm-wlm-basic-plugins (>= {major})",
        f"slurm-wlm-basic-plugins (<< {major}.999)",
    ]
    assert "slurm" not in depends["tollgate"]


def test_hardening_leaves_the_plugins_lazily_bound_and_without_curl_or_sqlite():
    plugins = list(Path("/usr/lib").glob("*/slurm-wlm/*_tollgate.so"))
    assert len(plugins) == 4
    for plugin in plugins:
        assert not re.search("NOW|libcurl|libpq|libsqlite", run("readelf", "--dynamic", plugin).stdout), plugin


def test_every_place_has_the_same_version(packages):
    version = run("tollgate", "--version").stdout.split()[-1]
    assert version == (paths.CHECKOUT / "VERSION").read_text().strip()
    assert packages["tollgate"].name.startswith(f"tollgate_{version}_")
    assert packages["tollgate-controller"].name.startswith(f"tollgate-controller_{version}+slurm")
    assert set(run("rpmspec", "--query", "--queryformat=%{VERSION} ", *SPEC).stdout.split()) == {version}
    assert not run("grep", "-rlF", version, paths.CHECKOUT / "packaging", check=False).stdout


def contents(deb):
    """The mode, owner and name of each file, the control files, and the fields other than the size."""
    listing = [line.split() for line in run("dpkg-deb", "--contents", deb).stdout.splitlines()]
    control = run("sh", "-c", 'dpkg-deb --ctrl-tarfile "$0" | tar --list', deb).stdout.split()
    fields = re.sub(r"Installed-Size: .*", "", run("dpkg-deb", "--field", deb).stdout)
    return sorted((words[0], words[1], words[-1]) for words in listing), sorted(control), fields


def test_the_command_makes_the_same_packages_as_the_full_build(packages, tmp_path):
    run("env", "-C", tmp_path, "tollgate-build-plugins", "--package", "/opt/slurm-source")
    made = sorted(tmp_path.iterdir())
    assert [deb.name for deb in made] == [packages[name].name for name in ("tollgate-controller", "tollgate-node")]
    for deb in made:
        assert contents(deb) == contents(packages[deb.name.split("_")[0]])


def test_packages_for_a_slurm_that_is_not_installed_are_tied_to_its_point_release(tmp_path):
    source = source_of_release(tmp_path / "source", "24.11.98")
    said = run("env", "-C", tmp_path, "tollgate-build-plugins", "--package", source).stderr
    assert "building for Slurm 24.11.98, which is not the installed one" in said
    depends = run("dpkg-deb", "--field", *tmp_path.glob("tollgate-controller_*.deb"), "Depends").stdout
    assert "slurm-wlm-basic-plugins (>= 24.11.98~), slurm-wlm-basic-plugins (<< 24.11.99~)" in depends


@pytest.mark.parametrize(
    "release, options, missing",
    [(9, [], []), (8, ["--with", "bundled"], []), (8, [], ["cli11-devel", "fmt-devel", "json-devel"])],
)
def test_each_release_has_what_the_rpm_needs_to_build(release, options, missing):
    become_release(release, "24.11.5")
    result = run("rpmbuild", "-bp", "--nobuild", *options, *SPEC, check=False)
    assert re.findall(r"^\t(\S+) .*is needed by", result.stderr, re.MULTILINE) == missing
    assert result.ok == (not missing), str(result)


def test_systemd_accepts_the_units_and_finds_the_collector_confined():
    verdict = run("systemd-analyze", "verify", "--man=no", *UNITS)
    assert not verdict.stdout + verdict.stderr
    # In tenths, of 10. A service with no settings scores 9.6.
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20", f"/lib/systemd/system/{UNITS[0]}")
    assert not list(Path("/etc/systemd").rglob("tollgate-*")), "installing must enable nothing"


def test_promtool_accepts_the_alerts_and_they_fire_when_they_should():
    assert "SUCCESS" in run("promtool", "check", "rules", "/usr/share/tollgate/alerts.yaml").stdout
    run("promtool", "test", "rules", Path(__file__).with_name("alert-cases.yaml"))


def test_the_man_pages_render_and_cover_every_command_and_key():
    pages = [run("man", "--warnings=w", name) for name in ("tollgate", "tollgate.yaml")]
    assert [page.stderr for page in pages] == ["", ""]
    assert len(commands()) > 10
    for command in commands():
        assert f"\n   {command}\n" in pages[0].stdout
        assert [option for option in options_of(command) if option not in pages[0].stdout] == []
    keys = json.loads(Path("/usr/share/tollgate/tollgate.schema.json").read_text())["properties"]
    assert [key for key in keys if key not in pages[1].stdout] == []


def bash_offers(*words):
    script = 'source /usr/share/bash-completion/completions/tollgate; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); '
    return set(run("bash", "-c", script + '_tollgate; echo "${COMPREPLY[@]}"', "-", "tollgate", *words).stdout.split())


def test_bash_completes_commands_and_their_options():
    assert bash_offers("") == {*commands(), "--help", "--version"}
    for command in commands():
        assert bash_offers(command, "--") == options_of(command)
    assert bash_offers("explain", "--", "sbatch", "--") == set()


@pytest.mark.parametrize("typed, completed", [("tollgate doc", "doctor"), ("tollgate doctor --ig", "--ignore")])
def test_zsh_completes_them_on_a_terminal(typed, completed):
    script = f"""zmodload zsh/zpty; zpty shell TERM=xterm zsh -f
        zpty -w shell 'autoload compinit; compinit -uD'; zpty -wn shell $'{typed}\\t'
        zpty -r shell shown '*{completed[len(typed.split()[-1]):]}*'; print -r $shown"""
    assert completed[-3:] in run("zsh", "-fc", script, seconds=30).stdout
