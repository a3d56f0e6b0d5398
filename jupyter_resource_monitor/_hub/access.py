"""Who may see which servers. It follows from a token's scopes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from .._common.hub import SERVICE_NAME

READ_SCOPE = "custom:resources:read"
ACCESS_SCOPE = f"access:services!service={SERVICE_NAME}"
ADMIN_SCOPE = "admin-ui"
"""An admin's token with this scope sees everyone. That of an admin's own server has none."""


@dataclass(frozen=True)
class Viewer:
    name: str
    is_admin: bool
    sees_everyone: bool
    users: frozenset[str]
    groups: frozenset[str]

    @classmethod
    def of(cls, model: Mapping[str, Any]) -> Viewer | None:
        """`model` is the hub's description of a token's owner. None if it may see nothing."""
        scopes = set(model["scopes"])
        users = _filters(scopes, f"{READ_SCOPE}!user=")
        groups = _filters(scopes, f"{READ_SCOPE}!group=")
        if not (users or groups or scopes & {READ_SCOPE, ACCESS_SCOPE, "access:services"}):
            return None
        is_admin = bool(model.get("admin")) and ADMIN_SCOPE in scopes
        own = {model["name"]} if model["kind"] == "user" else set()
        return cls(model["name"], is_admin, is_admin or READ_SCOPE in scopes, users | own, groups)

    @property
    def sees_others(self) -> bool:
        return self.sees_everyone or bool(self.groups or self.users - {self.name})

    def may_see(self, user: str, groups: Collection[str]) -> bool:
        return self.sees_everyone or user in self.users or not self.groups.isdisjoint(groups)


def _filters(scopes: Collection[str], prefix: str) -> frozenset[str]:
    return frozenset(scope.removeprefix(prefix) for scope in scopes if scope.startswith(prefix))
