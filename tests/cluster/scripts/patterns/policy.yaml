version: 1
tables:
  shards: {"2": 2, "4": 1}
rules:
  - id: job-name
    during: submit
    when: '!job.name.matches("^[A-Za-z0-9_.:-]*$") || size(job.name) > 40 || job.name == "MAINT"'
    refuse: Choose another job name.

  - id: account-from-path
    during: submit
    let:
      name: job.work_dir.extract("^/scratch/([^/]+)")
    when: has(name)
    set: {account: "${name.lowerAscii()}"}

  - id: scratch-only
    during: submit
    let:
      files: '[job.work_dir + "/", job.output_file, job.error_file]'
    when: files.exists(path, has(path) && !path.matches("^/scratch/[^/]+/"))
    refuse: A job's files belong under /scratch.

  - id: fraction-to-shards
    during: submit
    let:
      type: job.gpu_type.extract(r"^([[:alnum:]]+)\.")
      fraction: job.gpu_type.extract(r"^[[:alnum:]]+\.(\d+)$")
    when: fraction in tables.shards && given.gpus_per_node == 1
    set: {gpus: null}
    add: {gres: "shard:${type}:${tables.shards[fraction]}"}

  - id: bad-fraction
    during: submit
    when: job.gpu_type.contains(".")
    refuse: Ask for one half or one quarter of a GPU, with --gres.

  - id: mail-address
    during: submit
    when: job.wants_mail && job.mail_user in ["", "%u@example.org"]
    set: {mail_user: "${user.name}@example.org"}

  - id: defaults
    default: {time: 1h, partition: [short, cpu, long, owner]}

  - id: qos-tier
    during: submit
    let:
      base: job.qos.replaceMatches("-(short|medium|long)$", "")
      tier: 'job.time <= 6h ? "short" : job.time <= 1d ? "medium" : "long"'
    set: {qos: "${base}-${tier}"}
    limit: {time: 7d}

  - id: keep-fitting
    during: submit
    let:
      open: cluster.partitions.filter(p, !has(p.allow_accounts) || job.account in p.allow_accounts)
      kept: job.partitions.filter(name, open.exists(p, p.name == name && job.time <= p.max_time))
    when: has(kept)
    set: {partition: "${kept}"}

  - id: fits
    during: submit
    when: job.time > partition.max_time || has(partition.allow_accounts) && !(job.account in partition.allow_accounts)
    refuse: This partition does not fit the job.
