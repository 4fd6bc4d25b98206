#!/usr/bin/python3
"""Prints docs/modules.md, made from each modules/*/module.yaml. `make docs` runs it."""
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[1]
HEAD = """# Module reference

Import a module as `Alias: ebb:NAME`, and write its kinds as `Alias.Kind`. A field in bold is required. A kind
also has the fields of the kind that it extends. `make docs` writes this page from the `module.yaml` files.
"""
Node = dict[str, Any]


def cell(text: object) -> str:
    return " ".join(str(text).split()).replace("|", "\\|")


def code(value: object) -> str:
    text = yaml.safe_dump(value, default_flow_style=True).removesuffix("...\n")
    return f"`{cell(text)}`"


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def type_of(schema: Node) -> str:
    if slot := schema.get("x-telo-ref"):
        return "ref to " + " or ".join(as_list(slot["kind"] if isinstance(slot, dict) else slot))
    if "enum" in schema:
        return ", ".join(map(code, schema["enum"]))
    if isinstance(schema.get("items"), dict):
        others = [name for name in as_list(schema.get("type", [])) if name != "array"]
        return " or ".join([*others, f"list of {type_of(schema['items'])}"])
    if "$ref" in schema:
        return str(schema["$ref"]).rsplit("/", 1)[1]
    if "type" in schema:
        return " or ".join(as_list(schema["type"]))
    return " or ".join(dict.fromkeys(map(type_of, schema.get("anyOf", schema.get("oneOf", []))))) or "any"


def rows(schema: Any, prefix: str = "") -> Iterator[str]:
    if not isinstance(schema, dict):
        return
    for name, field in schema.get("properties", {}).items():
        field = field if isinstance(field, dict) else {}
        bold = "**" if name in schema.get("required", []) else ""
        default = f" Default {code(field['default'])}." if "default" in field else ""
        meaning = cell(field.get("description", "")) + default
        yield f"| {bold}`{prefix}{name}`{bold} | {type_of(field)} | {meaning.strip()} |"
        yield from rows(field, f"{prefix}{name}.")
    if "properties" not in schema:  # "one or a list of them" has shown its fields already
        yield from rows(schema.get("items"), prefix.removesuffix(".") + "[].")
    yield from rows(schema.get("additionalProperties"), prefix + "*.")


def describe_kind(kind: Node) -> Iterator[str]:
    facts = ["Abstract."] if kind["kind"] == "Telo.Abstract" else []
    facts += [f"{key.capitalize()}: `{kind[key]}`." for key in ("capability", "extends") if key in kind]
    if codes := kind.get("throws", {}).get("codes"):
        facts.append("Throws " + ", ".join(f"`{name}`" for name in codes) + ".")
    yield f"### {kind['metadata']['name']}\n"
    yield " ".join([cell(kind["metadata"].get("description", "")), *facts]).strip() + "\n"

    schema = kind.get("schema", {})
    tables = {"Field": schema, **{f"In {name}": part for name, part in schema.get("$defs", {}).items()}}
    for title, key in (("Input", "inputType"), ("Output", "outputType"), ("Status", "status")):
        if isinstance(contract := kind.get(key), dict):
            tables[title] = contract.get("schema", contract)
    for title, part in tables.items():
        if lines := list(rows(part)):
            yield "\n".join([f"| {title} | Type | Meaning |", "|---|---|---|", *lines, ""])


def describe_module(path: Path) -> Iterator[str]:
    library, *documents = [each for each in yaml.load_all(path.read_text(), yaml.CSafeLoader) if each]
    exports = library.get("exports", {})
    yield f"## {path.parent.name}\n\n{cell(library['metadata'].get('description', ''))}\n"
    if resources := exports.get("resources"):
        yield "Ready to use: " + ", ".join(f"`{name}`" for name in resources) + ".\n"
    for kind in documents:
        name = kind["metadata"]["name"]
        if kind["kind"] in ("Telo.Definition", "Telo.Abstract") and name in exports.get("kinds", [name]):
            yield from describe_kind(kind)


if __name__ == "__main__":
    yaml.CSafeLoader.add_multi_constructor("!", lambda loader, tag, node: node.value)
    modules = sorted(ROOT.glob("modules/*/module.yaml"))
    print(HEAD, " · ".join(f"[{path.parent.name}](#{path.parent.name})" for path in modules) + "\n",
          *(part for path in modules for part in describe_module(path)), sep="\n", end="")
