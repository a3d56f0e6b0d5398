"""Writes the OpenAPI document. Its schemas come from the dataclasses of the replies."""

from __future__ import annotations

import json
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from jupyter_resource_monitor._cluster.cluster import ClusterReply
from jupyter_resource_monitor._common.figures import Level, Scope, Source
from jupyter_resource_monitor._deaths.events import (
    KernelCulled,
    KernelDied,
    ProcessKilled,
    ServerDied,
    ServerStopping,
)
from jupyter_resource_monitor._guard.events import (
    AllocationRefused,
    KernelInterrupted,
    KernelPaused,
    KernelResumed,
    OutputDiscarded,
    ProcessPaused,
    ProcessResumed,
)
from jupyter_resource_monitor._inspection.replies import LEFTOVER_KINDS, Freed, Inspection
from jupyter_resource_monitor._sampling.level_changes import LevelChanged
from jupyter_resource_monitor._saving.replies import (
    MOST_VARIABLES,
    Comparison,
    Restored,
    SaveResult,
    Saves,
)
from jupyter_resource_monitor._server.handlers import API_ROOT
from jupyter_resource_monitor._server.replies import Processes, Runs, Usage

Json = dict[str, Any]

EVENTS = [LevelChanged, KernelDied, ProcessKilled, KernelInterrupted, ServerDied, ServerStopping]
EVENTS += [
    KernelPaused,
    KernelResumed,
    ProcessPaused,
    ProcessResumed,
    OutputDiscarded,
    KernelCulled,
    AllocationRefused,
]
_PUBLIC_NAMES = {"GuardState": "Guard", "ProcessRow": "Process", "ClusterReply": "Cluster"}
_WORDS = {
    "Level": (Level, "How near to trouble a resource is."),
    "Source": (Source, "Where a limit comes from."),
    "Scope": (Scope, "What `used` covers: the cgroup that sets the limit, or our processes."),
}


