#!/usr/bin/env python3
"""Run clang-tidy on each file that a build compiles, unless its preprocessed text has already passed."""
import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ebb-tidy"
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
# The build's own warnings are the compiler's to report.
KEPT_FLAGS = ("-D", "-I", "-std=")


def flags_of(command: str) -> list[str]:
    words = shlex.split(command)
    system = [f"-isystem{after}" for word, after in zip(words, words[1:]) if word == "-isystem"]
    return [word for word in words if word.startswith(KEPT_FLAGS) and word != "-DNDEBUG"] + system + ["-w"]


def tidy(source: str, flags: list[str], build: Path, settings: bytes) -> bool:
    # With comments, since NOLINT is one; without paths, so that any checkout can use the result.
    text = subprocess.run(
        ["clang++-19", "-E", "-P", "-C", f"-fmacro-prefix-map={ROOT}=.", *flags, source],
        cwd=build,
        capture_output=True,
    ).stdout
    stamp = PASSED / hashlib.sha256(settings + text).hexdigest()
    if stamp.exists():
        return True
    done = subprocess.run([*TIDY, source, "--", *flags], cwd=build, capture_output=True, text=True)
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve(), help="a configured build folder")
    parser.add_argument("folders", nargs="*", help="only the targets of these folders")
    arguments = parser.parse_args()
    build: Path = arguments.build

    units = json.loads((build / "compile_commands.json").read_text())
    if arguments.folders:
        prefixes = tuple(f"{base / folder}/" for folder in arguments.folders for base in (ROOT, build))
        units = [unit for unit in units if unit["file"].startswith(prefixes)]
    settings = (ROOT / ".clang-tidy").read_bytes() + subprocess.check_output([TIDY[0], "--version"])
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(int(os.environ.get("JOBS", os.cpu_count() or 1))) as pool:
        passed = list(
            pool.map(lambda unit: tidy(unit["file"], flags_of(unit["command"]), build, settings), units)
        )
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    sys.exit(not passed or not all(passed))


if __name__ == "__main__":
    main()
