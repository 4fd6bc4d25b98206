"""The `ebb` command of the wheel, and `python -m ebb`: the process becomes the binary that the package carries."""
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    # Python ignores these as it starts, and the binary would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    binary = str(Path(__file__).parent / "bin" / "ebb")
    os.execv(binary, [binary, *sys.argv[1:]])


if __name__ == "__main__":
    main()
