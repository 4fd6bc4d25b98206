"""Where tests find the official MCP packages, and the Node.js that runs their conformance suite."""
import shutil
import subprocess
import sys
from pathlib import Path

from ebb_support import EBB, ROOT, skip_without_node

# A script in this folder can import the packages.
MCP_TESTS = ROOT / "tests" / "mcp"
PACKAGES = MCP_TESTS / "node_modules" / "@modelcontextprotocol"


def skip_without_packages():
    skip_without_node()
    if not PACKAGES.is_dir():
        print(f"skipped: {PACKAGES} is absent")
        sys.exit(77)


def conformance_command():
    """The command that runs the official suite. Ends the script as skipped where there is no Node.js 22."""
    skip_without_packages()
    for folder in (None, Path(EBB).parent / "node22" / "bin", ROOT / "build" / "node22" / "bin"):
        node = shutil.which("node", path=folder)
        if node and int(subprocess.check_output([node, "--version"], text=True)[1:].partition(".")[0]) >= 22:
            return [node, str(PACKAGES / "conformance" / "dist" / "index.js")]
    print("skipped: there is no Node.js 22 or later")
    sys.exit(77)
