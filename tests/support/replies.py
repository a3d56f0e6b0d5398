"""Changes what the server tells a page, for states that are slow or unsafe to bring about."""

import re
from contextlib import suppress

from playwright.sync_api import Error


def alter(page, route_name, change):
    """`change` is given each real reply of that route, and edits it in place."""

    def answer(route):
        with suppress(Error):  # The page may close while a poll is under way.
            reply = route.fetch().json()
            change(reply)
            route.fulfill(json=reply)

    page.route(re.compile(rf"/api/resources/v1/{route_name}(\?|$)"), answer)
