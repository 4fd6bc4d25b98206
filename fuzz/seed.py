"""Fill FOLDER/TARGET/ with first inputs for each fuzz target, cut from the project's own manifests."""
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def seeds_in(manifest: str) -> Iterator[tuple[str, str]]:
    """Yield a target's name and an input for it."""
    yield "loader", manifest
    for expression in re.findall(r'!cel "(.*?)(?<!\\)"', manifest):
        yield "cel", expression
        yield "templates", f"before ${{{{ {expression} }}}} after"
    for line in re.findall(r".*\$\{\{.*", manifest):
        yield "templates", line
    for time in re.findall(r"\b\d+(?:\.\d+)?(?:ms|s|m|h|d)\b|\d{4}-\d\d-\d\dT[\d:.]+Z", manifest):
        yield "durations", time
    pairs = re.findall(r"^\s*(\w+): (\S.*)$", manifest, re.MULTILINE)[:8]
    yield "env", "".join(f"export {name.upper()}={value}\n" for name, value in pairs)
    yield "encoding", json.dumps({"pairs": dict(pairs), "sizes": [len(pairs), len(manifest) / 3, None]})


def all_seeds() -> Iterator[tuple[str, str]]:
    for folder in ("examples", "modules", "tests"):
        for path in (ROOT / folder).rglob("*.yaml"):
            yield from seeds_in(path.read_text(errors="replace"))
    cron_tests = (ROOT / "tests" / "modules" / "cron_test.cpp").read_text()
    for schedule in re.findall(r'"((?:[\w*/,#?-]+ ){4,5}[\w*/,#?-]+)"', cron_tests):
        yield "cron", schedule


def main(corpus: Path) -> None:
    for target, text in all_seeds():
        (corpus / target).mkdir(parents=True, exist_ok=True)
        (corpus / target / hashlib.sha1(text.encode()).hexdigest()).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
