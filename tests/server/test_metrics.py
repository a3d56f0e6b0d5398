import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import eventually
from tests.support.workloads import GIB


def scrape(server):
    families = text_string_to_metric_families(server.call("metrics"))
    return {
        (sample.name.removeprefix("jupyter_resource_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
        if sample.name.startswith("jupyter_resource_")
    }


def test_figures_and_deaths_are_exported_without_names(server, kernel):
    before = scrape(server)
    kernel.die("os._exit(1)")
    metrics = scrape(server)
    assert metrics["memory_limit_bytes",] == 2 * GIB > metrics["memory_used_bytes",] > 0
    deaths = [("kernel_deaths_total", cause) for cause in ("exited", "out_of_memory")]
    assert [metrics[each] - before[each] for each in deaths] == [1, 0]
    assert metrics["disk_available_bytes", str(server.root)] > 0
    assert server.usage()["deadline"] is None
    assert ("deadline_timestamp_seconds",) not in metrics, "An unknown figure is left out."
    assert "train" not in str(metrics)


@pytest.mark.slow
def test_a_scrape_is_no_activity_and_leaves_the_sampler_quiet(server):
    activity = server.call("api/status")["last_activity"]

    def scrapes_for_a_while_see_one_sample():
        times = set()
        for _ in range(6):
            times.add(scrape(server)["sample_timestamp_seconds",])
            time.sleep(0.5)
        return len(times) == 1

    eventually(scrapes_for_a_while_see_one_sample)
    assert server.call("api/status")["last_activity"] == activity
