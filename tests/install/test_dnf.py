"""An update of Slurm's RPM, with Debian's dnf and rpmbuild, and a package that stands for Slurm."""

import json
import re
from pathlib import Path

from enterprise_linux import become_release
from harness.slurm_source import source_of_release
from minislurm import paths, run

REPOSITORY = Path("/srv/updates")
UPDATE_SPEC = """\
Name: slurm
Version: 24.11.98
Release: 2
Summary: Stands for an update of Slurm
License: none
Source: slurm-24.11.98.tar.gz
%description
%prep
%setup -q
%files
"""


def offer_update(folder):
    source_of_release(folder / "slurm-24.11.98", "24.11.98")
    run("tar", "-C", folder, "-czf", folder / "slurm-24.11.98.tar.gz", "slurm-24.11.98")
    (folder / "slurm.spec").write_text(UPDATE_SPEC)
    folders = [f"--define={name} {REPOSITORY}" for name in ("_rpmdir", "_srcrpmdir")]
    run("rpmbuild", "-ba", f"--define=_sourcedir {folder}", *folders, folder / "slurm.spec")
    Path("/etc/yum.repos.d").mkdir(exist_ok=True)
    Path("/etc/yum.repos.d/updates.repo").write_text(f"[updates]\nname=updates\nbaseurl=file://{REPOSITORY}\n")
    publish()


def publish():
    run("createrepo_c", REPOSITORY)
    run("dnf", "makecache", "--refresh")


def held_back():
    answer = json.loads(run("tollgate", "doctor", "--json", check=False).stdout)
    assert not [note for note in answer["notes"] if "updates of Slurm" in note]
    return [finding["fix"] for finding in answer["findings"] if finding["id"] == "slurm-held-back"]


def ties(rpm):
    return re.findall(
        r"^(?:slurm|tollgate).*", run("rpm", "--query", "--requires", "--package", rpm).stdout, re.MULTILINE
    )


def test_doctor_names_an_update_that_is_held_back_and_its_line_makes_the_rpms(packages, tmp_path):
    run("dpkg", "--install", packages["tollgate"])
    version = run("slurmctld", "-V").stdout.split()[-1]
    become_release(9, version)
    (paths.CONFIG / "slurm.conf").write_text("ClusterName=test\nStateSaveLocation=/tmp\n")
    run("env", "-C", tmp_path, "tollgate-build-plugins", "--package", "--format=rpm", "/opt/slurm-source")
    old = sorted(tmp_path.glob("*.rpm"))
    assert ties(old[0])[:2] == [f"slurm = {version}", f"slurm = {version}-1"]
    run("rpm", "--install", "--justdb", "--nodeps", *old)

    offer_update(tmp_path)
    (fix,) = held_back()
    assert fix == "tollgate-build-plugins --package --for 24.11.98-2"
    run("env", "-C", REPOSITORY, *fix.split(), "--format=rpm")
    controller, node = sorted(REPOSITORY.glob("tollgate-*.rpm"))
    ours = (paths.CHECKOUT / "VERSION").read_text().strip()
    assert ties(controller) == ["slurm = 24.11.98", "slurm = 24.11.98-2", f"tollgate(x86-64) = {ours}"]
    assert ties(node) == ["slurm >= 24.11", "slurm < 24.11.999"]
    for rpm, name in ((controller, "tollgate-controller"), (node, "tollgate-node")):
        files = run("rpm", "--query", "--list", "--package", rpm).stdout.split()
        in_deb = re.findall(r" \.(/\S+\.so)$", run("dpkg-deb", "--contents", packages[name]).stdout, re.MULTILINE)
        assert sorted(file for file in files if file.endswith(".so")) == sorted(in_deb)

    publish()
    assert held_back() == []
    run("rpm", "--upgrade", "--justdb", "--nodeps", controller, node)
