#!/usr/bin/env python3
"""Print a valid application of about COUNT resources, for timing `ebb check`.

usage: generate_manifest.py COUNT > big.yaml

It is a ladder of diamonds, closed into a cycle and run in one transaction. Each rung has a statement that
requires that transaction, so the number of paths doubles with every four resources.
"""
import sys

HEAD = """\
kind: Telo.Application
metadata: { name: Ladder, version: 1.0.0 }
imports:
  Run: ebb:run
  Sql: ebb:sql
  SQLite: ebb:sqlite
targets: [{ invoke: !ref transaction }]
---
kind: SQLite.Connection
metadata: { name: db }
file: ":memory:"
---
kind: Sql.Transaction
metadata: { name: transaction }
connection: !ref db
steps: !ref fork0
"""

RUNG = """\
---
kind: Run.Sequence
metadata: {{ name: fork{rung} }}
steps:
  - {{ name: left, invoke: !ref left{rung} }}
  - {{ name: right, invoke: !ref right{rung} }}
---
kind: Run.Sequence
metadata: {{ name: left{rung} }}
steps:
  - {{ name: write, invoke: !ref write{rung}, inputs: {{ sql: SELECT {rung} }} }}
  - {{ name: next, when: !cel "steps.write.result.rowCount > 1", invoke: !ref fork{next} }}
---
kind: Run.Sequence
metadata: {{ name: right{rung} }}
steps:
  - {{ name: next, when: !cel "has(inputs.deeper)", invoke: !ref fork{next} }}
---
kind: Sql.Command
metadata: {{ name: write{rung} }}
transaction: !ref transaction
"""


def manifest(count: int) -> str:
    rungs = max(1, count // 4)
    return HEAD + "".join(RUNG.format(rung=rung, next=(rung + 1) % rungs) for rung in range(rungs))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].isdigit():
        sys.exit(__doc__)
    sys.stdout.write(manifest(int(sys.argv[1])))
