"""What a user's server and the hub's service must agree on."""

SERVICE_NAME = "resources"
ORIGIN_VARIABLE = "JUPYTER_RESOURCE_MONITOR_HUB_SERVICE"
"""Where the service listens, such as http://hub:10101. Without it a server sends nothing."""
REPORT_ROUTE = "api/v1/reports"
REPORT_VERSION = 1
MOST_EVENTS_IN_A_REPORT = 50

URGENT_SECONDS, CHANGED_SECONDS, UNCHANGED_SECONDS = 2, 15, 60
"""The time between reports: the least for a death, the least for a change, and the most."""
