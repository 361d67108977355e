"""Holds output to the published schema, and also refuses fields that the schema lacks."""

import functools
import json
import os
from pathlib import Path

import jsonschema
import pytest

PUBLISHED = json.loads((Path(__file__).resolve().parents[2] / "docs/output.schema.json").read_text())


def closed(schema):
    if isinstance(schema, dict):
        extra = {"additionalProperties": False} if "properties" in schema else {}
        return {**{key: closed(value) for key, value in schema.items()}, **extra}
    return schema


@functools.cache
def validator(name):
    definitions = closed(PUBLISHED["definitions"])
    return jsonschema.Draft7Validator({**definitions[name], "definitions": definitions})


def validate(document, name):
    validator(name).validate(document)


def validate_sarif(document):
    path = Path(os.environ.get("ACCEL_DOCTOR_SARIF_SCHEMA", "absent"))
    if not path.exists():
        pytest.skip("the SARIF schema was not downloaded; scripts/test does that")
    jsonschema.Draft4Validator(json.loads(path.read_text())).validate(document)
