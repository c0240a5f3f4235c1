#!/usr/bin/env python3
"""Compares `--sample` with the whole simulation, and times a large matrix product and a language model with it.

The whole simulations take about a quarter of an hour; --keep saves them for the next time.
"""

import hashlib
import json
import os
import resource
import statistics
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timed_run import ROOT, Cost, benchmark_parser, cost_of, program, warp_instructions

Report = dict[str, Any]

# A run is a GPU, and then a workload with its parameters or a script with its arguments.
FILES = {
    "sgemm": "validation/sgemm_4096.json",
    "hgemm": "validation/sampling/hgemm.json",
    "triton_matmul": "validation/sampling/triton_matmul.json",
    "torch": "validation/sampling/operators.py",
    "llama": "docs/examples/llama_decode.py",
}
TUNING = [
    "h100 hgemm n=4096",
    "h100 cuda_hopper_matmul n=4096 k=4096",
    "h100 torch matmul f16 4096 4096 4096",
    "h100 cuda_hopper_matmul n=2944 k=3072",
    "h100 triton_matmul n=3072",
    "h100 sgemm n=1792 k=1024",
    "a100 torch matmul f16 2560 2560 2048",
    "h100 torch linear bf16 2048 2048 8192",
    "h100 vector_add n=8e7",
    "h100 matrix_add_column_major n=3794",
    "h100 stencil n=7589",
    "h100 transpose_padded n=8064",
    "h100 reduction_tree n=16777216",
    "h100 matmul_tiled n=1280",
    "h100 kv_decode_int8 heads=4096 tokens=64",
    "h100 sparse_matvec n=3e6",
    "h100 uneven_blocks blocks=4e4",
    "h100 uneven_blocks blocks=4e4 trend=10",
    "h100 llama --layers 3",
]
# Chosen before the sampler was written. Move a run to TUNING before studying its error.
HELD_OUT = [
    "h100 torch linear bf16 3072 5120 2048",
    "h100 torch matmul tf32 2048 2560 3072",
    "h100 torch matmul f32 1536 2048 1024",
    "h100 torch matmul f64 1536 1536 1024",
    "a100 torch linear bf16 1792 3584 2048",
    "a100 hgemm n=2304",
    "h200 triton_matmul n=2560 k=4096",
    "h100 torch attention f16 16 2048 128",
    "h100 torch gelu f16 60000000",
    "h100 torch layer_norm f16 12000 4096",
    "h100 torch row_sums f32 4096 16384",
    "a100 copy_ilp n=4e7",
    "a100 transpose_shared n=5120",
    "h100 torch layers f16 12 64 1024 1",
    "a100 torch layers bf16 4 1 512 10",
]
PRODUCTS = TUNING[:3]
DECODE_STEP = "h100 llama"


@dataclass(frozen=True)
class Simulator:
    warpsim: Path
    python: Path | None = None  # one with PyTorch and transformers; without it, scripts are left out
    threads: int = 1

    def can_run(self, run: str) -> bool:
        return self.python is not None or not FILES.get(run.split()[1], "").endswith(".py")

    def command(self, run: str, options: list[str]) -> list[str | Path]:
        gpu, name, *words = run.split()
        subject = str(ROOT / FILES[name]) if name in FILES else name
        options = ["--gpu", gpu, "--threads", str(self.threads), "--quiet", *options]
        if subject.endswith(".py"):
            return [self.warpsim, "exec", *options, "--", str(self.python), subject, *words]
        return [self.warpsim, "run", subject, *options, *(f"--param={word}" for word in words)]

    def simulate(self, run: str, options: list[str]) -> tuple[Cost, Report]:
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.json")
            return cost_of(self.command(run, [*options, "--json", str(report)])), json.loads(report.read_text())

    def simulate_whole(self, run: str, keep: Path | None = None) -> tuple[Cost, Report]:
        kept = keep / f"{hashlib.sha256(run.encode()).hexdigest()[:16]}.json" if keep else None
        if kept and kept.exists():
            figures, report = json.loads(kept.read_text())
            return Cost(**figures), report
        cost, report = self.simulate(run, ["--time-repeats"] if "exec" in self.command(run, []) else [])
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps([vars(cost), report]))
        return cost, report


@dataclass(frozen=True)
class Comparison:
    """Of a run's kernel time. The shares are in per cent."""

    run: str
    timed: float
    error: float
    estimate: float
    speed_up: float  # in CPU time, loading included
    why_whole: str  # empty if any launch was estimated


