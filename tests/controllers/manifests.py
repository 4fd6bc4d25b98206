"""Writes an application from resources that refer to one another as Python objects."""
from functools import partial

import yaml

from acts import call, run_steps, zone

IMPORTS = {
    "Cast": "./kinds.yaml", "Assert": "ebb:assert", "Durable": "ebb:durable", "Effect": "ebb:effect",
    "Files": "ebb:durable-journal-file", "Local": "ebb:durable-local", "Run": "ebb:run", "Sql": "ebb:sql",
    "SQLite": "ebb:sqlite", "Stream": "ebb:stream"}


class Resource:
    """In another's fields it is a `!ref`, and that is enough to get it declared."""

    def __init__(self, kind, name, **fields):
        self.kind, self.name, self.fields = kind, name, fields

    def declaration(self):
        return {"kind": self.kind, "metadata": {"name": self.name}, **self.fields}


class Ref(str):
    """A `!ref` by name, to a resource that is declared elsewhere."""


class Cel(str):
    pass


Part, Job, Daemon, Db, Statement, Append, ReplayedAppend, Outdated = (
    partial(Resource, f"Cast.{kind}")
    for kind in ("Part", "Job", "Daemon", "Db", "Statement", "Append", "ReplayedAppend", "Outdated"))
Tx, SubTx, SubSubTx = (
    partial(Resource, f"Cast.{kind}", invoke=[zone("body", call("body"))]) for kind in ("Tx", "SubTx", "SubSubTx"))
Flow = partial(Resource, "Cast.Flow", invoke=[zone("steps", run_steps("steps"))])
Sequence = partial(Resource, "Run.Sequence")


def invoke(resource, inputs=None, name="call", **fields):
    """A step."""
    return {"name": name, "invoke": resource, "inputs": inputs or {}, **fields}


def application(resources, **fields):
    """Declares `resources` in their order, and then whatever they and the application's `fields` refer to."""
    declared = list(resources)

    def refer(dumper, resource):
        if resource not in declared:
            declared.append(resource)
        return dumper.represent_scalar("!ref", resource.name)

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data):
            return True

    Dumper.add_representer(Resource, refer)
    Dumper.add_representer(Ref, lambda dumper, name: dumper.represent_scalar("!ref", str(name)))
    Dumper.add_representer(Cel, lambda dumper, expression: dumper.represent_scalar("!cel", str(expression)))
    dump = partial(yaml.dump, Dumper=Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True)

    text = dump(fields)
    for resource in declared:  # it grows meanwhile
        text += "---\n" + dump(resource.declaration())
    imports = {alias: source for alias, source in IMPORTS.items() if f"kind: {alias}." in text}
    return dump({"kind": "Telo.Application", "metadata": {"name": "Case"}, "imports": imports}) + text
