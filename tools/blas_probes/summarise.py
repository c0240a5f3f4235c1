#!/usr/bin/env python3
"""Prints the table of docs/blas.md from what run.sh printed with "best".

Usage: summarise.py CSV
"""

import csv
import statistics
import sys
from collections import defaultdict
from pathlib import Path


def main() -> None:
    ratios: dict[str, list[float]] = defaultdict(list)
    for row in csv.DictReader(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()):
        ratios[row["precision"]].append(float(row["warpsim_us"]) / float(row["cublas_us"]))
    for precision, each in ratios.items():
        near = sum(0.8 <= ratio <= 1.2 for ratio in each) / len(each)
        mean = statistics.geometric_mean(each)
        print(f"| {precision} | {len(each)} | {mean:.2f} | {near:.0%} | {min(each):.2f} to {max(each):.2f} |")


if __name__ == "__main__":
    main()
