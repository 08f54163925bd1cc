"""tollgate-build-plugins, as installed. tests/install has what needs packages."""

import errno
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.engine import ENGINE, without
from harness.slurm_source import SOURCE, source_of_release
from minislurm import run

KINDS = ("burst_buffer", "job_submit", "jobcomp", "spank")
PLUGINS = sorted(["job_submit_tollgate_before.so", *(f"{kind}_tollgate.so" for kind in KINDS)])
INSTALLED = run("slurmctld", "-V").stdout.split()[-1]
OTHER = INSTALLED.rsplit(".", 1)[0] + ".99"


def build(*words, setting=()):
    return run("env", *setting, "tollgate-build-plugins", *words, check=False)


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def with_old_plugins(folder):
    folder.mkdir()
    for name in PLUGINS:
        (folder / name).write_text("old")
    return folder


def assert_install_fails(folder, words, *parts, setting=()):
    result = build("--install", "--plugin-dir", folder, *words, setting=setting)
    assert result.status == 1 and [part for part in parts if part not in result.stderr] == [], str(result)
    assert files_in(folder) == dict.fromkeys(PLUGINS, b"old")


@pytest.fixture
def plugin_folder(tmp_path):
    return with_old_plugins(tmp_path / "plugins")


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    source_of_release(folder / "other", OTHER)
    run("tar", "-C", folder, "-czf", folder / "other.tar.gz", "other")
    (folder / "cut.tar.gz").write_bytes((folder / "other.tar.gz").read_bytes()[:50000])
    (folder / "notes.txt").write_text("no tarball")
    for name, meta in {
        "ancient": "Major: 21\nMinor: 08\nMicro: 8",
        "nameless": "",
        "bare": (SOURCE / "META").read_text(),
    }.items():
        (folder / name / "src/slurmctld").mkdir(parents=True)
        (folder / name / "src/slurmctld/slurmctld.h").touch()
        (folder / name / "META").write_text(meta)
    return folder


@pytest.fixture
def full_disk():
    """A folder with old plugins, on the container's own small /dev/shm, which has room for one small plugin."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        folder = with_old_plugins(Path(name, "plugins"))
        assert shutil.disk_usage(name).total <= 64 << 20
        with Path(name, "filler").open("wb", buffering=0) as filler:
            with pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
                while True:
                    filler.write(bytes(1 << 20))
            filler.truncate(filler.tell() - 30000)
        yield folder


def test_a_tarball_of_another_slurm_is_built_into_the_current_folder_and_named(sources, tmp_path):
    result = build(sources / "other.tar.gz", setting=["-C", tmp_path])
    assert result.ok and f"building for Slurm {OTHER}, which is not the installed one ({INSTALLED})" in result.stderr
    assert sorted(files_in(tmp_path)) == PLUGINS


def test_a_mistyped_plugin_folder_is_not_made(tmp_path):
    result = build("--install", "--plugin-dir", tmp_path / "slrum", "/opt/slurm-source")
    assert result.status == 1 and f"there is no plugin folder {tmp_path}/slrum" in result.stderr
    assert not (tmp_path / "slrum").exists()


def test_an_install_goes_to_the_folder_of_plugin_dir_that_has_the_old_plugins(plugin_folder, tmp_path):
    (tmp_path / "slurm.conf").write_text(f"plugindir={tmp_path}:{plugin_folder} # ours\n")
    result = build("--install", SOURCE, setting=[f"SLURM_CONF={tmp_path}/slurm.conf"])
    assert result.stdout.split() == [str(plugin_folder / name) for name in PLUGINS], str(result)
    assert {name: content[:4] for name, content in files_in(plugin_folder).items()} == dict.fromkeys(
        PLUGINS, b"\x7fELF"
    )


@pytest.mark.parametrize(
    "name, cause",
    [
        ("other", f"slurmctld is Slurm {INSTALLED}, which would refuse to start"),
        ("other.tar.gz", f"is the source of Slurm {OTHER}"),
        ("other/src", "is not the top of Slurm's source"),
        ("absent", "there is no folder or tarball"),
        ("notes.txt", "cannot unpack"),
        ("cut.tar.gz", "cannot unpack"),
        ("ancient", "needs Slurm 22.05 or later"),
        ("nameless", "names no Slurm version"),
        ("bare", "cannot compile job_submit_tollgate.so"),
    ],
)
def test_a_wrong_source(plugin_folder, sources, name, cause):
    assert_install_fails(plugin_folder, [sources / name], str(sources / name), cause)


def test_a_source_that_apt_cannot_fetch(plugin_folder):
    assert_install_fails(plugin_folder, [], "cannot fetch the source of slurm-wlm", "deb-src")


def test_a_missing_compiler(plugin_folder):
    assert_install_fails(plugin_folder, [SOURCE], "there is no C compiler `gcc-0`; install gcc", setting=["CC=gcc-0"])


def test_a_missing_engine(plugin_folder):
    with without(ENGINE):
        assert_install_fails(plugin_folder, [SOURCE], f"there is no {ENGINE}", "install tollgate again")


def test_a_slurm_that_gives_no_version(plugin_folder):
    assert_install_fails(plugin_folder, ["--slurm=/bin/false", SOURCE], "`/bin/false -V` gave no version")


def test_a_full_disk_under_the_plugins(full_disk):
    assert_install_fails(full_disk, [SOURCE], f"cannot write to {full_disk}", "No space left on device")


def test_a_full_disk_under_the_temporary_folder(plugin_folder, full_disk):
    setting = [f"TMPDIR={full_disk.parent}"]
    assert_install_fails(plugin_folder, [SOURCE], str(full_disk.parent), "No space left on device", setting=setting)
    assert sorted(file.name for file in full_disk.parent.iterdir()) == ["filler", "plugins"]


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("--instal", "there is no option --instal"),
        ("--install --package", "--install and --package do not go together"),
        ("--out", "--out needs a value"),
        ("one two", "there are two sources"),
        ("--format=tar", "--format is deb or rpm"),
        ("--install --for 24.11.6-1", "it takes no --for"),
    ],
)
def test_a_wrong_command_line(words, complaint):
    result = build(*words.split())
    assert result.status == 2 and complaint in result.stderr, str(result)
