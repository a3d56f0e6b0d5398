# promtool test rules alerts-test.yml. The server "ada" is in trouble, and "bob" is not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'jupyter_resource_memory_used_bytes{instance="ada"}', values: 95x90 }
      - { series: 'jupyter_resource_memory_available_bytes{instance="ada"}', values: 5x90 }
      - { series: 'jupyter_resource_memory_used_bytes{instance="bob"}', values: 50x90 }
      - { series: 'jupyter_resource_memory_available_bytes{instance="bob"}', values: 50x90 }
      - series: jupyter_resource_kernel_deaths_total{instance="ada",cause="out_of_memory"}
        values: 0 1 2 3x80
      - series: jupyter_resource_kernel_deaths_total{instance="bob",cause="crashed"}
        values: 0 1 2 3x80
      - { series: 'jupyter_resource_cpu_throttled_ratio{instance="ada"}', values: 0.9x90 }
      - { series: 'jupyter_resource_cpu_throttled_ratio{instance="bob"}', values: 0.9x5 0x85 }
      - { series: 'jupyter_resource_gpu_memory_own_bytes{instance="ada",gpu="0"}', values: 8e9x90 }
      - { series: 'jupyter_resource_gpu_utilization_ratio{instance="ada",gpu="0"}', values: 0x90 }
      - { series: 'jupyter_resource_gpu_memory_own_bytes{instance="bob",gpu="0"}', values: 8e9x90 }
      - { series: 'jupyter_resource_gpu_utilization_ratio{instance="bob",gpu="0"}', values: 1x90 }
      - { series: 'jupyter_resource_disk_available_bytes{instance="ada",path="/"}', values: 1e8x90 }
      - { series: 'jupyter_resource_disk_limit_bytes{instance="ada",path="/"}', values: 1e10x90 }
      - { series: 'jupyter_resource_disk_available_bytes{instance="bob",path="/"}', values: 1e10x90 }
      - { series: 'jupyter_resource_disk_limit_bytes{instance="bob",path="/"}', values: 1e12x90 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count by (instance, alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - { labels: '{instance="ada",alertname="JupyterMemoryNearLimit"}', value: 1 }
          - { labels: '{instance="ada",alertname="JupyterKernelsRunOutOfMemory"}', value: 1 }
          - { labels: '{instance="ada",alertname="JupyterCpuThrottled"}', value: 1 }
          - { labels: '{instance="ada",alertname="JupyterDiskAlmostFull"}', value: 1 }
    alert_rule_test:
      - alertname: JupyterGpuHeldButIdle
        eval_time: 70m
        exp_alerts:
          - exp_labels: { instance: ada, gpu: "0" }
            exp_annotations: { summary: ada holds GPU 0 without using it }
