"""Says why work is slow, what the guard has paused, and what has died."""

from __future__ import annotations

from collections.abc import Iterator

from ..._common import text, wording
from . import amounts, names
from .report import Json

# A death is noticed up to 3 s after the last sample.
_OLD_SECONDS = 5
_BY_GUARD = "was ended by the memory guard as memory ran out"


def slowness(usage: Json) -> str | None:
    slowdown = usage["slowdown"]
    if not slowdown["cause"]:
        return None
    who = names.of_consumer(slowdown["consumer"]) if slowdown["consumer"] else "Work"
    what, advice = wording.WAITS.get(slowdown["cause"], wording.OTHER_WAIT)
    if slowdown["cause"] == "machine_busy" and (threads := slowdown["own_threads"]):
        advice = f"{threads} of your own workers or threads want one. Run fewer at once."
    return f"{who} waits {amounts.percent(slowdown['waiting'])} of the time {what}. {advice}"


def pauses(usage: Json, now: float) -> Iterator[str]:
    for pause in usage["guard"]["paused"] if "guard" in usage else ():  # Only a server has one.
        who = names.of_kernel(pause) if pause["is_kernel"] else _job(pause)
        yield (
            f"{who} was paused just before memory ran out. It goes on if you free some, and will "
            f"otherwise be ended in {amounts.age(pause['ends_at'] - now)}."
        )


def deaths(events: list[Json], now: float) -> list[tuple[str, str]]:
    """Return how long ago each was and what happened, newest first."""
    told = [(each.get("recorded_at") or each["time"], _death(each)) for each in events]
    return [
        (f"{amounts.age(now - time)} ago", sentence)
        for time, sentence in sorted(told, key=lambda each: -each[0])
        if sentence
    ]


def _death(event: Json) -> str | None:
    match event["type"]:
        case "kernel_died":
            module = event.get("crashed_in")
            inside = f", inside {module}" if module else ""
            how = f"{_ending(event)}{_where(event)}{inside}"
            return f"{names.of_kernel(event)} {how}.{_last_size(event)}"
        case "process_killed":
            how = wording.DEATHS["out_of_memory" if event["certain"] else "probably_out_of_memory"]
            how = _BY_GUARD if event["ended_by_guard"] else how
            return f"{_job(event)} {how}.{_last_size(event)}"
        case "allocation_refused":
            who, free = names.of_kernel(event), text.size(event["available"])
            return f"{who} was refused memory{_where(event)}, with {free} free."
        case "gpu_out_of_memory":
            return f"{names.of_kernel(event)} ran out of GPU memory{_where(event)}."
        case "kernel_interrupted":
            who = names.of_kernel(event)
            return f"{who} was interrupted{_where(event)} just before memory ran out."
        case "kernel_culled":
            idle = amounts.age(event["timeout"])
            return f"{names.of_kernel(event)} was shut down after {idle} without activity."
        case "server_died":
            used, limit = (text.size(event["memory"][name]) for name in ("used", "limit"))
            how = "ended" if event["certain"] else "seems to have ended"
            return f"An earlier server {how} abruptly while it was using {used} of {limit}."
    return None


def _where(event: Json) -> str:
    """A line that was only seen some time before is left out."""
    if not (count := event.get("execution_count")):
        return ""
    is_certain = event["line"] and event["cell"]["line_age"] == 0
    return f" on line {event['line']} of cell [{count}]" if is_certain else f" in cell [{count}]"


def _ending(event: Json) -> str:
    if event.get("remote"):
        how = wording.DEATHS.get(event["cause"], "died")
        return f"{how}, probably for lack of memory" if event["probably_out_of_memory"] else how
    status = event["signal_name"] or (
        f"signal {event['signal']}" if event["signal"] else f"exit code {event['exit_code']}"
    )
    if event["ended_by_guard"]:
        return _BY_GUARD
    if event["cause"] == "out_of_memory":
        return wording.DEATHS["out_of_memory"]
    if event["probably_out_of_memory"] or event["allocation_refused"]:
        return f"died ({status}), probably for lack of memory"
    if event["failed_to_start"]:
        return f"could not start ({status})"
    if disk := event["full_disk"]:
        return f"crashed ({status}), probably because {disk} was full"
    return f"{wording.DEATHS.get(event['cause'], 'died')} ({status})"


def _last_size(event: Json) -> str:
    if event["last_memory"] is None:
        return ""
    size = text.size(event["last_memory"])
    age = event["time"] - (event["last_memory_time"] or event["time"])
    # What the guard ends has been paused since it was measured.
    if age > _OLD_SECONDS and not event["ended_by_guard"]:
        return f" It held {size} when last measured, {amounts.age(age)} earlier."
    return f" It last held {size}."


def _job(event: Json) -> str:
    return names.of_job(event["program"] or event.get("name") or "A process", event)
