"""What a kernel tells the page about itself. The two may be of different releases."""

from tests.support.waiting import eventually

from .shapes import faults


def test_a_kernel_sends_version_1(kernel):
    def report_is_whole():
        kernel.send("pass")
        while (message := kernel.receive())["msg_type"] != "jupyter_resource_monitor_report":
            pass
        report = message["content"]
        assert (message["channel"], message["parent_header"]) == ("iopub", {})
        assert (report["version"], faults("Report", report)) == (1, [])
        return report["gpus"] != []

    kernel.run("%load_ext jupyter_resource_monitor")
    # The first reports may come before the GPU has answered or the CPU has a rate.
    eventually(report_is_whole)
    kernel.run("%unload_ext jupyter_resource_monitor")
