"""For a script under `warpsim exec` to choose what is timed. Anywhere else these do nothing."""

import ctypes
from contextlib import AbstractContextManager

# As in sim/guest/protocol.hpp.
UNSET, TIMED, UNTIMED = 0, ord("t"), ord("u")


def switch_timing(state: int) -> int:
    """Returns the earlier one."""
    switch = getattr(ctypes.CDLL(None), "warpsim_switch_timing", None)
    return UNSET if switch is None else int(switch(state)) & 0xFF


class Region(AbstractContextManager[None]):
    def __init__(self, state: int) -> None:
        earlier = switch_timing(state)
        self.afterwards = UNTIMED if (earlier, state) == (UNSET, TIMED) else earlier

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_exception: object) -> None:
        switch_timing(self.afterwards)


def timed() -> Region:
    """Times the GPU's work from here on, or within a `with`. The report then has only such regions."""
    return Region(TIMED)


def untimed() -> Region:
    """From here on, or within a `with`, the GPU's work only computes, and is left out of the report."""
    return Region(UNTIMED)
