"""Compares a released type with a schema in today's OpenAPI document, however it is spelled."""

from .shapes import RELEASED, parse

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", type(None): "null"}


def follow(node, document):
    """Return what a `$ref` points to, with the keys that stand beside it."""
    if "$ref" not in node:
        return node
    target = document
    for key in node["$ref"].split("/")[1:]:
        target = target[key]
    return follow(target, document) | {key: node[key] for key in node if key != "$ref"}


def changes(type_text, schema, document):
    """Return each way in which the schema breaks the released type."""
    return list(_compare(parse(type_text), schema, document, type_text))


def _options(schema, document):
    """Return the schema's alternatives, each with one JSON type and at most one word."""
    schema = follow(schema, document)
    parts = schema.get("anyOf") or schema.get("oneOf")
    if parts or len(schema.get("allOf", [])) == 1:
        return [option for part in parts or schema["allOf"] for option in _options(part, document)]
    if words := [schema["const"]] if "const" in schema else schema.get("enum"):
        return [{"type": _JSON_TYPES[type(word)], "const": word} for word in words]
    types = schema.get("type", "anything")
    return [schema | {"type": each} for each in (types if isinstance(types, list) else [types])]


def _types(options):
    types = {option["type"] for option in options}
    return sorted(types - {"integer"} if "number" in types else types)  # An integer is a number.


def _compare(released, current, document, where):
    before, now = _options(released, RELEASED), _options(current, document)
    types_before, types_now = _types(before), _types(now)
    if types_before != types_now:
        yield f"{where} was {types_before}, and is {types_now}"
        return
    for old in before:
        # A union, such as Event, may gain members. The closest one stands for the released one.
        rivals = (new for new in now if new["type"] == old["type"])
        yield from min((list(_compare_one(old, new, document, where)) for new in rivals), key=len)


def _compare_one(old, new, document, where):
    if "const" in old and new.get("const") != old["const"]:
        yield f"{where} lost the word {old['const']}"
    if "items" in old:
        yield from _compare(old["items"], new.get("items", {}), document, f"{where}[]")
    for name, field in old.get("properties", {}).items():
        if name not in new.get("properties", {}):
            yield f"{where}.{name} is gone"
            continue
        if name in old["required"] and name not in new.get("required", []):
            yield f"{where}.{name} is no longer required"
        yield from _compare(field, new["properties"][name], document, f"{where}.{name}")
