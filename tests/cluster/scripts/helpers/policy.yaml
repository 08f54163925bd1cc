version: 1
partition_lists: refuse
rules:
  - id: interactive-time
    during: submit
    let:
      longest: min(6h, min(cluster.partitions.filter(p, p.name in job.partitions).map(p, p.max_time)))
    match: {interactive: true}
    set: {time: "${min(given.time, longest)}"}

  - id: pack-gpus
    during: submit
    match: {partition: h100}
    when: given.gpus_per_node * given.nodes <= 8 * (given.nodes - 1)
    refuse: These GPUs fit on fewer nodes.

  - id: memory-floor
    during: submit
    let:
      memory: max(0GiB, given.memory_per_node, given.memory_per_cpu * job.cpus_per_task)
    match: {partition: bigmem}
    when: memory <= 256GiB
    refuse: bigmem is for jobs that state more than 256GiB.

  - id: fill-nodes
    during: submit
    let:
      tasks: 'has(given.tasks) ? given.tasks : given.nodes'
    match: {partition: [cpu, wide]}
    when: given.nodes > 1 && tasks * job.cpus_per_task < given.nodes * partition.cpus_per_node
    refuse: Use all cores of each node.

  - id: node-count
    during: submit
    match: {partition: wide}
    when: '!(job.max_nodes in [1, 2, 4, 8, 16, 32, 64, 128] && job.max_nodes == given.nodes)'
    refuse: In wide, --nodes must be one power of two.

  - id: switches
    during: submit
    match: {partition: wide}
    set: {switches: "${ceil(given.nodes / 8)}"}

  - id: watts
    during: submit
    let:
      nodes: 'has(given.nodes) ? given.nodes : 1'
      cores: '(has(given.tasks) ? given.tasks : nodes) * job.cpus_per_task'
      gpus: 'has(given.gpus_per_node) ? given.gpus_per_node * nodes : 0'
    add: {licenses: "watts:${5 * cores + 300 * gpus}"}
