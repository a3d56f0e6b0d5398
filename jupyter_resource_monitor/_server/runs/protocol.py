"""Turns the messages of Jupyter's protocol into the starts, errors and ends of runs."""

from __future__ import annotations

import json
import time
from datetime import datetime
from typing import Any

from jupyter_client.jsonutil import parse_date

from ..._runs.cell_run import CellRun
from ..._runs.kernel_runs import KernelRuns, Request
from ..._runs.source import read_source
from ..._runs.stacks import Place, find_place, from_plain_text, from_traceback
from ..kernel_messages import Message

_OUTPUT = ("stream", "display_data", "update_display_data", "execute_result")
_LONGEST_ID, _LONGEST_TRACEBACK = 200, 100_000
_LATEST_SECONDS = 5
_PLAIN_TRACEBACK = (b"in run_code", b"Traceback (most recent call last)", b"MemoryError")


def follow(runs: KernelRuns, message: Message, *, shares_our_clock: bool) -> None:
    kind = message.type
    if kind in _OUTPUT and runs.current:
        runs.current.printed += len(message.content)
        _note_plain_traceback(runs.current, message.content)
    elif kind == "execute_request":
        _note_request(runs, *map(_read, message))
    elif kind in ("execute_input", "error", "execute_reply", "status"):
        header, parent, _, content = map(_read, message)
        moment = _moment(header) if shares_our_clock else time.time()
        if parent.get("msg_type") == "execute_request" and not parent.get("subshell_id"):
            _note_answer(runs, kind, parent["msg_id"], content, moment)


def _read(part: bytes) -> Any:
    return json.loads(part.decode(errors="replace"))


def _note_plain_traceback(run: CellRun, content: bytes) -> None:
    """With too little memory to format an error, IPython prints it and then its own failure."""
    if len(content) < _LONGEST_TRACEBACK and all(each in content for each in _PLAIN_TRACEBACK):
        first = str(_read(content).get("text")).partition("\nDuring handling")[0]
        if (place := find_place(from_plain_text(first), run.source, {})).line:
            run.failed_at = place


def _note_request(runs: KernelRuns, header: Any, _: Any, metadata: Any, content: Any) -> None:
    cell_id, code = metadata.get("cellId"), content.get("code")
    if isinstance(code, str) and not header.get("subshell_id"):
        is_cell = code.strip() and not content.get("silent") and content.get("store_history", True)
        cell_id = cell_id[:_LONGEST_ID] if isinstance(cell_id, str) else None
        source = read_source(code) if is_cell else None
        runs.request(header["msg_id"], Request(cell_id, source, time.time()))


def _note_answer(runs: KernelRuns, kind: str, request_id: str, content: Any, moment: float) -> None:
    run = runs.recent.get(request_id)
    if kind == "execute_input":
        count = content.get("execution_count")
        runs.begin(request_id, count if type(count) is int else None, content["code"], moment)
    elif kind == "error" and run:
        run.status = "interrupted" if content.get("ename") == "KeyboardInterrupt" else "error"
        stack = from_traceback(content.get("traceback", ()), run.cell.execution_count, run.source)
        run.failed_at = find_place(stack, run.source, {}) if stack else run.failed_at or Place()
    elif kind == "execute_reply" or content.get("execution_state") == "idle":
        if run and run.status == "ok" and content.get("status", "ok") != "ok":
            run.status = "error"
        if {"source": "ask_exit", "keepkernel": False} in (content.get("payload") or ()):
            runs.asked_to_exit = runs.asked_to_exit or request_id
        runs.end(request_id, moment)


def _moment(header: Any) -> float:
    """Return when it was sent. Some kernels give no fraction of a second, or the wrong zone."""
    now, date = time.time(), parse_date(header.get("date"))
    is_exact = isinstance(date, datetime) and date.microsecond
    sent = date.timestamp() if is_exact and isinstance(date, datetime) else now
    return sent if now - _LATEST_SECONDS < sent <= now else now
