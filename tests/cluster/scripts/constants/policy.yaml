version: 1
partition_lists: refuse
rules:
  - id: time-required
    during: submit
    when: '!has(given.time)'
    refuse: State a time limit with --time.

  - id: walltime
    during: submit
    limit: {time: 6d}

  - id: gpu-required
    during: submit
    match: {partition: [a100, h100]}
    when: '!has(given.gpus)'
    refuse: Jobs in this partition must ask for a GPU.

  - id: all-memory
    during: submit
    when: given.memory == 0
    refuse: State an amount of memory.
    except: {account: chem}

  - id: node-lists
    during: submit
    when: has(given.required_nodes) || has(given.excluded_nodes)
    refuse: --nodelist and --exclude are for staff.
    except: {user: [root, adm1]}

  - id: batch-only
    during: submit
    match: {partition: [long, wide], interactive: true}
    refuse: This partition takes batch jobs only.

  - id: short-batch
    during: submit
    match: {partition: inter, interactive: false}
    limit: {time: 15m}

  - id: array-size
    during: submit
    limit: {array_size: 1000}
