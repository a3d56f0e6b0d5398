"""Changes what the server tells a page, for states that are slow or unsafe to bring about."""

import json
import re
import weakref
from contextlib import suppress

from playwright.sync_api import Error

SUBSCRIBE = re.compile(r"/api/resources/v1/subscribe")
_changes_by_page = weakref.WeakKeyDictionary()


def alter(page, route_name, change):
    """`change` is given each real reply of that route, and edits it in place.

    It is given the same from the websocket's messages. Call this before the page is loaded.
    """

    def answer(route):
        with suppress(Error):  # The page may close while a poll is under way.
            reply = route.fetch().json()
            change(reply)
            route.fulfill(json=reply)

    page.route(re.compile(rf"/api/resources/v1/{route_name}(\?|$)"), answer)
    if page not in _changes_by_page:
        changes = _changes_by_page[page] = {}
        page.route_web_socket(SUBSCRIBE, lambda socket: _relay(socket, changes))
    _changes_by_page[page][route_name] = change


def block_websocket(page):
    """As some proxies do, so that the page has to poll. Call this before the page is loaded."""
    page.route_web_socket(SUBSCRIBE, lambda socket: socket.close())


def _relay(socket, changes):
    def pass_on(text):
        message = json.loads(text)
        for name in changes.keys() & message.keys():
            changes[name](message if name == "events" else message[name])
        socket.send(json.dumps(message))

    socket.connect_to_server().on_message(pass_on)
