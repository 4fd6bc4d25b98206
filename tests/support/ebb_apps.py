"""Short applications for tests, whose imports follow from the kinds that they use."""
import json
import textwrap

from ebb_support import EbbTest

ALIASES = {
    "Collection": "collection", "Ndjson": "ndjson-codec", "Octet": "octet-codec", "RateLimit": "rate-limit",
    "JS": "javascript", "RecordStream": "record-stream", "Sse": "sse-codec",
    "Assert": "assert", "Cache": "cache", "CacheMemory": "cache-memory", "Console": "console",
    "Http": "http-server", "Idempotency": "idempotency", "JavaScript": "javascript",
    "KvStoreMemory": "kv-store-memory", "KvStoreSql": "kv-store-sql", "Lease": "lease",
    "PlainText": "plain-text-codec", "Run": "run",
    "Schedule": "scheduler", "Sql": "sql", "SQLite": "sqlite", "Stream": "stream", "Test": "test",
    "Timer": "timer"}


def application(text):
    """`text` is the rest of the application's document, and any documents after it."""
    used = ", ".join(f"{alias}: 'ebb:{name}'" for alias, name in ALIASES.items() if f" {alias}." in text)
    return f"kind: Telo.Application\nmetadata: {{name: App}}\nimports: {{{used}}}\n{textwrap.dedent(text)}"


def pipeline(items, *stages):
    """Targets that stream `items` through each resource of `stages`. The last step is named `end`."""
    text = f"targets:\n  - {{name: start, invoke: {{kind: Stream.Of, items: {items}}}}}\n"
    names = ["start", *(f"stage{index}" for index in range(1, len(stages))), "end"]
    for source, name, stage in zip(names, names[1:], stages):
        inputs = f"{{input: !cel steps.{source}.result.output}}"
        text += f"  - {{name: {name}, invoke: {stage}, inputs: {inputs}}}\n"
    return text


def expecting(expression, expected):
    """One more target after a pipeline."""
    inputs = f"{{actual: !cel '{expression}', expected: {expected}}}"
    return f"  - {{invoke: !ref Assert.equals, inputs: {inputs}}}\n"


def log_records(stderr):
    return [json.loads(line) for line in stderr.splitlines() if line.startswith("{")]


class AppTest(EbbTest):
    def write_app(self, text, name="telo.yaml"):
        return self.write(name, application(text))

    def passes(self, text, **options):
        done = self.ebb("run", self.write_app(text), **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def fails(self, text, *phrases, **options):
        done = self.ebb("run", self.write_app(text), **options)
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
        return done
