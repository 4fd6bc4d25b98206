#!/usr/bin/python3
"""usage: schema_faults.py MANIFEST... Prints what an editor would find with the schema on standard input."""
import json
import sys

import jsonschema
import yaml

yaml.CSafeLoader.add_multi_constructor("!", lambda loader, tag, node: node.value)
schema = json.load(sys.stdin)
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
for path in sys.argv[1:]:
    with open(path) as manifest:
        for document in filter(None, yaml.load_all(manifest, yaml.CSafeLoader)):
            if fault := jsonschema.exceptions.best_match(validator.iter_errors(document)):
                print(f"{path}: {document['metadata']['name']}: {fault.message}")
