"""The `warpsim` command."""

import os
import signal
import sys

from warpsim._commands import PROGRAM


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(PROGRAM, ["warpsim", *sys.argv[1:]])


if __name__ == "__main__":
    main()
