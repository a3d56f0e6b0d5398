import pytest

from jupyter_resource_monitor._config import declared_limits as declared
from jupyter_resource_monitor._config.quantities import parse_bytes, parse_cores
from tests.support.workloads import GIB, MIB


@pytest.mark.parametrize(
    "text",
    [
        *[2 * GIB, 2.0 * GIB, "2147483648", "2147483648.0", "2,147,483,648", "2_147_483_648"],
        *["2G", "2g", "2Gi", "2GB", "2 GiB", "2048m", "2097152K", "2,0G", "2 147 483 648 bytes"],
        *[" 2G ", '"2G"', "'2G'\r\n", "\u201c2G\u201d", "2\u00a0GiB", "\ufeff2G", "+2G"],
    ],
)
def test_ways_to_write_two_gibibytes(text):
    assert parse_bytes(text) == 2 * GIB


@pytest.mark.parametrize(
    ("text", "size"), [("2e9", 2 * 10**9), ("1.5 GiB", 1536 * MIB), ("0,500G", 512 * MIB), ("0", 0)]
)
def test_other_sizes(text, size):
    assert parse_bytes(text) == size


@pytest.mark.parametrize(
    "text",
    [
        *["1,024", "1,024M", "4", 2048, -1, "-1", "nan", float("nan"), "inf", "1e999", 10**400],
        *["lots", "2X", "G", "1.2.3G", "2G 4G", "1 2G", True, [2], 2**63, "\u0662G"],
    ],
)
def test_ambiguous_or_absurd_sizes_are_refused(text):
    with pytest.raises(ValueError, match=r"expected|ambiguous"):
        parse_bytes(text)


@pytest.mark.parametrize(
    "text", [0.5, "0.5", ".5", "0,5", "500m", "500M", " '0.5' ", "50%", "0.5 cores"]
)
def test_ways_to_write_half_a_core(text):
    assert parse_cores(text) == 0.5


@pytest.mark.parametrize("text", ["1,500", "-1", "nan", "2G", "1e-9", "1e9", "two"])
def test_ambiguous_or_absurd_core_counts_are_refused(text):
    with pytest.raises(ValueError, match=r"expected|ambiguous"):
        parse_cores(text)


HUB_AND_SLURM = {"MEM_LIMIT": "2G", "SLURM_MEM_PER_NODE": "1024"}


@pytest.mark.parametrize(
    ("settings", "environment", "expected"),
    [
        ({"ours": "4G", "theirs": 3 * GIB}, HUB_AND_SLURM, (4 * GIB, "config")),
        ({"ours": None, "theirs": lambda: "3G"}, HUB_AND_SLURM, (3 * GIB, "config")),
        ({"ours": 0, "theirs": 3 * GIB}, HUB_AND_SLURM, None),
        ({"ours": ""}, HUB_AND_SLURM, (2 * GIB, "environment")),
        ({}, HUB_AND_SLURM | {"MEM_LIMIT": "0"}, (GIB, "slurm")),
        ({}, {"SLURM_MEM_PER_CPU": "512", "SLURM_CPUS_ON_NODE": "6"}, (3 * GIB, "slurm")),
        ({}, {"SLURM_MEM_PER_GPU": "1024", "SLURM_GPUS_ON_NODE": "2"}, (2 * GIB, "slurm")),
        ({}, {"SLURM_MEM_PER_NODE": "0"}, None),
        ({}, {}, None),
    ],
)
def test_the_first_declaration_counts(settings, environment, expected):
    assert declared.read_memory(settings, environment) == (
        expected and declared.DeclaredLimit(*expected),
        (),
    )


def test_slurms_cpus():
    environment = {"SLURM_CPUS_ON_NODE": "8", "SLURM_CPUS_PER_TASK": "2"}
    assert declared.read_cpu({}, environment).limit[:2] == (8, "slurm")


def test_each_bad_declaration_names_itself_and_gives_way_to_the_next():
    environment = HUB_AND_SLURM | {"MEM_LIMIT": "lots\nmore"}
    limit, problems = declared.read_memory({"ours": lambda: 1 / 0}, environment)
    assert limit[:2] == (GIB, "slurm")
    assert [(problem.source, problem.message) for problem in problems] == [
        ("ours", "Ignored: it raised ZeroDivisionError: division by zero. It counts as unset."),
        ("MEM_LIMIT", 'Ignored "lots more": expected a size such as 2G. It counts as unset.'),
    ]
