"""What `warpsim exec` adds to a Python program. Python imports it at start-up, from the front of PYTHONPATH."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any

FOLDER = os.path.dirname(__file__)  # noqa: PTH120


def follow_calls() -> ModuleType:
    if "warpsim_call_sites" not in sys.modules:
        spec = importlib.machinery.PathFinder.find_spec("warpsim_call_sites", [FOLDER])
        assert spec is not None and spec.loader is not None
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules["warpsim_call_sites"]


def steer_pytorch(torch: Any) -> None:
    """cuDNN is closed, so PyTorch must use its own kernels, even if the script asks for it."""
    switch_cudnn = torch._C._set_cudnn_enabled

    def keep_off(_wanted: bool) -> None:
        switch_cudnn(False)

    keep_off(False)
    torch._C._set_cudnn_enabled = keep_off
    vars(type(torch.backends.cudnn))["enabled"].setter = keep_off
    torch.backends.cuda.enable_cudnn_sdp(False)
    # NVML would count the computer's real cards.
    torch.cuda._device_count_nvml = lambda: -1
    follow_calls().follow_pytorch(torch)


class ImportWatcher:
    """Acts once one of the libraries that use CUDA has been imported."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name in ("triton", "numba.cuda", "cuda.bindings"):
            follow_calls()
        if name != "torch":
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec is not None and spec.loader is not None and spec.origin is not None:
            execute = spec.loader.exec_module

            def execute_and_steer(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == "torch" and hasattr(module, "_C"):
                    steer_pytorch(module)

            spec.loader.exec_module = execute_and_steer  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, ImportWatcher())
sys.path[:] = [folder for folder in sys.path if folder != FOLDER]

# The installation's own, which this one hides.
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if hidden is not None and hidden.loader is not None:
    itself = sys.modules["sitecustomize"]  # its functions must outlive its name
    sys.modules["sitecustomize"] = importlib.util.module_from_spec(hidden)
    hidden.loader.exec_module(sys.modules["sitecustomize"])
