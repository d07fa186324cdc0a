"""The command line: parse, call the library, present. One command a file."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

from skyshrike.cli.signals import leave_on_signals
from skyshrike.files import remove_scratch


def main() -> NoReturn:
    _fill_closed_streams()
    leave_on_signals()  # before the other imports, so that Ctrl-C in them shows no traceback
    # A kernel that returns must not wait the default 5 ms for the interpreter's lock.
    sys.setswitchinterval(0.0002)
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin at start-up
    from skyshrike.cli.commands import run
    from skyshrike.cli.messages import open_standard_streams, show_library_notices

    open_standard_streams()
    show_library_notices()
    status = run(sys.argv[1:])
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):
            stream.flush()
    remove_scratch()  # of any thread that a failure has left at work
    os._exit(status)  # taking Numba apart would add a tenth to a small scan


def _fill_closed_streams() -> None:
    """Or the next file or socket to be opened would be taken for standard input or output."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
