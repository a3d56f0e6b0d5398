"""Checks replies against the OpenAPI document, which must also know every field that they hold."""

import json
from functools import cache
from importlib.resources import files


def document():
    return json.loads((files("jupyter_resource_monitor") / "_server/openapi.json").read_bytes())


def check(schema, reply):
    _validator(schema).validate(reply)
    return reply


@cache
def _validator(schema):
    from jsonschema import Draft202012Validator

    components = document()["components"]
    for each in components["schemas"].values():
        if "properties" in each:
            each.setdefault("additionalProperties", False)
    return Draft202012Validator(
        {"$ref": f"#/components/schemas/{schema}", "components": components}
    )
