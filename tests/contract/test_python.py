"""The names that the package exports."""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import get_type_hints

import pytest

import jupyter_resource_monitor as package
from jupyter_resource_monitor import Gpu, Limits, Measurement, Usage

REQUIRED = inspect.Parameter.empty
# Each function's parameters as name, type and default, and then what it returns.
FUNCTIONS = {
    "limits": ([], Limits),
    "usage": ([], Usage),
    "workers": ([("memory_per_worker", int | float | str | None, None)], int),
    "measure": ([], Iterator[Measurement]),
    "load_ipython_extension": ([("shell", object, REQUIRED)], type(None)),
    "unload_ipython_extension": ([("shell", object, REQUIRED)], type(None)),
}
FIELDS = {
    Gpu: {
        "index": int,
        "uuid": str | None,
        "name": str | None,
        "memory_total": int | None,
        "memory_used": int | None,
        "utilization": float | None,
    },
    Limits: {
        "memory": int | None,
        "memory_source": str,
        "memory_enforced": bool,
        "cpu": float | None,
        "cpu_source": str,
        "cpu_enforced": bool,
        "gpus": tuple[Gpu, ...],
        "gpus_source": str,
        "problems": tuple[str, ...],
    },
    Usage: {
        "memory_used": int | None,
        "memory_available": int | None,
        "cpu_used": float | None,
        "gpus": tuple[Gpu, ...],
        "problems": tuple[str, ...],
    },
    Measurement: {
        "seconds": float | None,
        "peak_memory": int | None,
        "start_memory": int | None,
        "cores": float | None,
    },
}


def type_hints(subject):
    # A module may import the result classes only for the type checker.
    return get_type_hints(subject, localns={each.__name__: each for each in FIELDS})


def test_all_keeps_its_names():
    classes = {"Gpu", "Limits", "Measurement", "Usage"}
    assert set(package.__all__) >= classes | {"limits", "measure", "usage", "workers"}
    assert "__version__" in package.__all__
    assert isinstance(package.__version__, str)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_keeps_its_signature(name):
    function, (released, returned) = getattr(package, name), FUNCTIONS[name]
    hints, signature = type_hints(function), inspect.signature(function)
    parameters = list(signature.parameters.values())[: len(released)]
    assert [(each.name, hints[each.name], each.default) for each in parameters] == released
    assert all(each.kind is each.POSITIONAL_OR_KEYWORD for each in parameters)
    assert hints["return"] == returned
    signature.bind(*released)  # Raises if a new parameter has no default.


@pytest.mark.parametrize("result", FIELDS)
def test_a_result_keeps_its_fields(result):
    hints = type_hints(result)
    fields = {field.name: hints[field.name] for field in dataclasses.fields(result)}
    assert {name: fields.get(name) for name in FIELDS[result]} == FIELDS[result]


def test_measure_is_a_context_manager():
    with package.measure() as measurement:
        assert isinstance(measurement, Measurement)
