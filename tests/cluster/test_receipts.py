"""The job's variables and its receipt."""

import stat
from fractions import Fraction

import pytest

from harness.receipts import (
    OWN_COPY,
    PRINT_VARIABLES,
    output_of,
    output_path,
    questions_to_controller,
    receipts_in,
    variables_in,
    wait_for_end,
)
from minislurm import run, slurm_release, wait_until

pytestmark = pytest.mark.usefixtures("capella")

SLICE = "1/7|GPU-hour|11264|1/7"
H100 = "1|GPU-hour|96256|1"
IN_A_STEP = f"/bin/sh -c '{PRINT_VARIABLES}'"
# Neither the controller nor the job's environment can tell which GPU this gets.
ANY_GPU = "-p capella-interactive,capella --exclude=c[1-2] --gres=gpu:1"


def wait_for_words(path, words, times=1):
    wait_until(lambda: path.exists() and path.read_text().count(words) >= times, f"{words!r} in {path}")


@pytest.mark.parametrize("export", ["ALL", "NONE"])
def test_a_job_and_its_steps_know_the_real_gpu_and_ask_the_controller_once(alice, export):
    if export == "NONE" and slurm_release() >= "25.05":
        pytest.skip("slurmd then logs in under new namespaces, which a container cannot make")
    before = questions_to_controller()["REQUEST_JOB_INFO_SINGLE"]
    job = alice.submit(f"{ANY_GPU} --export={export}", f"{PRINT_VARIABLES}; srun {IN_A_STEP}; srun {IN_A_STEP}")
    wait_for_words(output_path(job.id), "cost: ")
    assert questions_to_controller()["REQUEST_JOB_INFO_SINGLE"] == before + 1
    output = output_path(job.id).read_text()
    assert variables_in(output) == [SLICE] * 3
    [receipt] = receipts_in(output)
    assert receipt.held == ["1 node, 1 CPU, 1000MiB, 1 x h100_1g.12gb in capella-interactive"]
    assert receipt.cost == Fraction(receipt.seconds, 7 * 3600) and not receipt.doubts_the_run


def test_array_tasks_ask_the_controller_nothing(alice):
    before = questions_to_controller()
    single = alice.submit(f"{ANY_GPU} --array=1-2", PRINT_VARIABLES)
    spread = alice.submit("-N2 --gpus=3 --array=7", PRINT_VARIABLES)
    paths = [output_path(name) for name in (f"{single.id}_1", f"{single.id}_2", f"{spread.id}_7")]
    for path in paths:
        wait_for_words(path, "cost: ")
    assert questions_to_controller() == before
    outputs = [path.read_text() for path in paths]
    assert [variables_in(output) for output in outputs] == [[SLICE], [SLICE], ["3|GPU-hour|96256|1"]]
    assert [receipts_in(output)[0].doubts_the_run for output in outputs] == [False, False, True]
    assert f"receipt for job {single.id}_2 (" in outputs[1]


@pytest.mark.parametrize("launcher", ["srun --export=NONE {} {}", "salloc {} srun {}"])
@pytest.mark.core
def test_interactive_jobs_have_the_variables_and_no_receipt(alice, launcher):
    before = questions_to_controller()["REQUEST_JOB_INFO_SINGLE"]
    result = alice.run(launcher.format(ANY_GPU, IN_A_STEP))
    assert result.stdout == f"vars {SLICE}\n" and "tollgate" not in result.stderr, str(result)
    assert questions_to_controller()["REQUEST_JOB_INFO_SINGLE"] == before


def test_a_heterogeneous_job_has_a_rate_for_each_component_and_one_receipt(alice):
    output = output_of(
        alice.submit("--gpu-mem=40G : --gpu-mem=10G", f"{PRINT_VARIABLES}; srun --het-group=1 {IN_A_STEP}")
    )
    assert variables_in(output) == [H100, SLICE]
    [receipt] = receipts_in(output)
    assert (len(receipt.held), receipt.per_hour, receipt.doubts_the_run) == (2, Fraction(8, 7), False)


def test_each_run_of_a_requeued_job_has_a_receipt_and_only_the_first_asks(alice):
    job = alice.submit("--gres=gpu:1 --open-mode=append", f"{PRINT_VARIABLES}; sleep 600")
    path = output_path(job.id)
    wait_for_words(path, "vars")
    run("scontrol", "requeue", job.id)
    wait_until(lambda: job.record()["JobState"] == "PENDING", "the job to be requeued")
    run("scontrol", "update", f"JobId={job.id}", "StartTime=now+2")  # the same second would revoke its credential
    wait_for_words(path, "vars", times=2)
    before = questions_to_controller()["REQUEST_JOB_INFO_SINGLE"]
    run("scancel", job.id)
    wait_for_words(path, "cost: ", times=2)
    assert questions_to_controller()["REQUEST_JOB_INFO_SINGLE"] == before
    assert variables_in(path.read_text()) == [H100] * 2
    assert [receipt.per_hour for receipt in receipts_in(path.read_text())] == [1, 1]


def test_a_stopped_array_tasks_receipt_is_an_estimate_if_the_reason_matters(capella_under, alice):
    capella_under(
        "version: 1\nbilling: {unit: SU, weights: false, receipts: true, cards: "
        "[{prices: [{match: {state: PREEMPTED}, per_hour: {}}, {per_hour: 1}]}]}\n"
    )
    job = alice.submit("--array=0-1", 'if [ "$SLURM_ARRAY_TASK_ID" = 1 ]; then kill -TERM $$; fi')
    wait_for_end(job)
    completed, stopped = (receipts_in(output_path(f"{job.id}_{task}").read_text())[0] for task in (0, 1))
    assert not completed.doubts_the_run and "depends on why the job was stopped" in stopped.text


def test_without_the_gate_a_node_cannot_know_that_its_prices_are_the_controllers(alice):
    output = output_of(alice.submit("--gres=gpu:1", 'echo "vars $TOLLGATE_RATE_IS_ESTIMATE"'))
    assert (variables_in(output), receipts_in(output)[0].doubt) == (["1"], OWN_COPY)


def test_the_receipt_of_a_resized_job_is_an_estimate(alice):
    output = output_of(alice.submit("-N2 --gres=gpu:1", "scontrol update JobId=$SLURM_JOB_ID NumNodes=1"))
    assert "an estimate: the job was resized" in receipts_in(output)[0].text


def test_a_job_whose_output_is_full_still_completes(alice):
    assert alice.sbatch("--wait --gres=gpu:1 --output=/dev/full").ok


def test_a_receipt_goes_to_the_open_file_and_never_with_roots_rights(alice, tmp_path):
    """Linux takes the set-user-ID bit off a file that anyone but root writes to."""
    roots_file = tmp_path / "roots"
    roots_file.touch()
    script = f'out=slurm-$SLURM_JOB_ID.out; mv $out "$out.moved"; ln -s {roots_file} $out; chmod u+s "$out.moved"'
    job = alice.submit("--gres=gpu:1", script)
    wait_for_end(job)
    moved = output_path(job.id).with_suffix(".out.moved")
    output_path(job.id).unlink()
    assert len(receipts_in(moved.read_text())) == 1 and roots_file.read_text() == ""
    assert not moved.stat().st_mode & stat.S_ISUID
