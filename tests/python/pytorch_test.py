"""The stock wheels of PyTorch, Triton and numba-cuda under `warpsim exec`. The programs check their own results.

WARPSIM_ALL_OPERATORS=1 tries every operator in every type, on two GPUs.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"


def line_of(program, text):
    lines = (PROGRAMS / program).read_text().splitlines()
    return f"{program}:{next(i for i, line in enumerate(lines, 1) if text in line)}"


class PyTorchTest(unittest.TestCase):
    def execute(self, *words, gpu="h100", options=(), succeeds=True):
        """Returns the JSON report, with what the program printed."""
        report = Path(self.enterContext(tempfile.TemporaryDirectory())) / "run.json"
        command = [
            Path(sys.executable).with_name("warpsim"),
            "exec",
            f"--gpu={gpu}",
            f"--json={report}",
            "-q",
            *options,
        ]
        done = subprocess.run(
            [*command, "--", sys.executable, *words], cwd=PROGRAMS, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode == 0, succeeds, done.stdout + done.stderr)
        return (json.loads(report.read_text()) if succeeds else {}) | {"out": done.stdout, "errors": done.stderr}

    def test_operators_give_the_results_of_the_cpu(self):
        types = ("float32", "float16", "bfloat16")
        is_whole = "WARPSIM_ALL_OPERATORS" in os.environ
        for gpu in ("h100", "a100") if is_whole else ("a100",):
            with self.subTest(gpu):
                report = self.execute("operators.py", "all" if is_whole else "quick", *types, gpu=gpu)
                self.assertIn("wrong: []", report["out"])

    def test_training_gives_the_results_of_the_cpu(self):
        report = self.execute("training.py")
        operators = {row["name"] for row in report["by_operator"]}
        self.assertLessEqual({"aten::linear", "aten::conv2d", "aten::scaled_dot_product_attention"}, operators)
        self.assertTrue(any("flash_bwd" in launch["kernel"] for launch in report["launches"]))
        self.assertRegex(str(report["libraries"]), "cuBLAS.*cuDNN|cuDNN.*cuBLAS")

    def test_compiled_code_is_tuned_and_benchmarked_in_simulated_time(self):
        report = self.execute("compiled.py", options=["--lines"])
        printed = json.loads(report["out"])
        # Blocks of one warp are bound by how fast they can be started.
        self.assertEqual(printed["block"], 1024)
        # A megabyte comes from DRAM at no more than 3.35 TB/s.
        self.assertTrue(2**20 / 3350 < printed["bench_ns"] < 10_000, printed)
        kernels = {launch["kernel"] for launch in report["launches"]}
        self.assertLessEqual({"double", "double (2)"}, kernels)
        self.assertTrue(any(kernel.startswith("triton_") for kernel in kernels))
        self.assertIn("replay", {row["name"] for row in report["by_range"]})
        self.assertGreater(report["repeats"], 1000)

    def test_numba_runs(self):
        (launch,) = self.execute("numba_kernels.py", gpu="rtx3090")["launches"]
        self.assertIn("histogram", launch["kernel"])

    def test_a_region_alone_is_timed_however_it_is_chosen(self):
        choices = {"range": ["--timed-range=middle"], "profiler": ["--profile-from-start=off"], "timed": []}
        for choice, options in choices.items():
            with self.subTest(choice):
                report = self.execute("regions.py", choice, options=options)
                (launch,) = report["launches"]
                self.assertEqual(launch["grid"]["x"], 64)
                self.assertEqual(launch["origin"]["operator"], "aten::mul")
                self.assertEqual(launch["origin"]["module"], "Sequential.1")
                self.assertEqual(launch["origin"]["line"], line_of("regions.py", "x * 3"))
                by_events, by_clock = map(float, report["out"].split())
                self.assertTrue(launch["duration_ns"] < by_events < by_clock, report["out"])

    def test_closed_libraries_are_refused_by_name(self):
        for call, library in (("torch.fft.fft(x)", "cuFFT"), ("torch.linalg.cholesky(x)", "cuSOLVER")):
            with self.subTest(library):
                program = f"import torch; x = torch.eye(8).cuda(); {call}"
                self.assertRegex(self.execute("-c", program, succeeds=False)["errors"], f"{library}(.|\n)*CPU")
