#!/usr/bin/env python3
"""Measures the simulator: its rates on each workload, its growth with the work, and what sampling costs and loses.

Sampling's part takes half an hour, most of it for whole simulations that --keep saves. Options after -- go to
`warpsim run` in the first part.
"""

import argparse
import json
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmark_sampling import Simulator, report_accuracy, report_speed
from timed_run import ROOT, Cost, benchmark_parser, program, simulate, warp_instructions

PARTS = ("rates", "growth", "sampling")
# A workload, the parameter that sets its work, and the smaller of two values.
GROWING = (("vector_add", "n", 10_000_000), ("uneven_blocks", "blocks", 4000))

Report = dict[str, Any]


@dataclass(frozen=True)
class Measurement:
    workload: str
    warp_instructions: int
    warp_instructions_per_cpu_second: float
    untimed_warp_instructions_per_cpu_second: float
    multiply_adds_per_cpu_second: float  # 0 unless its arithmetic is mostly on tensor cores
    untimed_multiply_adds_per_cpu_second: float
    peak_memory_bytes: int
    speedups: dict[int, float]  # by the number of threads, in wall-clock time
    gains: dict[str, float]  # over --against, timed and untimed


def tensor_multiply_adds(report: Report) -> int:
    launches = report["launches"]
    return sum(launch["flops"] // 2 for launch in launches if str(launch.get("flops_format")).startswith("tensor"))


def fastest(options: argparse.Namespace, words: list[str], builds: list[Path]) -> tuple[list[Cost], Report]:
    """Each build's least cost. They run at the same time, so that a busy computer slows them alike."""
    with ThreadPoolExecutor() as pool:
        rounds = [list(pool.map(simulate, builds, [words] * len(builds))) for _ in range(options.runs)]
    report = rounds[0][0][1]
    if any(other != report for runs in rounds for _, other in runs):
        sys.exit(f"{words[0]}: the report differs between runs")
    costs = [[cost for cost, _ in runs] for runs in zip(*rounds, strict=True)]
    return [min(own, key=lambda cost: cost.wall_seconds) for own in costs], report


def measure(options: argparse.Namespace, workload: str, run_options: list[str]) -> Measurement:
    words = [workload, "--gpu", options.gpu, "--cold-caches", *run_options, "--threads"]
    builds = [options.warpsim, *([options.against] if options.against else [])]
    timed, report = fastest(options, [*words, "1"], builds)
    untimed, _ = fastest(options, [*words, "1", "--untimed"], builds)
    speedups = {}
    for threads in options.threads:
        [shared], same = fastest(options, [*words, str(threads)], builds[:1])
        if same != report:
            sys.exit(f"{workload}: the report differs on {threads} threads")
        speedups[threads] = timed[0].wall_seconds / shared.wall_seconds
    instructions, multiply_adds = warp_instructions(report), tensor_multiply_adds(report)
    compared = {"timed": timed, "untimed": untimed} if options.against else {}
    return Measurement(
        Path(workload).stem,
        instructions,
        instructions / timed[0].cpu_seconds,
        instructions / untimed[0].cpu_seconds,
        multiply_adds / timed[0].cpu_seconds,
        multiply_adds / untimed[0].cpu_seconds,
        timed[0].peak_memory_bytes,
        speedups,
        {mode: other.cpu_seconds / own.cpu_seconds for mode, (own, other) in compared.items()},
    )


def columns_of(one: Measurement) -> dict[str, float]:
    return {
        "M instr/s": one.warp_instructions_per_cpu_second / 1e6,
        "untimed": one.untimed_warp_instructions_per_cpu_second / 1e6,
        "G MAC/s": one.multiply_adds_per_cpu_second / 1e9,
        "MAC untimed": one.untimed_multiply_adds_per_cpu_second / 1e9,
        "peak MB": one.peak_memory_bytes / 1e6,
        **{f"{threads} threads": speedup for threads, speedup in one.speedups.items()},
        **{f"{mode} gain": gain for mode, gain in one.gains.items()},
    }


def print_row(name: str, figures: list[float]) -> None:
    print(f"{name:26}" + "".join(f"{figure:13.2f}" if figure else " " * 13 for figure in figures), flush=True)


def report_rates(options: argparse.Namespace, run_options: list[str]) -> list[Measurement]:
    results: list[Measurement] = []
    for workload in options.workloads:
        one = measure(options, workload, run_options)
        if not results:
            print(f"{'For a CPU second':26}" + "".join(f"{heading:>13}" for heading in columns_of(one)))
        results.append(one)
        print_row(one.workload, list(columns_of(one).values()))
    columns = zip(*(columns_of(one).values() for one in results), strict=True)
    given = [[figure for figure in column if figure] for column in columns]
    print_row("geometric mean", [statistics.geometric_mean(column) if column else 0 for column in given])
    return results


def report_growth(options: argparse.Namespace) -> None:
    for workload, parameter, least in GROWING:
        words = [workload, "--gpu", options.gpu, "--threads", "1", "--param"]
        small, large = (
            fastest(options, [*words, f"{parameter}={value}"], [options.warpsim])[0][0] for value in (least, 10 * least)
        )
        print(
            f"{workload}, ten times {parameter}={least:,}: {large.cpu_seconds / small.cpu_seconds:.1f} times the time,"
            f" {small.peak_memory_bytes / 1e6:.0f} to {large.peak_memory_bytes / 1e6:.0f} MB",
            flush=True,
        )


def parse_options(words: list[str]) -> argparse.Namespace:
    parser = benchmark_parser(__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="measure only the rates, of these")
    parser.add_argument("--only", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--gpu", default="h100", help="default: %(default)s")
    parser.add_argument("--threads", type=int, action="append", default=[], metavar="N", help="also run on N threads")
    parser.add_argument("--runs", type=int, default=1, help="the fastest of this many counts (default: %(default)s)")
    parser.add_argument("--against", type=program, metavar="WARPSIM", help="another build, whose reports must be equal")
    parser.add_argument("--python", type=Path, help="one with PyTorch and transformers, to sample scripts too")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the whole simulations; empty it with the model")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rates here")
    options = parser.parse_intermixed_args(words)
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    options.only = options.only or (["rates"] if options.workloads else PARTS)
    if options.json and "rates" not in options.only:
        parser.error("--json writes the rates, which --only leaves out")
    references = sorted((ROOT / "validation/reference/workloads").glob("*.json"))
    options.workloads = options.workloads or [str(path) for path in references if not path.name.startswith("micro_")]
    return options


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parse_options(sys.argv[1:split])
    if "rates" in options.only:
        rows = [asdict(one) for one in report_rates(options, sys.argv[split + 1 :])]
        if options.json:
            options.json.write_text(json.dumps({"format_version": 1, "gpu": options.gpu, "workloads": rows}, indent=2))
    if "growth" in options.only:
        report_growth(options)
    if "sampling" in options.only:
        sampler = Simulator(options.warpsim, options.python, max(options.threads, default=1))
        report_speed(sampler)
        report_accuracy(sampler, keep=options.keep)


if __name__ == "__main__":
    main()