class _Generator(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        return True  # A reply has every field, whether or not it has a default.

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def normalize_name(self, name: str) -> str:
        return _PUBLIC_NAMES.get(name) or super().normalize_name(name)

    def literal_schema(self, schema: Any) -> Json:
        name = next((n for n, (w, _) in _WORDS.items() if [*get_args(w)] == schema["expected"]), "")
        return {"x-ref": name} if name else super().literal_schema(schema)


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _object(description: str, **properties: Json) -> Json:
    required = list(properties)
    return {
        "type": "object",
        "description": description,
        "required": required,
        "properties": properties,
    }


def _schemas() -> Json:
    replies = [Usage, Processes, Runs, ClusterReply, Inspection, Freed, *EVENTS]
    replies += [SaveResult, Saves, Comparison, Restored]
    _, generated = TypeAdapter.json_schemas(
        [(reply, "serialization", TypeAdapter(reply)) for reply in replies],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Generator,
    )
    # pydantic would refuse a reference to a schema that it has not made itself.
    text = json.dumps(generated["$defs"]).replace('"x-ref": "', '"$ref": "#/components/schemas/')
    schemas = json.loads(text)
    added_by_the_log = {
        "id": {"type": "integer", "description": "Keeps rising, across restarts too."},
        "time": {"type": "number", "description": "When it was noticed, in Unix seconds."},
    }
    for schema in schemas.values():
        del schema["title"]
    for event in EVENTS:
        schemas[event.__name__]["properties"] |= added_by_the_log
        schemas[event.__name__]["required"] += added_by_the_log
    for name, (words, description) in _WORDS.items():
        schemas[name] = {"type": "string", "enum": get_args(words), "description": description}
    return schemas | {
        "Error": _object("Why a request was refused.", message={"type": "string"}),
        "Event": {
            "description": "Ignore a `type` that you do not know: more may be added.",
            "oneOf": [_ref(event.__name__) for event in EVENTS],
        },
        "Events": _object(
            "Oldest first: at most the last 100 changes of level and the last 100 others.",
            events={"type": "array", "items": _ref("Event")},
        ),
        "History": _history(),
        "Update": _update(),
    }


def _update() -> Json:
    return _object(
        "One message of the `subscribe` websocket. `events` are those since the previous message. "
        "`history` begins with the last row of the previous message. `cluster` is in one "
        "message about every 5 s, or in each if they come less often.",
        usage=_ref("Usage"),
        events={"type": "array", "items": _ref("Event")},
        processes=_ref("Processes"),
        history=_ref("History"),
        cluster=_ref("Cluster"),
    ) | {"required": ["usage", "events"]}


def _history() -> Json:
    def column(description: str) -> Json:
        return {"type": "array", "items": {"type": ["number", "null"]}, "description": description}

    return _object(
        "Columns of equal length, oldest first. A row that covers several samples holds each "
        "figure's maximum. The server also has a column for each field of `GET usage` that has an "
        "`x-history` name, in which `{}` is a disk's path, a GPU's label or a limit's resource. A "
        "kernel also has the running totals `cpu_seconds`, `core_wait_seconds` and "
        "`storage_wait_seconds`, and `memory_ceiling`, the most that it can have held since the "
        "previous row.",
        time={"type": "array", "items": {"type": "number"}, "description": "In Unix seconds."},
        step=column("The seconds that end at the row's time: 0 for one sample, null for a gap."),
        memory_used=column("As sampled."),
        memory_peak=column("The most since the previous row, spikes between samples included."),
        cpu_used=column("Cores."),
    ) | {"additionalProperties": column("One more figure.")}


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _parameter(name: str, description: str, **schema: object) -> Json:
    return {"name": name, "in": "query", "description": description, "schema": schema}


def _operation(
    name: str,
    summary: str,
    reply: Json,
    *parameters: Json,
    status: int | None = None,
    errors: dict[int, str] | None = None,
) -> Json:
    reasons = {403: "Not logged in, or not authorized for `resources`."}
    reasons |= {400: "The message names the field."} if parameters else {}
    responses = {status or (200 if "content" in reply else 204): reply} | {
        status: _json(reason, _ref("Error"))
        for status, reason in (reasons | (errors or {})).items()
    }
    return {
        "operationId": name,
        "summary": summary,
        "parameters": parameters,
        "responses": responses,
    }


def _get(name: str, summary: str, *parameters: Json, errors: dict[int, str] | None = None) -> Json:
    reply = _json(f"{summary}.", _ref(name))
    return {"get": _operation(f"get{name}", summary, reply, *parameters, errors=errors)}


def _in_a_kernel(name: str, summary: str, reply: str, errors: dict[int, str]) -> Json:
    kernel_id = _parameter("id", "Jupyter's kernel ID.", type="string")
    return _operation(
        name,
        summary,
        _json(f"{summary}.", _ref(reply)),
        kernel_id | {"in": "path", "required": True},
        errors={
            403: "Not authorized to write `resources` and to execute `kernels`, or to run code.",
            404: "There is no such kernel.",
            409: "The kernel is busy, and nothing was done.",
            413: "The body is larger than 1 MiB.",
            422: "This kind of kernel is not supported.",
            502: "The kernel failed, or its answer could not be read.",
            504: "The kernel did not answer within 30 seconds.",
            507: "Too little memory is left to ask the kernel safely, and nothing was done.",
        }
        | errors,
    )


def _kernel_paths() -> Json:
    def names(description: str, **item: object) -> Json:
        items = {"type": "string", **item}
        return {"type": "array", "maxItems": 100, "items": items, "description": description}

    wanted = {
        "leftovers": names("The kinds to clear.", enum=LEFTOVER_KINDS),
        "variables": names("In Python, each is deleted under all its names."),
    }
    body = _json("Garbage and caches are always freed.", {"type": "object", "properties": wanted})
    inspect = _in_a_kernel("inspectKernel", "What holds a kernel's memory", "Inspection", {})
    missing = {404: "There is no such kernel or variable, and nothing was done."}
    free = _in_a_kernel("freeKernel", "Free some of a kernel's memory", "Freed", missing)
    filters = [
        _parameter(
            "since", "Only those that ended since.", type="number", minimum=0, maximum=10**11
        ),
        _parameter("path", "Only those of kernels that had this notebook.", type="string"),
    ]
    kernel_id = _parameter("id", "Jupyter's kernel ID.", type="string") | {
        "in": "path",
        "required": True,
    }
    unknown = {404: "There is no such kernel, nor is one remembered."}
    of_one = _get("Runs", "The cells that a kernel has run", kernel_id, *filters, errors=unknown)
    return {
        "/runs": _get("Runs", "The cells that all kernels have run", *filters),
        "/kernels/{id}/runs": {"get": of_one["get"] | {"operationId": "getKernelRuns"}},
        "/kernels/{id}/inspect": {"post": inspect},
        "/kernels/{id}/free": {"post": free | {"requestBody": body | {"required": True}}},
    }


def _saving_paths() -> Json:
    def with_body(operation: Json, **fields: Json) -> Json:
        properties = {"id": {"type": "string", "minLength": 1}, **fields}
        body = _json(
            "Which save.", {"type": "object", "properties": properties, "required": ["id"]}
        )
        return {"post": operation | {"requestBody": body | {"required": True}}}

    forbidden = {403: "Not authorized to execute `kernels` too, or saving is turned off."}
    errors = forbidden | {
        404: "There is no such kernel, save or variable, and nothing was done.",
        409: "The kernel is busy, it was cancelled, or the save or its folder cannot be used.",
        504: "The kernel could not be reached.",
        507: "Too little memory or disk is left. The kernel and any earlier save are unchanged.",
    }
    path_id = _parameter("id", "Its ID.", type="string") | {"in": "path", "required": True}
    save = _in_a_kernel("saveVariables", "Save a kernel's variables", "SaveResult", errors)
    compare = _in_a_kernel("compareSave", "What to know before restoring", "Comparison", errors)
    restore = _in_a_kernel("restoreVariables", "Restore saved variables", "Restored", errors)
    names = {"type": ["array", "null"], "maxItems": MOST_VARIABLES, "items": {"type": "string"}}

    def delete(name: str, summary: str) -> Json:
        missing = forbidden | {404: "There is none.", 409: errors[409]}
        return {
            "delete": _operation(name, summary, {"description": "Done."}, path_id, errors=missing)
        }

    return {
        "/kernels/{id}/save": {"post": save},
        "/kernels/{id}/compare": with_body(compare),
        "/kernels/{id}/restore": with_body(
            restore, variables=names, overwrite={"type": ["boolean", "null"], "default": False}
        ),
        "/kernels/{id}/transfer": delete("cancelTransfer", "Cancel a kernel's save or restore"),
        "/saved": _get("Saves", "The saved variables", errors=forbidden),
        "/saved/{id}": delete("discardSave", "Discard a save"),
    }


def _paths() -> Json:
    time = {"type": "number", "minimum": 0, "maximum": 10**11}
    history = _get(
        "History",
        "Up to a week of figures",
        _parameter("since", "In Unix seconds.", **time),
        _parameter(
            "points", "The most rows wanted.", type="integer", minimum=1, maximum=5000, default=5000
        ),
        _parameter(
            "kernel_id", "One kernel's, instead of the server's.", type="string", maxLength=200
        ),
        _parameter(
            "format", "`Accept: text/csv` also gives CSV.", type="string", enum=["json", "csv"]
        ),
        errors={404: "That kernel has no history."},
    )
    history["get"]["responses"][200]["content"]["text/csv"] = {"schema": {"type": "string"}}
    pid = _parameter("pid", "The process.", type="integer", minimum=1, maximum=2**31 - 1)
    stop = _operation(
        "stopProcess",
        "Send SIGTERM to one of our processes, or to a whole job",
        {"description": "The signal was sent."},
        pid | {"in": "path", "required": True},
        _parameter("start_time", "As `GET processes` gave it.", **time) | {"required": True},
        _parameter("force", "Send SIGKILL instead.", type="boolean", default=False),
        _parameter("tree", "Stop its descendants too.", type="boolean", default=False),
        errors={
            403: "Not authorized, or it is a stranger, a kernel or the server.",
            404: "It is gone, or its PID was reused.",
        },
    )
    switches = {"enabled": {"type": "boolean"}, "refuse_allocations": {"type": "boolean"}}
    either = [{"type": "object", "properties": switches, "required": [name]} for name in switches]
    wanted = _json("The state wanted.", {"anyOf": either})
    end = _operation(
        "endPaused",
        "End a process that the guard has paused",
        {"description": "A kernel was sent SIGKILL. Any other gets SIGTERM first."},
        pid | {"in": "path", "required": True},
        errors={404: "The guard has paused no such process."},
    )
    exempt = _operation(
        "skipCheck",
        "Let a kernel run its next cell without the allocation check",
        {"description": "Nothing will be refused to that cell. The rest of the guard applies."},
        _parameter("id", "Jupyter's kernel ID.", type="string") | {"in": "path", "required": True},
        errors={
            403: "Not authorized, or `allow_user_guard` is false.",
            404: "There is no such kernel.",
        },
    )
    switch = _operation(
        "putGuard",
        "Switch the guard until the server stops, or `refuse_allocations` for good",
        _json("Its new state.", _ref("Guard")),
        errors={
            400: "The message names the field.",
            403: "Not authorized, or `allow_user_guard` is false.",
            413: "The body is larger than 1 MiB.",
        },
    ) | {"requestBody": wanted | {"required": True}}
    after = _parameter("after", "Only higher IDs.", type="integer", minimum=0, maximum=2**53)
    subscribe = _operation(
        "subscribe",
        "A websocket that sends figures and events as they change",
        _json("Each message is one of these.", _ref("Update")),
        after,
        _parameter(
            "interval",
            "About how many seconds to leave between samples. An event does not wait for it.",
            type="number",
            minimum=1,
            maximum=60,
            default=1,
        ),
        _parameter("processes", "Add `GET processes`.", type="boolean", default=False),
        _parameter("history", "Add the new rows of `GET history`.", type="boolean", default=False),
        _parameter("cluster", "Add `GET cluster`.", type="boolean", default=False),
        status=101,
        errors={403: "Not logged in, not authorized to read `resources`, or from another origin."},
    )
    itself = _operation("getOpenApi", "This document", _json("OpenAPI 3.1.", {"type": "object"}))
    return {
        "/usage": _get("Usage", "Use against the limits that apply"),
        "/subscribe": {"get": subscribe},
        "/history": history,
        "/processes": _get("Processes", "Our processes, and whose they are"),
        "/processes/{pid}": {"delete": stop},
        "/events": _get("Events", "What has happened", after),
        "/guard": _get("Guard", "Whether the guard is on") | {"put": switch},
        "/guard/paused/{pid}": {"delete": end},
        "/guard/unchecked/{id}": {"post": exempt},
        **_kernel_paths(),
        **_saving_paths(),
        "/cluster": _get("Cluster", "The nodes of the Ray cluster"),
        "/openapi.json": {"get": itself},
    }


def document() -> Json:
    description = (
        "Bytes, cores, seconds, and fractions from 0 to 1. Unknown is null, never 0. "
        "Later releases add fields; none is renamed or removed."
    )
    token = {"type": "http", "scheme": "bearer", "description": "The Jupyter server's token."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "jupyter-resource-monitor", "version": "1", "description": description},
        "servers": [{"url": API_ROOT}],
        "security": [{"token": []}],
        "paths": _paths(),
        "components": {"securitySchemes": {"token": token}, "schemas": _schemas()},
    }


if __name__ == "__main__":
    path = Path(str(files("jupyter_resource_monitor") / "_server/openapi.json"))
    path.write_text(json.dumps(document(), indent=2) + "\n", "utf-8")
