import re
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from jupyter_resource_monitor._common.units import MIB
from jupyter_resource_monitor._config.quantities import parse_bytes, parse_cores
from jupyter_resource_monitor._config.times import parse_duration, parse_moment
from jupyter_resource_monitor._os import procfs_formats as formats
from jupyter_resource_monitor._os.cgroup import hierarchy
from jupyter_resource_monitor._os.files import find_count, parse_count
from jupyter_resource_monitor._os.mountinfo import Mount, parse_mounts
from jupyter_resource_monitor._os.network import parse_net_dev

counts = st.integers(0, 2**64 - 1)
names = st.text(st.characters(exclude_characters="/\n\0"), min_size=1).filter(lambda s: s != "..")
paths = st.lists(names, max_size=4).map(lambda parts: "/" + "/".join(parts))
near_numbers = st.text("0123456789.,eE+-_ kKmMgGiBb%'", max_size=12)


@given(
    st.integers(1, 10**5),
    st.sampled_from("MGT"),
    st.sampled_from(["", "i", "B", "iB"]),
    st.booleans(),
)
def test_a_size_reads_back(number, prefix, suffix, lower):
    text = f" {number} {prefix}{suffix}"
    assert parse_bytes(text.lower() if lower else text) == number * 1024 ** (
        2 + "MGT".index(prefix)
    )


@given(st.integers(1, 10**6))
def test_millicores_and_decimals_agree(millis):
    assert parse_cores(f"{millis}m") == parse_cores(f"{millis / 1000}") == millis / 1000


@given(st.text() | near_numbers | st.floats() | st.integers())
def test_any_value_gives_a_sane_quantity_or_a_value_error(value):
    with suppress(ValueError):
        size = parse_bytes(value)
        assert size == 0 or MIB <= size < 2**62
    with suppress(ValueError):
        assert 0 <= parse_cores(value) <= 65536


@given(st.dictionaries(st.from_regex(r"[a-c_]{1,4}", fullmatch=True), counts))
def test_each_key_finds_its_own_line(table):
    text = "".join(f"{key} {count}\n" for key, count in table.items()).encode()
    assert {key: find_count(text, f"{key} ".encode()) for key in table} == table
    assert find_count(text, b"missing ") is None


@given(st.binary(max_size=15), st.integers(0, 2**22), counts)
def test_no_process_name_shifts_the_fields_of_stat(name, parent, start):
    fields = [parent, *[0] * 17, start, *[0] * 30]
    stat = formats.parse_stat(b"7 (" + name + b") S " + " ".join(map(str, fields)).encode())
    assert (stat.name, stat.state, stat.parent, stat.start_ticks) == (name, b"S", parent, start)


@given(st.sampled_from([b"RssAnon: 1 kB", b"Uid: 5", b"x"]), st.integers(0, 2**40))
def test_no_process_name_passes_for_a_line_of_status(name, size):
    status = formats.parse_status(b"Name:\t%s\nUid:\t7\t8\nRssAnon:\t%8d kB\n" % (name, size))
    assert (status.user, status.anonymous) == (7, size * 1024)


@given(st.lists(st.integers(0, 2**40), min_size=1))
def test_an_old_kernels_smaps_is_summed(sizes):
    text = b"".join(b"0-1 r-xp\nRss: 9 kB\nPss: %d kB\nPss_Dirty: 5 kB\n" % size for size in sizes)
    assert formats.parse_smaps(text) == (sum(sizes) * 1024, 0, None)


@given(
    st.dictionaries(
        st.from_regex(r"[A-Z_]+", fullmatch=True), st.from_regex(r"[ -~]*", fullmatch=True)
    )
)
def test_an_environment_reads_back(environment):
    text = "".join(f"{name}={value}\0" for name, value in environment.items())
    assert formats.parse_environment(text.encode()) == environment


@given(st.binary() | near_numbers.map(str.encode))
def test_junk_gives_no_figures(junk):
    assert formats.parse_stat(junk[:20]) is None
    assert formats.parse_status(junk).anonymous is None
    assert formats.parse_smaps(junk) is None
    assert parse_mounts(junk.decode("latin-1")) == []


@given(counts, st.sampled_from(["-{}", "+{}", "{}.5", "{} 1", "{}_0", "0x{}", "{}k", "{:021}"]))
def test_a_count_is_plain_digits_and_nothing_else(count, spoiled):
    assert parse_count(b" %d\n" % count) == count
    assert parse_count(spoiled.format(count).encode()) is None


@given(paths, paths)
def test_a_mount_reads_back_whatever_its_path(root, point):
    def escape(path):
        return re.sub(r"[ \t\n\\]", lambda match: f"\\{ord(match[0]):03o}", path)

    line = f"30 22 0:26 {escape(root)} {escape(point)} rw shared:4 - cgroup none rw,memory\n"
    assert parse_mounts(line) == [(root, point, "cgroup", ("rw", "memory"))]


@given(paths)
def test_a_membership_reads_back_whatever_its_path(path):
    assert hierarchy.parse_memberships(f"4:cpu,cpuacct:{path} (deleted)\n0::{path}\n") == {
        "cpu": path,
        "cpuacct": path,
        "": path,
    }


@given(*[st.lists(st.sampled_from(["a", "ab", ".."]), max_size=4)] * 2)
def test_no_level_lies_above_the_mount_point(path, root):
    mount = Mount("/" + "/".join(root), "/cg", "cgroup2", ())
    levels = hierarchy.locate("memory", {"": "/" + "/".join(path)}, [mount]).levels
    assert all(level.folder.startswith("/cg") and ".." not in level.folder for level in levels)
    assert not levels or levels[-1].folder == "/cg"


@given(
    st.dictionaries(st.from_regex(r"[a-z0-9.:]{1,8}", fullmatch=True), st.tuples(counts, counts))
)
def test_network_counters_read_back(table):
    zeros = " 0" * 7
    lines = [
        f"{name:>6}:{received}{zeros} {sent}{zeros}\n" for name, (sent, received) in table.items()
    ]
    assert parse_net_dev("".join(["heading\n"] * 2 + lines).encode()) == table


@given(st.text() | st.text("0123456789:-.,hmsdTZ+ ", max_size=26) | st.floats() | st.integers())
def test_any_value_gives_a_sane_time_or_a_value_error(value):
    with suppress(ValueError):
        assert 0 <= parse_duration(value) < 1e9
    with suppress(ValueError):
        assert 1e9 <= parse_moment(value) < 1e11
