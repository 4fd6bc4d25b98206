"""usage: saga.py kept|killed|drain"""
import os
import signal
import sys
from pathlib import Path

import ebb


@ebb.effect("file.create", recover=lambda undo: os.remove(undo.input))
def create(path, execution):
    Path(path).touch()


name = sys.argv[1]
if name == "drain":
    assert not ebb.drain()
else:
    with ebb.rollback_on_error(name=name):
        create(f"order-{name}.reserved")
        create(f"order-{name}.charged")
        if name == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
