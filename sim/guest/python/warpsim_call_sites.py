"""Tells warpsim the operator, the module and the line of each call that gives the GPU work.

It only looks at the stacks, and so changes nothing of what PyTorch does. The fields are those of guest/protocol.hpp.
"""

from __future__ import annotations

import atexit
import ctypes
import functools
import linecache
import os
import re
import sys
import sysconfig
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import PurePath
from types import FrameType
from typing import Any

LONGEST_FIELD = 200
MOST_AUTOGRAD_NODES = 100_000
PROCESS = ctypes.PyDLL(None)  # calls through it keep Python's lock
OPERATOR_SYMBOL = re.compile(rb"_ZN2at4_ops(\d+)|_ZN5torch8autograd(?:9generated)?(\d+)(?=\w*5apply)")
COMPILERS = (("/torch/_inductor/", "torch.compile"), ("/triton/", "Triton"), ("/numba", "Numba"))
BENCHMARKS = {
    "_bench": "autotuning",
    "benchmark_gpu": "autotuning",
    "do_bench": "do_bench",
    "do_bench_cudagraph": "do_bench",
}


class SymbolInfo(ctypes.Structure):  # Dl_info
    _fields_ = (
        ("file", ctypes.c_char_p),
        ("base", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
    )


def frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


@functools.cache
def is_users(file: str) -> bool:
    generated = os.environ.get("TORCHINDUCTOR_CACHE_DIR", "<")
    installed = (sysconfig.get_path("stdlib"), generated, "<eval_with_key>", "<frozen")
    return not file.startswith(installed) and "-packages/" not in file


class NativeStack:
    """Each of PyTorch's operators and autograd's nodes is a function with a symbol of its own."""

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.names: dict[int, str | None] = {}  # by return address

    @functools.cached_property
    def operators(self) -> dict[str, str]:
        """aten::add for add_Tensor."""
        names = (name for name in self.torch._C._dispatch_get_all_op_names() if name.startswith("aten::"))
        return {name.removeprefix("aten::").replace(".", "_"): name.partition(".")[0] for name in names}

    def name_at(self, address: int) -> str | None:
        """Empty for another function, and None for Python itself."""
        info = SymbolInfo()
        PROCESS.dladdr(ctypes.c_void_p(address - 1), ctypes.byref(info))
        symbol = info.name or b""
        if symbol.startswith(b"_PyEval_EvalFrame"):
            return None
        if symbol == b"warpsim_call":
            return "warpsim"
        match = OPERATOR_SYMBOL.match(symbol)
        if match is None:
            return ""
        name = symbol[match.end() :][: int(match[1] or match[2])].decode()
        return self.operators.get(name, f"aten::{name}") if match[1] else "" if name == "PyNode" else name

    def outermost_operator(self) -> str:
        addresses = (ctypes.c_void_p * 256)()
        operator = None
        for address in filter(None, addresses[: PROCESS.backtrace(addresses, len(addresses))]):
            if address not in self.names:
                self.names[address] = self.name_at(address)
            name = self.names[address]
            if name == "warpsim":
                operator = ""
            elif operator is not None and name is None:
                break
            elif operator is not None and name:
                operator = name
        return operator or ""


class Modules:
    """Finds the torch.nn.Module that is running, or whose gradient is being computed."""

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.call = torch.nn.Module._call_impl.__code__
        self.names_within: weakref.WeakKeyDictionary[Any, dict[int, str]] = weakref.WeakKeyDictionary()
        self.by_node: dict[int, str] = {}

    def name_within(self, parent: Any, child: Any) -> str:
        if id(child) not in self.names_within.get(parent, ()):
            self.names_within[parent] = {id(each): name for name, each in parent.named_modules()}
        return self.names_within[parent].setdefault(id(child), type(child).__name__)

    def path(self, frames: list[FrameType]) -> str:
        running = [frame.f_locals["self"] for frame in reversed(frames) if frame.f_code is self.call]
        if not running:
            node = self.torch._C._current_autograd_node()
            return "" if node is None else self.by_node.get(node._sequence_nr(), "")
        names = [type(running[0]).__name__, *map(self.name_within, running, running[1:])]
        path = ".".join(filter(None, names))
        if self.torch.is_grad_enabled():
            if len(self.by_node) > MOST_AUTOGRAD_NODES:
                self.by_node.clear()
            # An operator makes its node before it runs.
            self.by_node.setdefault(self.torch.autograd._get_sequence_nr() - 1, path)
        return path


class Describer:
    def __init__(self) -> None:
        self.native: NativeStack | None = None
        self.modules: Modules | None = None
        self.is_in_backward: Callable[[], bool] = lambda: False

    def thread_in_backward(self) -> tuple[int, list[FrameType]]:
        """Autograd runs on a thread of its own, while the one that called it waits."""
        for identity, frame in sys._current_frames().items():
            if frame.f_code.co_name == "_engine_run_backward":
                native_ids = {thread.ident: thread.native_id for thread in threading.enumerate()}
                return native_ids.get(identity) or 0, list(frames_from(frame))
        return 0, []

    def fields(self, own: list[FrameType], waiting: list[FrameType]) -> Iterator[tuple[str, str]]:
        files = [frame.f_code.co_filename for frame in own]
        compilers = (name for folder, name in COMPILERS if any(folder in file for file in files))
        yield "o", (self.native and self.native.outermost_operator()) or next(compilers, "")
        if self.modules:
            yield "m", self.modules.path(own)
        frames = own + waiting
        library_functions = {frame.f_code.co_name for frame in frames if not is_users(frame.f_code.co_filename)}
        yield "b", next((label for name, label in BENCHMARKS.items() if name in library_functions), "")
        # Libraries make code with exec(), but so does python -c.
        users = [frame for frame in frames if is_users(frame.f_code.co_filename)]
        for frame in sorted(users, key=lambda frame: frame.f_code.co_filename == "<string>")[:1]:
            yield "l", f"{PurePath(frame.f_code.co_filename).name}:{frame.f_lineno}"
            yield "x", linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0).strip()

    def describe(self, text: int, room: int, waiting_thread: Any) -> int:
        try:
            waiting_thread[0], waiting = self.thread_in_backward() if self.is_in_backward() else (0, [])
            fields = list(self.fields(list(frames_from(sys._getframe().f_back)), waiting))
        except Exception:  # another version of PyTorch may lack something, which must not stop the program
            return 0
        cut = (f"{tag}{value}".encode(errors="replace")[:LONGEST_FIELD] + b"\0" for tag, value in fields if value)
        encoded = b"".join(cut)[:room]
        ctypes.memmove(text, encoded, len(encoded))
        return len(encoded)


def follow_pytorch(torch: Any) -> None:
    DESCRIBER.native = NativeStack(torch)
    DESCRIBER.modules = Modules(torch)
    DESCRIBER.is_in_backward = lambda: bool(torch._C._current_graph_task_id() >= 0)
    # torch.compile would otherwise take the describer for a part of the model.
    frames = torch._C._dynamo.eval_frame
    if hasattr(frames, "set_code_exec_strategy"):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(Describer.describe.__code__, frames._FrameExecStrategy(skip, skip))


DESCRIBER = Describer()
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(ctypes.c_int))(
    DESCRIBER.describe
)
# A child that was given another LD_PRELOAD has no simulated GPU.
if hasattr(PROCESS, "warpsim_describe_calls_with"):
    PROCESS.warpsim_describe_calls_with(CALLBACK)
    atexit.register(PROCESS.warpsim_describe_calls_with, None)
