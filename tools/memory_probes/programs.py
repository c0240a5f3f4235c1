#!/usr/bin/env python3
"""Runs the probes that are whole programs, on a real card or in warpsim. Both need nvcc.

`record` needs a GPU with 80 GB. `compare` prints warpsim's figures beside the card's; each program says what they are.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().with_name("programs")
RECORDING = FOLDER / "h100.json"
PROGRAMS = ("transfers", "translation", "mapped", "managed", "hot_spots")
REPEATS = "3"
Figures = dict[str, list[float]]


def figures_of(command: list[str]) -> Figures:
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    lines = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    return {name: figures for line in lines for name, figures in line.items()}


def build(name: str, scratch: Path, *flags: str) -> str:
    program = str(scratch / name)
    subprocess.run(["nvcc", "-std=c++20", *flags, "-o", program, str(FOLDER / f"{name}.cu")], check=True)
    return program


def record(scratch: Path) -> Figures:
    """A probe whose name starts with `first` gets a process of its own."""
    recording: Figures = {}
    for name in PROGRAMS:
        program = build(name, scratch, "-arch=native")
        figures = figures_of([program, "^(?!first)", REPEATS])
        for probe in figures_of([program, "^first", "1"]):
            figures |= figures_of([program, f"^{probe}$", "1"])
        recording |= {f"{name}.{probe}": row for probe, row in figures.items()}
    return recording


def compare(recording: Figures, only: str, warpsim: list[str], scratch: Path) -> None:
    chosen = [name.split(".") for name in recording if re.search(only, name)]
    if not chosen:
        raise SystemExit(f"no probe matches {only!r}")
    print(f"{'':44}simulated/measured")
    for name in dict.fromkeys(program for program, _ in chosen):
        program = build(name, scratch, "-arch=sm_90", "-cudart=shared")
        for probe in (probe for owner, probe in chosen if owner == name):
            ours = figures_of([*warpsim, program, f"^{probe}$", "1"])[probe]
            pairs = (f"{one:.4g}/{card:.4g}" for one, card in zip(ours, recording[f"{name}.{probe}"], strict=True))
            print(f"{name + '.' + probe:44}" + "  ".join(pairs), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("--recording", type=Path, default=RECORDING)
    parser.add_argument("--warpsim", default="build/warpsim", help="the program to compare")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--only", default="", metavar="REGEX", help="compare only the probes whose names match")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.action == "record":
            rows = (f'  "{name}": {json.dumps(row)}' for name, row in record(Path(scratch)).items())
            options.recording.write_text("{\n" + ",\n".join(rows) + "\n}\n")
        else:
            warpsim = [options.warpsim, "exec", "-q", "--gpu=h100", *(f"--set={item}" for item in options.set), "--"]
            compare(json.loads(options.recording.read_text()), options.only, warpsim, Path(scratch))


if __name__ == "__main__":
    main()
