"""The JSON schema and the key reference are current, and the schema agrees with real declarations."""

import json

import jsonschema
import pytest
import yaml

from cwrap import reference
from cwrap.workflow import generation
from support import MODULES, ROOT, command

DECLARATIONS = sorted(
    path
    for folder in ("declarations", "examples", "tests")
    for path in (ROOT / folder).rglob("*.yaml")
    if not path.match("*.rules.yaml")
)


def validate(text, path=None):
    jsonschema.validate(yaml.safe_load(text), json.loads(reference.json_schema(generation.declared_keys(path))))


def test_the_committed_schema_and_reference_are_current():
    assert (ROOT / "docs/cwrap.schema.json").read_text() == command("schema").stdout
    assert (ROOT / "docs/keys.md").read_text() == reference.markdown(generation.declared_keys())


@pytest.mark.parametrize("path", DECLARATIONS, ids=lambda path: path.name)
def test_real_declarations_are_valid(path):
    assert validate(path.read_text(), path) is None


@pytest.mark.parametrize(
    "text",
    [
        "header: [a.h]",
        "functions: [{name: f, befor_call: x}]",
        "functions: [{name: f, arguments: [{arg: int x, layout: G}]}]",
        "functions: [{name: f, raises: {type: OSError}}]",
        "types: {T: {flags: maybe}}",
        (MODULES / "frameworks/portable.yaml").read_text(),  # it has a plugin's key
    ],
    ids=lambda text: text[:30],
)
def test_mistakes_are_invalid(text):
    with pytest.raises(jsonschema.ValidationError):
        validate(text)
