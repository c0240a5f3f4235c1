#!/usr/bin/env python3
"""Measures what a program's calls to CUDA cost under 'warpsim exec': the computer's time for each, and its memory."""

import sys
from pathlib import Path

from timed_run import ROOT, benchmark_parser, cost_of

COUNTS = {"get_device": 1_000_000, "query_idle_stream": 1_000_000, "launch_and_wait": 100_000, "launch": 1_000_000}


def main() -> int:
    warpsim = benchmark_parser(__doc__).parse_args().warpsim
    command: list[str | Path] = [warpsim, "exec", "--threads", "1", ROOT / "tools/benchmark_calls.cu"]
    cost_of([*command, "nothing", "0"])  # fills the compiler's cache
    start_up = cost_of([*command, "nothing", "0"]).wall_seconds
    print(f"{'call':<20}{'count':>10}{'us each':>10}{'peak MB':>10}")
    for kind, count in COUNTS.items():
        cost = cost_of([*command, kind, str(count)])
        each = (cost.wall_seconds - start_up) / count * 1e6
        print(f"{kind:<20}{count:>10,}{each:>10.1f}{cost.peak_memory_bytes / 1e6:>10.0f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
