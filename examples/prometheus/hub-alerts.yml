groups:
  - name: jupyterhub-resources
    rules:
      - alert: HubMachineShortOfMemory
        expr: >
          jupyter_resource_machine_memory_available_bytes
          / jupyter_resource_machine_memory_total_bytes < 0.1
        for: 5m
        annotations:
          summary: "Machine {{ $labels.machine }} has under a tenth of its memory left"
      - alert: HubMachineShortOfCpu
        expr: jupyter_resource_machine_servers_waiting >= 3
        for: 10m
        annotations:
          summary: "{{ $value }} servers on machine {{ $labels.machine }} are waiting for a core"
      - alert: HubUsersRunOutOfMemory
        expr: >
          count(sum by (user) (
            increase(jupyter_resource_kernel_deaths_total{cause=~".*out_of_memory"}[30m])
          ) > 0) >= 3
        annotations:
          summary: "Kernels of {{ $value }} users ran out of memory in the last 30 minutes"
      - alert: HubHistoryNotStored
        expr: jupyter_resource_hub_storing == 0
        for: 10m
        annotations:
          summary: "The resources service cannot store its history"
