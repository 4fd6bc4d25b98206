"""Telo's own test manifests, run unchanged where they lie."""
import subprocess
import sys

from ebb_support import EBB, SHARED, skip_without_shared

if __name__ == "__main__":
    skip_without_shared()
    cases = SHARED / "conformance"
    sys.exit(subprocess.run([sys.executable, cases / "run_cases.py", EBB, cases / "telo"]).returncode)
