"""Gives Debian's rpmbuild the macros and the package database of a Rocky Linux or RHEL with EPEL."""

import tempfile
from pathlib import Path

from minislurm import run

# By release. The first four are in EPEL, as Fedora's package pages list them; the others are the distribution's own.
PACKAGES = {
    "cli11-devel": {8: "1.8.0", 9: "2.2.0"},
    "fmt-devel": {8: "6.2.1", 9: "8.1.1"},
    "json-devel": {8: "3.6.1", 9: "3.11.3"},
    "re2-devel": {8: "20190801", 9: "1:20211101"},
    "cmake": {8: "3.26.5", 9: "3.26.5"},
    "gcc-toolset-12-gcc-c++": {8: "12.2.1", 9: "12.2.1"},
    "libcurl-devel": {8: "7.61.1", 9: "7.76.1"},
    "libpq-devel": {8: "13.11", 9: "13.11"},
    "make": {8: "1:4.2.1", 9: "1:4.3"},
    "sqlite-devel": {8: "3.26.0", 9: "3.34.1"},
    "systemd-rpm-macros": {8: "239", 9: "252"},
}

_MACROS = """\
%_dbpath {folder}/database
%_rpmdir {folder}
%_unitdir /usr/lib/systemd/system
%_libdir /usr/lib64
%set_build_flags true
%systemd_post() true
%systemd_preun() true
%systemd_postun_with_restart() true
%debug_package %{{nil}}
"""

_SLURM_SPEC = """\
Name: slurm
Version: {version}
Release: 1
Summary: Stands for Slurm and for every package of the release
License: none
{provides}
%description
%files
"""


def become_release(release, slurm_version):
    """Gives the folder that RPMs are then built into."""
    folder = Path(tempfile.mkdtemp())
    Path("/root/.rpmmacros").write_text(_MACROS.format(folder=folder))
    provides = "\n".join(f"Provides: {name} = {versions[release]}" for name, versions in PACKAGES.items())
    (folder / "slurm.spec").write_text(_SLURM_SPEC.format(version=slurm_version, provides=provides))
    run("rpmbuild", "-bb", folder / "slurm.spec")
    run("rpm", "--install", "--justdb", *folder.glob("*/slurm-*.rpm"))
    return folder
