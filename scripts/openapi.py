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
from jupyter_resource_monitor._inspection.replies import Freed, Inspection
from jupyter_resource_monitor._sampling.level_changes import LevelChanged
from jupyter_resource_monitor._saving.replies import (
    Comparison,
    Restored,
    SaveResult,
    Saves,
)
from jupyter_resource_monitor._server.gpu_errors import GpuOutOfMemory
from jupyter_resource_monitor._server.handlers import API_ROOT
from jupyter_resource_monitor._server.replies import Measured, Processes, Runs, Usage

from .openapi_paths import Json, paths, ref

EVENTS = [LevelChanged, KernelDied, ProcessKilled, KernelInterrupted, ServerDied, ServerStopping]
EVENTS += [
    KernelPaused,
    KernelResumed,
    ProcessPaused,
    ProcessResumed,
    OutputDiscarded,
    KernelCulled,
    AllocationRefused,
    GpuOutOfMemory,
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
    replies += [SaveResult, Saves, Comparison, Restored, Measured]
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
            "oneOf": [ref(event.__name__) for event in EVENTS],
        },
        "Events": _object(
            "Oldest first: at most the last 100 changes of level and the last 100 others.",
            events={"type": "array", "items": ref("Event")},
        ),
        "History": _history(),
        "Update": _update(),
    }


def _update() -> Json:
    return _object(
        "One message of the `subscribe` websocket. `events` are those since the previous message. "
        "`history` begins with the last row of the previous message. `cluster` is in one "
        "message about every 5 s, or in each if they come less often.",
        usage=ref("Usage"),
        events={"type": "array", "items": ref("Event")},
        processes=ref("Processes"),
        history=ref("History"),
        cluster=ref("Cluster"),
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
        "paths": paths(),
        "components": {"securitySchemes": {"token": token}, "schemas": _schemas()},
    }


if __name__ == "__main__":
    path = Path(str(files("jupyter_resource_monitor") / "_server/openapi.json"))
    path.write_text(json.dumps(document(), indent=2) + "\n", "utf-8")
