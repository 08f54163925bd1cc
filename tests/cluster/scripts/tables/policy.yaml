version: 1
partition_lists: refuse
tables:
  by_user: {u3: teach-spot}
  by_account: {chem: chem-spot}
  reservation_of: {cpu: day-cpu, a100: day-gpu}
  share:
    a100: {cores: 16, memory: 120GiB}
    h100: {cores: 12, memory: 120GiB}
rules:
  - id: spot
    during: submit
    match: {comment: spot}
    set:
      qos: low
      account: >-
        ${user.name in tables.by_user ? tables.by_user[user.name]
        : user.default_account in tables.by_account ? tables.by_account[user.default_account]
        : "spot"}

  - id: portal-qos
    during: submit
    when: job.submit_host.startsWith("portal")
    set: {qos: interactive}

  - id: portal-reservation
    when: job.submit_host.startsWith("portal") && size(job.partitions) == 1 && job.partition in tables.reservation_of
    default: {reservation: "${tables.reservation_of[job.partition]}"}

  - id: default-time
    during: submit
    when: '!has(given.time)'
    set: {time: '${job.qos == "debug" ? 20m : 2h}'}

  - id: debug-reservation
    match: {qos: debug}
    default: {reservation: dbg}

  - id: reservation-qos
    during: submit
    let:
      needed: 'job.reservation == "dbg" ? "debug" : "resv"'
    when: has(job.reservation) && job.qos != needed
    refuse: This reservation needs --qos=${needed}.

  - id: cores-per-gpu
    during: submit
    let:
      cores: max(given.cpus_per_gpu, given.cpus_per_task / given.gpus_per_node)
    when: job.partition in tables.share && cores > tables.share[job.partition].cores
    refuse: That is too many cores for each GPU.

  - id: memory-per-gpu
    during: submit
    let:
      memory: max(given.memory_per_gpu, given.memory_per_node / given.gpus_per_node)
    when: job.partition in tables.share && memory > tables.share[job.partition].memory
    refuse: That is too much memory for each GPU.
