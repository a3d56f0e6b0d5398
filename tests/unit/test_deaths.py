"""Who may claim a rise in the OOM killer's counter."""

import pytest

from jupyter_resource_monitor._model.builder import SnapshotBuilder
from jupyter_resource_monitor._model.deaths import Deaths
from jupyter_resource_monitor._model.sample import KernelExit, KernelInfo, OomKills
from tests.support.samples import SERVER, cgroup, sample, use
from tests.support.workloads import GIB, MIB

KERNEL, WORKER, OTHER = 200, 201, 300
INFO = {
    KERNEL: KernelInfo("a", "python3", state="busy", pid=KERNEL),
    OTHER: KernelInfo("b", "ir", pid=OTHER),
}


def story(*moments, counter="/job", cpu=0.9, strangers=0, age=0, new=()):
    """A moment is the living processes' MiB, the counter, and the exit statuses that came in.

    At the first, the processes are `age` seconds old, and the `new` kernels have yet to start.
    """
    builder, deaths, events, reaped = SnapshotBuilder(), Deaths(), [], set()
    for clock, (sizes, kills, statuses) in enumerate([*moments, (*moments[-1][:2], {})]):
        reaped |= statuses.keys()
        observation = builder.observe(
            sample(
                clock,
                processes=[use(SERVER, 0, parent=1)]
                + [
                    use(pid, size * MIB, KERNEL if pid == WORKER else SERVER, cpu)
                    for pid, size in sizes.items()
                ],
                processes_age=age if clock == 0 else 0,
                memory_limits=[cgroup(GIB, (sum(sizes.values()) + strangers) * MIB)],
                kernels=[
                    info._replace(pid=None) if pid in reaped else info
                    for pid, info in INFO.items()
                    if clock or pid not in new
                ],
                kernel_exits=[KernelExit(INFO[pid], status) for pid, status in statuses.items()],
                oom_kills=OomKills(kills, counter),
            )
        )
        events += deaths.update(observation)
    return [
        (getattr(e, "cause", "worker") + "?" * getattr(e, "probably_out_of_memory", 0), e.kernel_id)
        for e in events
    ]


def test_a_sigkill_with_a_rise_is_out_of_memory():
    assert story(({KERNEL: 900}, 4, {}), ({}, 5, {KERNEL: -9})) == [("out_of_memory", "a")]


def test_the_status_may_come_long_after_the_rise():
    moments = ({KERNEL: 900}, 0, {}), ({}, 1, {}), ({}, 1, {}), ({}, 1, {KERNEL: -9})
    assert story(*moments) == [("out_of_memory", "a")]


@pytest.mark.parametrize("status", [-9, 137])
@pytest.mark.parametrize("status_is_late", [False, True])
def test_a_kernel_may_be_killed_before_it_was_ever_measured(status, status_is_late):
    moments = ({}, 0, {}), *[({}, 1, {})] * status_is_late, ({}, 1, {KERNEL: status})
    assert story(*moments, new=[KERNEL]) == [("out_of_memory", "a")]


def test_a_kernel_that_can_never_be_measured_is_no_suspect():
    moments = ({}, 0, {}), ({}, 0, {}), ({}, 1, {}), ({}, 1, {}), ({}, 1, {OTHER: -9})
    assert story(*moments)[-1] == ("killed", "b")


def test_a_kernel_may_vanish_just_before_the_counter_shows_it():
    moments = ({KERNEL: 900}, 0, {}), ({}, 0, {}), ({}, 1, {}), ({}, 1, {KERNEL: -9})
    assert story(*moments) == [("out_of_memory", "a")]


def test_nor_is_it_then_robbed_by_a_helper_that_follows_it():
    moments = ({KERNEL: 900, WORKER: 12}, 0, {}), ({WORKER: 12}, 0, {}), ({}, 1, {KERNEL: -9})
    assert story(*moments) == [("out_of_memory", "a")]


def test_a_worker_that_may_have_finished_long_ago_does_not_rob_it():
    moments = ({KERNEL: 100, WORKER: 100}, 0, {}), ({}, 1, {KERNEL: -9})
    assert story(*moments, age=12) == [("out_of_memory", "a")]


def test_without_a_rise_it_is_at_most_probable():
    assert story(({KERNEL: 900}, 4, {}), ({}, 4, {KERNEL: -9})) == [("killed?", "a")]
    assert story(({KERNEL: 100}, 4, {}), ({}, 4, {KERNEL: -9})) == [("killed", "a")]


def test_one_rise_is_claimed_once():
    moments = ({KERNEL: 900, OTHER: 50}, 0, {}), ({}, 1, {OTHER: -9, KERNEL: -9})
    assert story(*moments) == [("killed?", "b"), ("out_of_memory", "a")]


def test_a_vanished_worker_claims_first():
    moments = ({KERNEL: 100, WORKER: 20}, 0, {}), ({}, 1, {KERNEL: -9})
    assert story(*moments) == [("worker", "a"), ("killed?", "a")]


def test_but_not_one_that_could_never_have_outgrown_the_kernel_that_ended_with_it():
    moments = ({KERNEL: 900, WORKER: 20}, 0, {}), ({}, 1, {KERNEL: -9})
    assert story(*moments) == [("out_of_memory", "a")]


def test_a_worker_may_vanish_just_before_the_counter_shows_it():
    moments = ({KERNEL: 100, WORKER: 800}, 0, {}), ({KERNEL: 100}, 0, {}), ({KERNEL: 100}, 1, {})
    assert story(*moments) == [("worker", "a")]


def test_a_worker_that_just_finishes_is_no_event():
    assert story(({KERNEL: 100, WORKER: 800}, 0, {}), ({KERNEL: 100}, 0, {})) == []


def test_an_unseen_victim_uses_up_its_rise():
    moments = (
        ({KERNEL: 100}, 0, {}),
        ({KERNEL: 100}, 1, {}),
        ({KERNEL: 100}, 1, {}),
        ({}, 1, {KERNEL: -9}),
    )
    assert story(*moments) == [("worker", "a"), ("killed", "a")]


def test_a_rise_in_the_machines_counter_alone_is_a_strangers():
    assert story(({KERNEL: 100}, 0, {}), ({KERNEL: 100}, 1, {}), counter=None) == []


def test_an_idle_helper_that_ends_with_the_kernel_does_not_rob_it():
    moments = ({KERNEL: 100, WORKER: 12}, 0, {}), ({}, 1, {KERNEL: -9})
    assert story(*moments, cpu=0) == [("out_of_memory", "a")]


def test_where_strangers_fill_the_cgroup_an_unseen_victim_is_theirs():
    assert story(({KERNEL: 80}, 0, {}), ({KERNEL: 80}, 1, {}), strangers=900) == []


def test_only_a_wrapper_scripts_exit_code_stands_for_a_signal():
    assert story(({KERNEL: 1, WORKER: 50}, 0, {}), ({}, 0, {KERNEL: 139})) == [("crashed", "a")]
    assert story(({KERNEL: 50}, 0, {}), ({}, 0, {KERNEL: 139})) == [("exited", "a")]


def test_a_victim_among_a_thousand_orphans_is_named():
    builder, deaths = SnapshotBuilder(), Deaths()
    orphans = [use(pid, MIB, parent=1) for pid in range(1000, 2000)]
    for clock, (living, kills) in enumerate([(orphans, 0), (orphans[:-1], 1), (orphans[:-1], 1)]):
        now = sample(clock, processes=living, oom_kills=OomKills(kills, "/job"))
        events = deaths.update(builder.observe(now))
    assert [(event.type, event.pid) for event in events] == [("process_killed", 1999)]
