# promtool test rules alerts-test.yml. The server "user1" is in trouble, and "user2" is not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'jupyter_resource_memory_used_bytes{instance="user1"}', values: 95x90 }
      - { series: 'jupyter_resource_memory_available_bytes{instance="user1"}', values: 5x90 }
      - { series: 'jupyter_resource_memory_used_bytes{instance="user2"}', values: 50x90 }
      - { series: 'jupyter_resource_memory_available_bytes{instance="user2"}', values: 50x90 }
      - series: jupyter_resource_kernel_deaths_total{instance="user1",cause="out_of_memory"}
        values: 0 1 2 3x80
      - series: jupyter_resource_kernel_deaths_total{instance="user2",cause="crashed"}
        values: 0 1 2 3x80
      - { series: 'jupyter_resource_cpu_throttled_ratio{instance="user1"}', values: 0.9x90 }
      - { series: 'jupyter_resource_cpu_throttled_ratio{instance="user2"}', values: 0.9x5 0x85 }
      - { series: 'jupyter_resource_gpu_memory_own_bytes{instance="user1",gpu="0"}', values: 8e9x90 }
      - { series: 'jupyter_resource_gpu_utilization_ratio{instance="user1",gpu="0"}', values: 0x90 }
      - { series: 'jupyter_resource_gpu_memory_own_bytes{instance="user2",gpu="0"}', values: 8e9x90 }
      - { series: 'jupyter_resource_gpu_utilization_ratio{instance="user2",gpu="0"}', values: 1x90 }
      - { series: 'jupyter_resource_disk_available_bytes{instance="user1",path="/"}', values: 1e8x90 }
      - { series: 'jupyter_resource_disk_limit_bytes{instance="user1",path="/"}', values: 1e10x90 }
      - { series: 'jupyter_resource_disk_available_bytes{instance="user2",path="/"}', values: 1e10x90 }
      - { series: 'jupyter_resource_disk_limit_bytes{instance="user2",path="/"}', values: 1e12x90 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count by (instance, alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - { labels: '{instance="user1",alertname="JupyterMemoryNearLimit"}', value: 1 }
          - { labels: '{instance="user1",alertname="JupyterKernelsRunOutOfMemory"}', value: 1 }
          - { labels: '{instance="user1",alertname="JupyterCpuThrottled"}', value: 1 }
          - { labels: '{instance="user1",alertname="JupyterDiskAlmostFull"}', value: 1 }
    alert_rule_test:
      - alertname: JupyterGpuHeldButIdle
        eval_time: 70m
        exp_alerts:
          - exp_labels: { instance: user1, gpu: "0" }
            exp_annotations: { summary: user1 holds GPU 0 without using it }
