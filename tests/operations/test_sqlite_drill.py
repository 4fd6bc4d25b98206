"""The crash drill, with two workers on one SQLite file."""
import subprocess
import sys

from ebb_support import EBB, SHARED, skip_without_shared

if __name__ == "__main__":
    skip_without_shared()
    drill = SHARED / "acceptance" / "crash_drill.py"
    sys.exit(subprocess.call([sys.executable, drill, EBB, "--workers", "2", "--settle", "60"]))
