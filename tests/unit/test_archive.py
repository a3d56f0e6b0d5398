"""The file of history, and what is deleted from its folder."""

import os
import random
import time

import pytest

from jupyter_resource_monitor._history.archive import (
    SUFFIX,
    Archive,
    read_archive,
    tidy,
    write_archive,
)
from jupyter_resource_monitor._history.history import Column
from jupyter_resource_monitor._history.timeline import Timeline

USED, MIB = Column("memory_used"), 2**20
EMPTY = Archive([], {}, [], [], {})


def timeline_of(times, columns=(USED,), value=float):
    timeline = Timeline()
    for moment in times:
        timeline.append(moment, {column: value(moment) for column in columns})
    return timeline


def rows(timeline):
    read = timeline.read([USED], 0, 5000)
    return list(zip(read.times, read.columns[USED], strict=True))


def test_earlier_rows_go_before_the_new_ones_and_old_ones_are_left_out(tmp_path):
    earlier, later = timeline_of(range(1000, 9000)), timeline_of(range(9100, 9110))
    write_archive(tmp_path / "file", EMPTY._replace(tiers=earlier.export()), 0)
    archive = read_archive(tmp_path / "file")
    later.restore(archive.tiers)
    assert rows(later) == [*rows(earlier), (9049.5, None), *((n, n) for n in range(9100, 9110))]
    recent = Timeline()
    recent.restore(archive.since(8000).tiers)
    assert rows(recent) == [(n, n) for n in range(8000, 9000)]


@pytest.mark.slow
def test_a_file_that_would_be_too_large_keeps_the_servers_own_figures(tmp_path):
    columns = [USED, *(Column("memory_used", str(number)) for number in range(440))]
    full = timeline_of(range(0, 90_000, 60), columns, lambda _: random.random())
    write_archive(tmp_path / "file", EMPTY._replace(tiers=full.export()), 0)
    assert (tmp_path / "file").stat().st_size < 5 * MIB
    assert list(read_archive(tmp_path / "file").tiers[0].columns) == [USED]
    assert os.listdir(tmp_path) == ["file"]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: b[:60], lambda b: b[:50] + b[51:]])
def test_damage_is_found(tmp_path, damage):
    write_archive(tmp_path / "file", EMPTY, 0)
    (tmp_path / "file").write_bytes(damage((tmp_path / "file").read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        read_archive(tmp_path / "file")


def test_only_our_own_files_are_deleted_when_they_expire_or_do_not_fit(tmp_path):
    now, events = time.time(), [{"noise": random.randbytes(2 * MIB).hex()}]
    for age, name in enumerate(["newest", "newer", "oldest"]):
        write_archive(tmp_path / f"{name}{SUFFIX}", EMPTY._replace(events=events), now + 99)
        os.utime(tmp_path / f"{name}{SUFFIX}", (now - age, now - age))
    write_archive(tmp_path / f"expired{SUFFIX}", EMPTY, now - 1)
    for name, age in {"notes.txt": 9e6, "later.v2.zip": 9e6, "a.draft": 9e3, "b.draft": 1}.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (now - age, now - age))
    tidy(tmp_path)
    kept = ["b.draft", "later.v2.zip", f"newer{SUFFIX}", f"newest{SUFFIX}", "notes.txt"]
    assert sorted(os.listdir(tmp_path)) == kept
