"""Reads the lists in released/ as JSON Schemas, and checks real values against them.

A line is `Name: type` or `Name.field: type`, with `?` after a field that may be absent. A type is
a JSON type, another name, a "word", `[a list's items]`, or several of these joined by `|`.
"""

import re
from pathlib import Path

from jsonschema import Draft202012Validator, validators

_JSON_TYPES = ("string", "integer", "number", "boolean", "object", "null")
# A later release may add words, so real values are checked only for their types.
_Validator = validators.extend(Draft202012Validator, {"const": lambda *_: ()})


def parse(text):
    options = [_parse_option(option) for option in re.findall(r"\[.*\]|[^|\s]+", text)]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _parse_option(text):
    if text.startswith("["):
        return {"type": "array", "items": parse(text[1:-1])}
    if text.startswith('"'):
        return {"type": "string", "const": text.strip('"')}
    return {"type": text} if text in _JSON_TYPES else {"$ref": f"#/components/schemas/{text}"}


def _read(file_name):
    schemas = {}
    for line in (Path(__file__).parent / "released" / file_name).read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        subject, type_text = line.split(": ")
        name, _, field = subject.partition(".")
        if not field:
            schemas[name] = parse(type_text)
            continue
        schema = schemas.setdefault(name, {"type": "object", "properties": {}, "required": []})
        schema["properties"][field.removesuffix("?")] = parse(type_text)
        if not field.endswith("?"):
            schema["required"].append(field)
    return schemas


OPENAPI_SCHEMAS = _read("openapi.txt")
RELEASED = {"components": {"schemas": OPENAPI_SCHEMAS | _read("other-json.txt")}}


def faults(type_text, value):
    """Return each way in which the value is not of the released type."""
    errors = _Validator(parse(type_text) | RELEASED).iter_errors(value)
    return [
        f"{cause.json_path}: {cause.message}"
        for error in errors
        for cause in error.context or [error]
    ]
