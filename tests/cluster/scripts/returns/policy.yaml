version: 1
partition_lists: refuse
tables:
  blocked: {file: blocked.txt}
  high_qos: {file: high-qos.txt}
rules:
  - id: blocked
    during: submit
    when: user.name in tables.blocked
    refuse: You cannot submit jobs at present.

  - id: account-and-partition
    during: submit
    when: '!has(given.account) || !has(given.partition)'
    refuse: Name an account and a partition.

  - id: high-qos
    during: submit
    when: given.qos == "high" && !(user.name in tables.high_qos)
    refuse: You are not on the list for the QOS high.

  - id: gpu-type
    during: submit
    when: has(given.gpus) && !(job.gpu_type in ["a100", "h100"])
    refuse: Name the type of GPU, a100 or h100.

  - id: notebooks
    during: submit
    when: job.partition != "inter" && job.script.contains("NOTEBOOK_PORT=")
    refuse: Notebooks run in inter alone.

  - id: no-components
    during: submit
    match: {partition: inter, heterogeneous: true}
    refuse: inter takes no heterogeneous jobs.

  - id: no-constraints
    during: submit
    match: {partition: inter}
    when: has(job.constraint_expression)
    refuse: inter takes no constraints.

  - id: qos-prefix
    during: submit
    when: '!job.qos.contains("_") && job.qos != "interactive" && size(job.partitions) == 1'
    set: {qos: "${job.partition}_${job.qos}"}

  - id: one-partition
    during: submit
    when: '!job.qos.contains("_") && job.qos != "interactive"'
    refuse: Name one partition only.
