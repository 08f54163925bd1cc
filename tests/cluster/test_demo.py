"""`./dev demo` is the first thing that a visitor runs."""

from demo.__main__ import play
from minislurm import Site


def test_capellas_tour_shows_a_job_a_refusal_a_seventh_and_a_new_price(clusters, capsys):
    clusters.stop()
    play(Site("capella"))
    output = capsys.readouterr().out
    for words in ("08:00:00|billing=7,", "[cores-per-node]", "[walltime]", "|billing=1,", "1/7", "|billing=14,"):
        assert words in output
    for words in (
        "quote: at most 12 GPU-hour",
        "Use --time=02:30:00",
        "Chose h100_1g.12gb",
        "tollgate receipt for job",
        "PENDING tollgate: [cores-per-node]",
        "PENDING tollgate: waits for funds: account physics is",
        "7 entries and 2 grants copied and read back",
        "Account physics is 42 GPU-hour short",
    ):
        assert words in output
    itemised, report = output.split("tollgate report --job")[1].split("tollgate report --by")
    assert "gpu:h100_1g.12gb: 1 x 1/7" in itemised
    assert [line.split()[0] for line in report.split("\n\n")[0].splitlines()[1:]] == [
        "account",
        "chemistry",
        "physics",
        "physics",
        "physics",
        "total",
    ]
