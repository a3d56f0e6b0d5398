import pytest

from jupyter_resource_monitor._common.untrusted import check
from jupyter_resource_monitor._hub.accounts import Account
from jupyter_resource_monitor._hub.reports import Report
from jupyter_resource_monitor._hub.servers import Servers
from tests.support.hub_reports import report

START = 1_800_000_000
ACCOUNT = Account(created=1000)


class Story:
    """Reports that arrive at given seconds after the service's start."""

    def __init__(self, stored=()):
        self.servers = Servers(START)
        self.servers.add_stored(stored)

    def report(self, second, user="user1", server="", **fields):
        sent = check(Report, report(**fields))
        self.servers.receive(user, server, ACCOUNT, sent, START + second)

    def at(self, second):
        """Returns the first server, as the service sees it then."""
        self.servers.find_silent(START + second)
        return next(iter(self.servers))


@pytest.fixture
def story():
    return Story()
