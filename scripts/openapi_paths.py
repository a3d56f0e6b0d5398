"""The routes of the OpenAPI document."""

from __future__ import annotations

from typing import Any

from jupyter_resource_monitor._inspection.replies import LEFTOVER_KINDS
from jupyter_resource_monitor._saving.replies import MOST_VARIABLES

Json = dict[str, Any]


def ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _parameter(name: str, description: str, **schema: object) -> Json:
    return {"name": name, "in": "query", "description": description, "schema": schema}


def _path_id(description: str = "Jupyter's kernel ID.") -> Json:
    return _parameter("id", description, type="string") | {"in": "path", "required": True}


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
        status: _json(reason, ref("Error")) for status, reason in (reasons | (errors or {})).items()
    }
    return {
        "operationId": name,
        "summary": summary,
        "parameters": parameters,
        "responses": responses,
    }


def _get(name: str, summary: str, *parameters: Json, errors: dict[int, str] | None = None) -> Json:
    reply = _json(f"{summary}.", ref(name))
    return {"get": _operation(f"get{name}", summary, reply, *parameters, errors=errors)}


def _in_a_kernel(name: str, summary: str, reply: str, errors: dict[int, str]) -> Json:
    return _operation(
        name,
        summary,
        _json(f"{summary}.", ref(reply)),
        _path_id(),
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
    unable = {404: "There is no such remote kernel.", 422: "It is not IPython on Python 3.10+."}
    measure = _in_a_kernel("measureKernel", "Start measuring a remote kernel", "Measured", unable)
    filters = [
        _parameter(
            "since", "Only those that ended since.", type="number", minimum=0, maximum=10**11
        ),
        _parameter("path", "Only those of kernels that had this notebook.", type="string"),
    ]
    kernel_id = _path_id()
    unknown = {404: "There is no such kernel, nor is one remembered."}
    of_one = _get("Runs", "The cells that a kernel has run", kernel_id, *filters, errors=unknown)
    return {
        "/runs": _get("Runs", "The cells that all kernels have run", *filters),
        "/kernels/{id}/runs": {"get": of_one["get"] | {"operationId": "getKernelRuns"}},
        "/kernels/{id}/inspect": {"post": inspect},
        "/kernels/{id}/measure": {"post": measure},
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
    path_id = _path_id("Its ID.")
    save = _in_a_kernel("saveVariables", "Save a kernel's variables", "SaveResult", errors)
    compare = _in_a_kernel("compareSave", "What to know before restoring", "Comparison", errors)
    restore = _in_a_kernel("restoreVariables", "Restore saved variables", "Restored", errors)
    names = {"type": ["array", "null"], "maxItems": MOST_VARIABLES, "items": {"type": "string"}}
    switch = {"type": ["boolean", "null"], "default": False}
    how_to_save = {"type": "object", "properties": {"keep_earlier": switch}}

    def delete(name: str, summary: str) -> Json:
        missing = forbidden | {404: "There is none.", 409: errors[409]}
        return {
            "delete": _operation(name, summary, {"description": "Done."}, path_id, errors=missing)
        }

    return {
        "/kernels/{id}/save": {"post": save | {"requestBody": _json("How to save.", how_to_save)}},
        "/kernels/{id}/compare": with_body(compare),
        "/kernels/{id}/restore": with_body(restore, variables=names, overwrite=switch),
        "/kernels/{id}/transfer": delete("cancelTransfer", "Cancel a kernel's save or restore"),
        "/saved": _get("Saves", "The saved variables", errors=forbidden),
        "/saved/{id}": delete("discardSave", "Discard a save"),
    }


def paths() -> Json:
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
        _path_id(),
        errors={
            403: "Not authorized, or `allow_user_guard` is false.",
            404: "There is no such kernel.",
        },
    )
    switch = _operation(
        "putGuard",
        "Switch the guard until the server stops, or `refuse_allocations` for good",
        _json("Its new state.", ref("Guard")),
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
        _json("Each message is one of these.", ref("Update")),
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
