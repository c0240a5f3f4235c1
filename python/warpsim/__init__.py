"""A cycle-level GPU simulator.

>>> import warpsim
>>> warpsim.run("vector_add", gpu="a100").launches[0].duration_ns
"""

from warpsim._commands import gpus, sweep
from warpsim._core import __version__
from warpsim._errors import Error, InputError, ProgramFault, SimulationWarning, ToolFailure
from warpsim._regions import timed, untimed
from warpsim._results import Launch, Run, Transfer
from warpsim._simulation import Options, launch, run
from warpsim._simulation import exec as exec  # not in __all__, so that importing * spares the built-in

__all__ = [
    "Error",
    "InputError",
    "Launch",
    "Options",
    "ProgramFault",
    "Run",
    "SimulationWarning",
    "ToolFailure",
    "Transfer",
    "__version__",
    "gpus",
    "launch",
    "run",
    "sweep",
    "timed",
    "untimed",
]
