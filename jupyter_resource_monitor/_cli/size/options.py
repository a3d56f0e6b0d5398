"""The options that decide how a notebook is run."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

from .notebooks import Notebook


class NoKernelError(Exception):
    pass


@dataclass(frozen=True)
class Options:
    kernel: str | None
    timeout: float
    allow_errors: bool
    answers: Sequence[str]

    def kernel_for(self, notebook: Notebook) -> str:
        """Return the name of an installed kernel, or raise NoKernelError."""
        specs, language = KernelSpecManager(), notebook.language.lower()
        if name := self.kernel or notebook.kernel or ("python3" if "python" in language else None):
            try:
                specs.get_kernel_spec(name)
            except NoSuchKernel:
                missing = f'the kernel "{name}" is not installed'
                raise NoKernelError(f"{missing}; --kernel names another") from None
            return name
        for name, each in sorted(specs.get_all_specs().items()):
            if str(each["spec"].get("language")).lower() == language:
                return name
        missing = f"no kernel for {notebook.language} is installed"
        raise NoKernelError(f"{missing}; --kernel names another")

    def fingerprint(self, notebook: Notebook, *, asks: bool) -> str:
        """Return a hash of what would be run. The answers count only if the notebook `asks`."""
        cells = [(c.number, c.source, sorted(c.tags), c.saved_error) for c in notebook.cells]
        kernel = self.kernel or notebook.kernel or notebook.language
        facts = [cells, notebook.dropped, kernel, list(self.answers) if asks else None]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
