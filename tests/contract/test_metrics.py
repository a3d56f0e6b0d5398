"""The metrics on the server's /metrics, each after `jupyter_resource_`."""

from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import eventually

# Name, type and labels.
METRICS = """
sample_timestamp_seconds gauge
memory_used_bytes gauge
memory_limit_bytes gauge
memory_available_bytes gauge
memory_peak_bytes gauge
cpu_used_cores gauge
cpu_limit_cores gauge
cpu_throttled_ratio gauge
threads_used gauge
threads_limit gauge
network_send_bytes_per_second gauge
network_receive_bytes_per_second gauge
deadline_timestamp_seconds gauge
gpu_memory_used_bytes gauge gpu
gpu_memory_own_bytes gauge gpu
gpu_memory_total_bytes gauge gpu
gpu_utilization_ratio gauge gpu
disk_used_bytes gauge path
disk_limit_bytes gauge path
disk_available_bytes gauge path
kernel_deaths_total counter cause
guard_interrupts_total counter
process_kills_total counter
server_deaths_total counter
"""


def scrape(server):
    return [
        (sample.name.removeprefix("jupyter_resource_"), family.type, sample.labels)
        for family in text_string_to_metric_families(server.call("metrics"))
        for sample in family.samples
        if sample.name.startswith("jupyter_resource_")
    ]


def test_each_metric_keeps_its_name_type_and_labels(server, gpu):
    gpu.set(0, used=0)  # With none in use, it is known that none is ours.

    def all_are_there():
        usage = server.usage()
        # These two exist only in a cgroup that has a CPU quota or a pids.max.
        figures = {
            "cpu_throttled_ratio": usage["cpu"]["throttled"],
            "threads_limit": usage["pids"]["limit"],
        }
        found = {name: {kind, *labels} for name, kind, labels in scrape(server)}
        changed = [
            name
            for name, *released in map(str.split, METRICS.strip().splitlines())
            if figures.get(name, 0) is not None and not found.get(name, set()) >= set(released)
        ]
        assert changed == []
        return True

    eventually(all_are_there)


def test_deaths_are_counted_by_the_same_causes(server):
    causes = {
        labels["cause"] for name, _, labels in scrape(server) if name == "kernel_deaths_total"
    }
    assert causes >= {"out_of_memory", "killed", "crashed", "exited"}
