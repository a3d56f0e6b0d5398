groups:
  - name: jupyter-resource-monitor
    rules:
      - alert: JupyterMemoryNearLimit
        expr: >
          jupyter_resource_memory_used_bytes
          / (jupyter_resource_memory_used_bytes + jupyter_resource_memory_available_bytes) > 0.9
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} has been near its memory limit for 5 minutes"
      - alert: JupyterKernelsRunOutOfMemory
        expr: increase(jupyter_resource_kernel_deaths_total{cause="out_of_memory"}[30m]) > 2
        annotations:
          summary: "Kernels on {{ $labels.instance }} keep running out of memory"
      - alert: JupyterCpuThrottled
        expr: avg_over_time(jupyter_resource_cpu_throttled_ratio[10m]) > 0.5
        for: 20m
        annotations:
          summary: "{{ $labels.instance }} is held back by its CPU limit"
      - alert: JupyterGpuHeldButIdle
        expr: >
          jupyter_resource_gpu_memory_own_bytes > 1e9
          and max_over_time(jupyter_resource_gpu_utilization_ratio[10m]) < 0.05
        for: 1h
        annotations:
          summary: "{{ $labels.instance }} holds GPU {{ $labels.gpu }} without using it"
      - alert: JupyterDiskAlmostFull
        expr: >
          jupyter_resource_disk_available_bytes / jupyter_resource_disk_limit_bytes < 0.05
          and jupyter_resource_disk_available_bytes < 2e9
        for: 10m
        annotations:
          summary: "{{ $labels.path }} on {{ $labels.instance }} is almost full"
