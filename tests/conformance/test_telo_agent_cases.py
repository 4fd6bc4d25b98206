"""Telo's test manifests for MCP and models. Their ports are fixed."""
import subprocess
import sys

from ebb_support import EBB, SHARED, skip_without_node, skip_without_shared

if __name__ == "__main__":
    skip_without_shared()
    skip_without_node()
    cases = SHARED / "conformance"
    sys.exit(subprocess.run([sys.executable, cases / "run_cases.py", EBB, cases / "telo-agents"]).returncode)
