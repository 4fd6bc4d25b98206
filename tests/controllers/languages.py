"""How a manifest names each language's controllers, and which program runs it."""
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ebb_support import EBB, ROOT

HERE = Path(__file__).resolve().parent
SDK = ROOT / "sdk" / "typescript"


@dataclass(frozen=True)
class Language:
    name: str
    url: str  # all but the controller's name
    program: str
    source: Path | None = None  # what a host loads from beside the manifest


CPP = Language("cpp", "pkg:generic/ebb/", os.environ.get("CPP_ACTOR", str(ROOT / "build/tests/controllers/cpp_actor")))
PYTHON = Language("python", "pkg:telo/local/python?path=./actor.py#", EBB, HERE / "python" / "actor.py")


def compile_typescript(folder):
    """Builds the controllers in `folder`, as a project that has installed the SDK."""
    shutil.copytree(HERE / "typescript", folder, dirs_exist_ok=True)
    (folder / "node_modules").mkdir()
    (folder / "node_modules" / "ebb-sdk").symlink_to(SDK)
    (folder / "node_modules" / "@types").symlink_to(SDK / "node_modules" / "@types")
    if subprocess.run([SDK / "node_modules" / ".bin" / "tsc", "--project", folder]).returncode != 0:
        sys.exit("the TypeScript controllers do not compile")
    return Language("typescript", "pkg:telo/local/js?path=./actor.js#", EBB, folder / "actor.js")


def library(language, exceptions):
    """The text of kinds.yaml for `language`. `exceptions` maps a kind's name to another language."""
    def translate(document):
        kind = re.search(r"name: (\w+)", document)[1]
        return re.sub(r"pkg:generic/ebb/(\w+)", rf'"{exceptions.get(kind, language).url}\1"', document)

    return "---\n".join(map(translate, (HERE / "kinds.yaml").read_text().split("---\n")))
