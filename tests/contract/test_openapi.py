"""The OpenAPI document that the server gives out."""

import jsonschema
import pytest

from tests.support.server import API

from .document import changes, follow
from .shapes import OPENAPI_SCHEMAS

# Each route's replies. All of them can also answer 403 with an Error.
REPLIES = {
    "get /usage": {"200": "Usage"},
    "get /history": {"200": "History", "400": "Error", "404": "Error"},
    "get /processes": {"200": "Processes"},
    "delete /processes/{pid}": {"204": None, "400": "Error", "404": "Error"},
    "get /events": {"200": "Events", "400": "Error"},
    "get /guard": {"200": "Guard"},
    "put /guard": {"200": "Guard", "400": "Error"},
    "get /cluster": {"200": "Cluster"},
    "get /openapi.json": {"200": "object"},
}
PARAMETERS = {
    "get /history": {
        "query since": "number",
        "query points": "integer",
        "query kernel_id": "string",
        "query format": '"json" | "csv"',
    },
    "delete /processes/{pid}": {
        "path pid": "integer",
        "query start_time": "number",
        "query force": "boolean",
    },
    "get /events": {"query after": "integer"},
}
REQUIRED_PARAMETERS = {"delete /processes/{pid}": {"path pid", "query start_time"}}


@pytest.fixture(scope="module")
def document(server):
    return server.call(API + "openapi.json")


def operation(document, route):
    method, path = route.split()
    return document["paths"][path][method]


def json_schema(body, document):
    return follow(body, document)["content"]["application/json"]["schema"]


@pytest.mark.parametrize("name", OPENAPI_SCHEMAS)
def test_a_schema_keeps_its_name_and_its_fields(document, name):
    assert changes(name, document["components"]["schemas"][name], document) == []


@pytest.mark.parametrize("route", REPLIES)
def test_a_route_keeps_its_replies(document, route):
    replies = operation(document, route)["responses"]
    for status, released in (REPLIES[route] | {"403": "Error"}).items():
        assert status in replies
        if released:
            assert changes(released, json_schema(replies[status], document), document) == []


@pytest.mark.parametrize("route", REPLIES)
def test_a_route_keeps_its_parameters_and_requires_no_more(document, route):
    listed = (follow(each, document) for each in operation(document, route).get("parameters", []))
    parameters = {f"{each['in']} {each['name']}": each for each in listed}
    for name, released in PARAMETERS.get(route, {}).items():
        assert changes(released, parameters[name]["schema"], document) == [], name
    required = {name for name, each in parameters.items() if each.get("required")}
    assert required <= REQUIRED_PARAMETERS.get(route, set())


def test_the_guard_is_switched_with_the_same_body(document):
    body = json_schema(operation(document, "put /guard")["requestBody"], document)
    assert changes("GuardChange", body, document) == []
    jsonschema.validate({"enabled": True}, follow(body, document))
