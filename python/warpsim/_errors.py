"""Each has the message that the command line would print."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warpsim._results import Run


class Error(Exception):
    __module__ = "warpsim"


class InputError(Error, ValueError):
    """The config, workload or options cannot be run."""

    __module__ = "warpsim"


class ToolFailure(Error):
    """One of NVIDIA's tools is missing, or failed for a cause that is not in its input."""

    __module__ = "warpsim"


class ProgramFault(Error):
    """A kernel faulted, results were wrong, the cycle limit was met, or a program ended with a status other than 0."""

    __module__ = "warpsim"
    run: Run | None = None
    """As far as there is one."""


class SimulationWarning(UserWarning):
    """What the command line would print as a warning."""

    __module__ = "warpsim"
