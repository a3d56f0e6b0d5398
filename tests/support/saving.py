"""Saves and restores a real kernel's variables through the routes."""

from . import openapi
from .server import API
from .waiting import eventually


class Saving:
    def __init__(self, server, kernel):
        self._server, self.kernel, self.run = server, kernel, kernel.run

    def request(self, action, **body):
        """On a loaded machine an idle kernel can be so late that it counts as busy."""

        def ask():
            status, reply = self._server.request(
                f"{API}kernels/{self.kernel.id}/{action}", "POST", body
            )
            return "is busy" not in str(reply) and (status, reply)

        return eventually(ask)

    def save(self):
        return self._checked("SaveResult", *self.request("save"))

    def compare(self, save_id):
        return self._checked("Comparison", *self.request("compare", id=save_id))

    def restore(self, save_id, **options):
        return self._checked("Restored", *self.request("restore", id=save_id, **options))

    def _checked(self, schema, status, reply):
        assert status == 200, (status, reply)
        return openapi.check(schema, reply)


def saves(server):
    return openapi.check("Saves", server.call(API + "saved"))["saved"]


def reasons(rows):
    return {each["name"]: each["reason"] for each in rows}
