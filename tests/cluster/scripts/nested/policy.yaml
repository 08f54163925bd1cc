version: 1
partition_lists: refuse
tables:
  interactive_nodes: c[061-064]
rules:
  - id: route-gpus
    when: has(given.gpus) && job.gpu_type in ["", "a100", "h100"]
    default: {partition: '${has(job.gpu_type) ? job.gpu_type : "a100,h100"}'}

  - id: no-such-gpus
    during: submit
    when: has(given.gpus) && !partition.gpu_types.exists(type, job.gpu_type in ["", type])
    refuse: This partition has no such GPUs.

  - id: cpu-only
    during: submit
    when: '!has(given.gpus)'
    add: {constraints: cpuonly}

  - id: route-by-memory
    let:
      memory: max(given.memory_per_node, given.memory_per_cpu * job.cpus_per_task)
    when: '!has(given.gpus)'
    default:
      partition: '${memory > 500GiB ? "bigmem" : memory > 250GiB ? "wide,bigmem" : "cpu"}'

  - id: owners
    during: submit
    when: job.account.startsWith("chem") != (job.partition == "owner")
    refuse: This account may not use this partition.

  - id: avoid-interactive-nodes
    during: submit
    match: {partition: cpu}
    when: given.time > 8h
    add: {excluded_nodes: "${tables.interactive_nodes}"}

  - id: interactive-node-named
    during: submit
    match: {partition: cpu}
    when: given.time > 8h && job.required_nodes.exists(node, node in hosts(tables.interactive_nodes))
    refuse: Long jobs cannot have the interactive nodes.
