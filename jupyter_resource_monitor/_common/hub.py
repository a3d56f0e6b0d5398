"""What a user's server and the hub's service must agree on."""

from __future__ import annotations

import hmac

SERVICE_NAME = "resources"
URL_VARIABLE = "JUPYTER_RESOURCE_MONITOR_HUB_URL"
"""Where a server sends its reports. Without it a server sends nothing."""
KEY_VARIABLE = "JUPYTER_RESOURCE_MONITOR_HUB_KEY"
"""`SENDER.KEY`, which the hub gives to one server. The key opens nothing, and is never sent."""
REPORT_ROUTE = "api/v1/reports"
REPORT_VERSION = 1
MOST_EVENTS_IN_A_REPORT = 50

URGENT_SECONDS, CRITICAL_SECONDS, CHANGED_SECONDS, UNCHANGED_SECONDS = 2, 15, 30, 60
"""Between reports: after a death, while memory is critical, after a change, and at most."""


def sign(key: str, message: bytes) -> str:
    return hmac.new(key.encode(), message, "sha256").hexdigest()


def authorization(sender_and_key: str, report: bytes) -> str:
    """Return the header that proves whose this report is, and is of no use with any other."""
    sender, _, key = sender_and_key.partition(".")
    return f"signed {sender}.{sign(key, report)}"
