# A user has at most 8 GPUs in running and waiting jobs together. Submissions at the same instant can pass it.
version: 1
rules:
  - id: gpus-per-user
    during: submit
    when: job.gpus > 0 && user.running.gpus + user.pending.gpus + job.most.total_gpus * job.array_size > 8
    refuse: You may have 8 GPUs, and your other jobs have or wait for ${user.running.gpus + user.pending.gpus}.
  - id: no-more-gpus
    during: update
    when: job.most.gpus > old.most.gpus
    refuse: Submit a new job for more GPUs.