def compare(sampler: Simulator, run: str, options: list[str], whole: tuple[Cost, Report]) -> Comparison:
    cost, report = sampler.simulate(run, options)
    notes = [(launch["sampling"], launch) for launch in report["launches"]]
    time = report["kernel_time_ns"]
    longest, _ = max(notes, key=lambda pair: pair[1]["duration_ns"])
    return Comparison(
        run,
        timed=sum(note["simulated_pct"] * one["warp_instructions"] for note, one in notes) / warp_instructions(report),
        error=100 * (time / whole[1]["kernel_time_ns"] - 1),
        estimate=sum(note["estimated_error_pct"] * one["duration_ns"] for note, one in notes) / time,
        speed_up=whole[0].cpu_seconds / cost.cpu_seconds,
        why_whole=longest["why_whole"] if all(note["method"] == "whole" for note, _ in notes) else "",
    )


def print_errors(sampler: Simulator, oracle: Simulator, runs: list[str], options: list[str], keep: Path | None) -> None:
    print(f"{'':46}{'timed':>7}{'error':>9}{'estimate':>10}{'speed-up':>10}")
    rows = []
    for run in filter(sampler.can_run, runs):
        row = compare(sampler, run, options, oracle.simulate_whole(run, keep))
        rows.append(row)
        figures = f"{row.timed:6.0f}%{row.error:+8.1f}%{row.estimate:9.1f}%{row.speed_up:9.1f}x"
        print(f"{run:46}{figures}  {row.why_whole}".rstrip(), flush=True)
    if estimated := [row for row in rows if not row.why_whole]:
        errors = [abs(row.error) for row in estimated]
        held = sum(abs(row.error) <= row.estimate for row in estimated)
        print(
            f"{len(estimated)} of {len(rows)} were estimated: mean error {statistics.mean(errors):.1f}%, "
            f"worst {max(errors):.1f}%. The estimate, {statistics.mean(row.estimate for row in estimated):.1f}% "
            f"on average, holds for {held}.\n"
        )


def report_accuracy(sampler: Simulator, oracle: Simulator | None = None, keep: Path | None = None) -> None:
    """Prints the errors with results waived. `oracle` makes the whole simulations, if `sampler` is not to."""
    for title, runs in (("Tuned on", TUNING), ("Never tuned on", HELD_OUT)):
        print(title)
        print_errors(sampler, oracle or sampler, runs, ["--sample", "--waive-results"], keep)


def resident_bytes_below(process: int) -> int:
    """Of all its descendants. A page that they share counts in each."""
    total = 0
    try:
        for task in Path(f"/proc/{process}/task").iterdir():
            for child in (task / "children").read_text().split():
                pages = int(Path(f"/proc/{child}/statm").read_text().split()[1])
                total += pages * resource.getpagesize() + resident_bytes_below(int(child))
    except OSError:
        pass  # it has just ended
    return total


@contextmanager
def watch_memory() -> Iterator[list[int]]:
    """Gathers what the simulator and a script take together, twenty times a second."""
    sizes = [0]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            sizes.append(resident_bytes_below(os.getpid()))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()


def report_speed(sampler: Simulator) -> None:
    """Prints what the 4096^3 products and a decode step of a 7B model take, with their kernels compiled beforehand."""
    waived = ["--sample", "--waive-results"]
    runs = [(run, options) for run in PRODUCTS for options in (waived, ["--sample"])] + [(DECODE_STEP, waived)]
    print(f"{f'With {sampler.threads} threads':46}{'results':>10}{'wall':>9}{'CPU':>9}{'memory':>10}")
    for run, options in runs:
        if not sampler.can_run(run):
            continue
        if options is waived:
            sampler.simulate(f"{run} --layers 1" if run == DECODE_STEP else run, waived)
        with watch_memory() as sizes:
            cost, _ = sampler.simulate(run, options)
        print(
            f"{run:46}{'waived' if options is waived else 'computed':>10}{cost.wall_seconds:7.1f} s"
            f"{cost.cpu_seconds:7.1f} s{max(cost.peak_memory_bytes, *sizes) / 1e6:7.0f} MB",
            flush=True,
        )


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("--python", type=Path, help="one with PyTorch and transformers, to run the scripts too")
    parser.add_argument("--threads", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="for whole simulations; empty it when the model changes"
    )
    parser.add_argument("--whole-with", type=program, metavar="WARPSIM", help="another build, to make those")
    parser.add_argument("--with-results", action="store_true", help="do not waive them in the runs that are given")
    parser.add_argument("runs", nargs="*", metavar="'GPU WORKLOAD NAME=VALUE...'", help="compare only these")
    options = parser.parse_args()

    sampler = Simulator(options.warpsim, options.python, options.threads)
    oracle = Simulator(options.whole_with or options.warpsim, options.python, options.threads)
    if options.runs:
        flags = ["--sample"] if options.with_results else ["--sample", "--waive-results"]
        print_errors(sampler, oracle, options.runs, flags, options.keep)
        return
    if options.only != "speed":
        report_accuracy(sampler, oracle, options.keep)
    if options.only != "accuracy":
        report_speed(sampler)


if __name__ == "__main__":
    main()
