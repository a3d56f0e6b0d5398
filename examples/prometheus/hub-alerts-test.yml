rule_files:
  - hub-alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: jupyter_resource_machine_memory_available_bytes{machine="a"}
        values: 50x9 5x20
      - series: jupyter_resource_machine_memory_total_bytes{machine="a"}
        values: 100x30
      - series: jupyter_resource_machine_servers_waiting{machine="a"}
        values: 1x9 4x20
      - series: jupyter_resource_hub_storing
        values: 1x9 0x20
      - series: jupyter_resource_kernel_deaths_total{user="user1", cause="out_of_memory"}
        values: 0+1x30
      - series: jupyter_resource_kernel_deaths_total{user="user2", cause="probably_out_of_memory"}
        values: 0x5 1x25
      - series: jupyter_resource_kernel_deaths_total{user="user3", cause="out_of_memory"}
        values: 0x15 1x15
      - series: jupyter_resource_kernel_deaths_total{user="user4", cause="crashed"}
        values: 0+1x30
    alert_rule_test:
      - { eval_time: 9m, alertname: HubMachineShortOfMemory }
      - { eval_time: 9m, alertname: HubMachineShortOfCpu }
      - { eval_time: 9m, alertname: HubUsersRunOutOfMemory }
      - { eval_time: 9m, alertname: HubHistoryNotStored }
      - eval_time: 25m
        alertname: HubMachineShortOfMemory
        exp_alerts:
          - exp_labels: { machine: a }
            exp_annotations: { summary: Machine a has under a tenth of its memory left }
      - eval_time: 25m
        alertname: HubMachineShortOfCpu
        exp_alerts:
          - exp_labels: { machine: a }
            exp_annotations: { summary: 4 servers on machine a are waiting for a core }
      - eval_time: 25m
        alertname: HubUsersRunOutOfMemory
        exp_alerts:
          - exp_annotations:
              summary: Kernels of 3 users ran out of memory in the last 30 minutes
      - eval_time: 25m
        alertname: HubHistoryNotStored
        exp_alerts:
          - exp_annotations: { summary: The resources service cannot store its history }
