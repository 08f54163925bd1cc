"""What the demo shows for each site. A site with no tour just boots."""

from .centre import Shared
from .steps import Accepted, Billed, Funded, PriceChange, Quoted, Receipted, Refused, Reported, Step, Stopped

_REPORT = "Each run is charged exactly, by the prices that were in force at its start"

TOURS: dict[str, list[Step]] = {
    "capella": [
        Accepted("A job within the rules runs, and gets the default time", "--gres=gpu:1 -c 14"),
        Refused("A job that breaks two rules hears of both", "-N 2 -n 58 --time=2-00:00:00"),
        Stopped("The gate holds a job that would get more than its forecast", "capella"),
        Billed("A MIG slice costs a seventh of a GPU", "-p capella-interactive --gres=gpu:1"),
        Quoted("A user asks the price before submitting", "--gres=gpu:2 --time=6:00:00"),
        Refused("A job that could cost too much is told how long it may be", "--gres=gpu:2 --max-cost=5"),
        Receipted("A job that needs 10 GB of GPU memory gets a slice, and a receipt", "--gpu-mem=10G"),
        PriceChange(
            "The admin doubles the price of an H100, with no restart",
            old="gpu:h100: 1",
            new="gpu:h100: 2",
            partition="capella",
            options="--gres=gpu:1",
        ),
        Reported(_REPORT, {"alice": "--gres=gpu:4", "bob": "-p capella-interactive --gres=gpu:1"}),
        Funded("A job waits for funds, and starts by itself after a grant", "--gres=gpu:4", first=50, second=100),
    ],
    "zaratan": [
        Accepted("A job that needs much memory finds its own way to bigmem", "--mem=800G --time=10"),
        Refused("A misspelt feature is refused with the nearest known one", "--constraint=epyc7763"),
        Refused("The GPU nodes are kept for GPU jobs", "-p gpu -n 4 --time=10"),
        Billed("A job pays for its largest part, here the memory", "-c 2 --mem=64G --time=10"),
        Billed("A slice of an A100 has a price of its own", "--gpus=a100_1g.5gb:1 --time=10"),
        Quoted("A job that needs 30 GB of GPU memory gets an A100, not an H100", "--gpu-mem=30G --time=2:00:00"),
        Reported(_REPORT, {"alice": "-n 64 --time=10", "bob": "--gpus=h100:1 --time=10"}),
    ],
    "prometheus": [
        Accepted("A GPU is an A5000 by default, and brings its share of the node", "--gres=gpu:2"),
        Refused("8 cores are 16 threads, which is two GPUs' share", "--gres=gpu:1 -c 8 --hint=nomultithread"),
        Billed("An A6000 brings twice as much and costs three times as much", "--gres=gpu:a6000:1"),
        Reported(_REPORT, {"alice": "--gres=gpu:2", "bob": "--gres=gpu:a6000:1"}),
    ],
    "lrz": [
        Accepted("A job with no time gets an hour", "--gres=gpu:1"),
        Refused("A job that is too large for its partition is told where it fits", "--gres=gpu:8"),
        Refused("The web apps' partition is closed", "-p lrz-dgx-a100-40x8-mig --gres=gpu:1"),
    ],
    "tu-wien": [
        Accepted("A GPU comes with its partition's default CPUs and memory", "-p GPU-a40 --gres=gpu:2"),
        Accepted("12 GPUs fit two nodes, so the job is held to two", "-p GPU-h100 --gpus=12"),
        Refused("17 GPUs would need a third", "-p GPU-h100 --gpus=17"),
    ],
}

CENTRES = {"capella": Shared("vega", "--gres=gpu:4 --time=12:00:00")}
