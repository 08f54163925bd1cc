"""Every policy and command that the README and the manual show is run."""

import json
import re
import shutil

import pytest

from harness.pages import Page, all_pages
from harness.reader import Reader, masked
from minislurm import Site, paths, run

PAGES = all_pages()
COMMANDS = "|".join(re.findall(r"^  (\w+)", run("tollgate", "--help").stdout, re.MULTILINE))
LOOKS_RUNNABLE = re.compile(
    rf"^\s*(\$ |sudo |\./dev |tollgate ({COMMANDS})\b|(sbatch|srun|salloc|scontrol) [\w-]|(version|rules|billing):)",
    re.M,
)


def why_not_run(block):
    """None for a block that is run, or that only shows output."""
    if unknown := block.options.keys() - {"file", "user", "test"}:
        return f"there is no option {min(unknown)}"
    if block.starts_containers():
        offered = re.findall(r"^  ([a-z][\w-]*) ", run(paths.CHECKOUT / "dev", "help").stdout, re.MULTILINE) + ["help"]
        named = {command.split("./dev ")[1].split()[0] for command in block.commands()}
        return f"./dev has no {min(named - set(offered))}" if named - set(offered) else None
    for test in block.tests:
        source = (paths.CHECKOUT / test).read_text()
        follows_page = block.place.split(":")[0] in source
        if not follows_page and not all(command in source for command in block.commands()):
            return f"{test} neither follows this page nor has these commands"
    if block.language in ("sh", "console", "yaml") or "file" in block.options:
        return None
    if block.language == "json":
        json.loads(block.text)
    elif block.language != "text" or LOOKS_RUNNABLE.search(block.text):
        return "nothing runs it"
    return None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes(page):
    assert [f"{block.place}: {reason}" for block in page.blocks if (reason := why_not_run(block))] == []
    assert not re.search(r"```|\n\n(    |\t)", page.prose), "a fence is not closed, or a block is only indented"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_its_heading(page):
    here = paths.CHECKOUT / page.name
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.prose):
        target = here.parent / name if name else here
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], name


@pytest.mark.parametrize(
    "fence",
    [
        "```\nanything",
        "```bash\ntrue",
        "```text\ntollgate check",
        "```ini\nKey=1",
        "```sh\n./dev nothing",
        "```sh test=dev\nunheard-of",
    ],
)
def test_a_block_that_nothing_runs_is_caught(fence):
    assert why_not_run(Page("new.md", fence + "\n```\n").blocks[0])


@pytest.mark.parametrize(
    "fence",
    [
        "sh\nfalse\ntrue",
        "console\n$ echo one\ntwo",
        "console\n$ seq 2\n1",
        "console\n$ echo one two\none ...",
        "console\n$ echo --time=12:00:00\n--time=24:00:00",
        "console\n$ false",
        "yaml\nrulez: []",
    ],
)
def test_a_block_that_is_wrong_fails(fence):
    with pytest.raises(AssertionError, match="new.md:1"):
        Reader().follow(Page("new.md", f"```{fence}\n```\n"))


def test_what_differs_between_runs_is_masked():
    one = "job 7  at 2026-03-01T09:30:00+01:00 until 2027-01-01, policy 9c1f2b6a0d3e4f57 in /tmp/a1, 46 µs"
    other = "job 12 at 2027-11-30T23:59:59+00:00 until 2028-01-01, policy 0123456789abcdef in /tmp/b2, 130 µs"
    assert masked(one) == masked(other)


def configuration():
    return {path: path.read_bytes() for path in paths.CONFIG.rglob("*") if path.is_file() and path != paths.POLICY}


def has_work(page):
    return any(
        block.language not in ("text", "json") and not block.tests and not block.starts_containers()
        for block in page.blocks
    )


def fewest_boots(page):
    """The pages that can share a cluster follow one that boots a new one and leaves its configuration alone."""
    return page.site, not page.needs_new_cluster, not any("slurm.conf" in block.text for block in page.blocks)


@pytest.mark.parametrize("page", sorted(filter(has_work, PAGES), key=fewest_boots), ids=lambda page: page.name)
def test_a_page_does_what_it_says(clusters, page):
    if page.needs_new_cluster:
        clusters.stop()
    clusters.shared(page.site)
    before = configuration()
    shutil.rmtree("/var/lib/tollgate", ignore_errors=True)
    for published in (paths.STATE / "tollgate").glob("*balances*"):  # or the collector would miss that ledger
        published.unlink()
    reader = Reader()
    for file in (Site(page.site).policy_file, Site(page.site).cluster_file):
        shutil.copy(file, reader.folder)
    (reader.folder / "job.sh").write_text("#!/bin/sh\ntrue\n")
    try:
        reader.follow(page)
    finally:
        run("systemctl", "stop", "tollgate-collect")
        if configuration() != before:
            clusters.stop()
