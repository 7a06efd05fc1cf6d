"""The `jostle` command, without the viewer."""

import signal
import sys

from . import _core


def main() -> None:
    # Python would only note a Ctrl-C until the command returns.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.command(["jostle", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
