"""A wall clock that a test can step, for the processes that it starts. Their steady clocks go on as they are."""
import glob
import sys
from pathlib import Path

from ebb_support import EBB


def skip_under_sanitizers():
    """Their own clock functions take the place of a preloaded library's."""
    if any(mark in Path(EBB).read_bytes() for mark in (b"__asan_init", b"__tsan_init")):
        print("skipped: libfaketime cannot be preloaded under a sanitizer")
        sys.exit(77)


class SteppingClock:
    def __init__(self, folder):
        libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
        assert libraries, "install the package libfaketime"
        self.file = folder / "clock"
        self.env = {"LD_PRELOAD": libraries[0], "FAKETIME_TIMESTAMP_FILE": str(self.file), "FAKETIME_NO_CACHE": "1",
                    "FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0"}
        self.offset = 0
        self.step(0)

    def step(self, seconds):
        self.offset += seconds
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{self.offset:+}\n")
        draft.replace(self.file)
