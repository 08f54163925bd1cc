"""The script of the cookbook's slice advice, on lines in the form of sacct's print.c. With --noconvert, usage is
in bytes, and only steps have any."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "policies/cookbook/45-slice-advice/gpu-peaks.py"
H100 = "billing=7,cpu=1,gres/gpu:h100=1,gres/gpu=1,mem=1000M,node=1"
GIB = 2**30


def job(user="u1", tres=H100, end=900):
    return f"7|{user}|100|{end}|{tres}|\n"


def step(name, used, start=100, end=900, tres=H100):
    gpu = "" if used is None else f"gres/gpumem={used},gres/gpuutil=40,"
    return f"7.{name}||{start}|{end}|{tres}|cpu=00:01:02,energy=0,fs/disk=2012,{gpu}mem=524288,pages=0,vmem=0\n"


def write_table(here, output, status=0):
    here.write("output", output)
    here.write("sacct", f"#!/bin/sh\n/bin/cat output\nexit {status}\n").chmod(0o755)
    return run_script(here)


def run_script(here):
    command = [sys.executable, SCRIPT, "peaks.json"]
    return subprocess.run(command, cwd=here.folder, env=here.environment, capture_output=True, text=True)


SMALL = job() + step("batch", GIB)


@pytest.mark.parametrize(
    "output, table",
    [
        ("", {}),
        (SMALL + job() + step("batch", 3 * GIB + 1), {"u1": 3073}),
        (job() + step("batch", 0) + step("extern", None) + step(0, GIB), {"u1": 1024}),
        (job() + step(0, GIB, 100, 200) + step(1, 2 * GIB, 200, 300), {"u1": 2048}),
        (job() + step(0, GIB, 100, 201) + step(1, 2 * GIB, 200, 300), {"u1": 3072}),
        (job() + step(0, GIB, 100, 100), {"u1": 1024}),
        (SMALL + job(tres="cpu=1,node=1") + step("batch", 0, tres="cpu=1,node=1"), {"u1": 1024}),
        (SMALL + "8_[1-9]|u1|Unknown|Unknown||\n", {"u1": 1024}),
        (SMALL + job("u2") + step("batch", 0), {"u1": 1024}),
        (SMALL + job(), {}),
        (SMALL + job() + step("batch", 0), {}),
        (SMALL + job() + step("batch", None), {}),
        (SMALL + job() + step("batch", "NONE"), {}),
        (SMALL + step(0, None), {}),
        (SMALL + job(end="Unknown") + step(0, GIB), {}),
        (SMALL + job(tres="cpu=1,gres/gpu:h100_1g.12gb=1,gres/gpu=1") + step("batch", GIB), {}),
    ],
)
def test_a_user_has_a_peak_only_if_all_their_gpu_jobs_have_one(here, output, table):
    result = write_table(here, output)
    assert result.returncode == 0, result.stderr
    assert json.loads((here.folder / "peaks.json").read_text()) == table


@pytest.mark.parametrize(
    "fail, words",
    [
        (lambda here: write_table(here, SMALL, status=1), "exit status 1"),
        (lambda here: write_table(here, SMALL + "8|u1|10"), "sacct printed '8|u1|10'"),
        (run_script, "No such file or directory: 'sacct'"),
    ],
)
def test_a_failed_sacct_leaves_the_table_alone(here, fail, words):
    table = here.write("peaks.json", '{"u9": 1}')
    result = fail(here)
    assert result.returncode == 1 and "peaks.json is left as it was" in result.stderr and words in result.stderr
    assert table.read_text() == '{"u9": 1}'
