/* TG_CALL(result, name, (parameters)) for each call that the engine can make into slurmctld. */

/* These need no lock. */

TG_CALL(void, log, (bool is_error, const char* line))
/* The clock that Slurm dates jobs with. */
TG_CALL(time_t, now, (void))
/* Nanoseconds on a clock that is never set. */
TG_CALL(int64_t, steady_now, (void))
/* Replaces a string that Slurm owns with a copy of `text`. */
TG_CALL(void, assign, (char** field, const char* text))
TG_CALL(void, add_entry, (struct tg_entries * entries, const char* entry))
TG_CALL(struct tg_locations, read_locations, (void))
/* The path of a file beside slurm.conf; free it with `assign`. */
TG_CALL(char*, config_path, (const char* name))
/* This controller is not a standby, and has neither to finish starting nor begun to stop. */
TG_CALL(bool, in_charge, (void))
TG_CALL(time_t, last_partition_change, (void))
TG_CALL(time_t, last_job_change, (void))
/* Has the main scheduler run soon. */
TG_CALL(void, wake_scheduler, (void))
/* Under AuthInfo=use_client_ids a request says who its owner is. Visits their name and then each group's, the primary
   one first. */
TG_CALL(void, each_sent_name, (void (*visit)(void*, const char*), void* context, const struct tg_request* request))
/* Visits the same fields in the same order for any hook's request. */
TG_CALL(void, each_other_field,
        (void (*visit)(void*, const struct tg_other_field*), void* context, const struct tg_request* request))

/* These are for a thread of our own, since a hook holds Slurm's locks already. A lock gives false, and is not taken,
   unless the controller is in charge. */

/* Read locks on the configuration, the nodes and the partitions. */
TG_CALL(bool, lock_cluster, (void))
TG_CALL(void, unlock_cluster, (void))
/* The same, and the lock on jobs. */
TG_CALL(bool, lock_jobs, (bool to_write))
TG_CALL(void, unlock_jobs, (bool to_write))
/* Takes write locks of its own. Gives Slurm's error, or NULL. */
TG_CALL(const char*, set_billing_weights, (const char* partition, const char* weights))

/* These need the locks of lock_cluster. */

TG_CALL(struct tg_changes, last_changes, (void))
TG_CALL(struct tg_settings, read_settings, (void))
TG_CALL(bool, partition_has_node, (const struct tg_partition* partition, int index))
TG_CALL(bool, reservation_covers, (const struct tg_reservation* reservation, const struct tg_partition* partition))
TG_CALL(void, each_node, (void (*visit)(void*, const struct tg_node*), void* context))
TG_CALL(void, each_partition, (void (*visit)(void*, const struct tg_partition*), void* context))
TG_CALL(void, each_reservation, (void (*visit)(void*, const struct tg_reservation*), void* context))
TG_CALL(int, node_class_count, (void))
/* Visits no more than `most`. */
TG_CALL(void, each_node_class, (void (*visit)(void*, const struct tg_node_class*), void* context, int most))

/* Each of these takes the accounting cache's locks itself, and holds them while it visits. */

TG_CALL(bool, is_operator, (uint32_t uid))
TG_CALL(int, user_count, (void))
TG_CALL(void, each_user, (void (*visit)(void*, const struct tg_user*), void* context))
/* Visits nothing for a user whom the database does not know. */
TG_CALL(void, find_user, (void (*visit)(void*, const struct tg_user*), void* context, uint32_t uid))
/* Visits the association, if there is one, and then each QOS that it may use. */
TG_CALL(void, find_association,
        (void (*visit)(void*, const struct tg_association*), void (*visit_qos)(void*, const char*), void* context,
         uint32_t uid, const char* account, const char* partition))
/* The account, and then each above it. Nothing if there is no such account. */
TG_CALL(void, each_account_in_line, (void (*visit)(void*, const char*), void* context, const char* account))
/* All but root. */
TG_CALL(void, each_account, (void (*visit)(void*, const struct tg_account*), void* context))
/* Each account of the user's, and each that they coordinate. */
TG_CALL(void, each_membership, (void (*visit)(void*, const struct tg_membership*), void* context, uint32_t uid))
TG_CALL(void, each_qos, (void (*visit)(void*, const struct tg_qos*), void* context))
TG_CALL(void, each_tres, (void (*visit)(void*, const char*), void* context))

/* These need the lock on jobs. */

/* A count that changes whenever a submission becomes a job. */
TG_CALL(uint32_t, jobs_submitted, (void))
/* NULL if there is none. */
TG_CALL(struct tg_record*, find_job, (uint32_t id))
/* Those that have not ended. */
TG_CALL(void, each_job, (void (*visit)(void*, const struct tg_queued_job*), void* context))
TG_CALL(struct tg_queued_job, describe_queued, (const struct tg_record* job))
/* Fills `request` as if the job were being submitted as it now stands. It borrows the job's strings. */
TG_CALL(struct tg_job, describe_job, (struct tg_record * job, struct tg_request* request))
TG_CALL(struct tg_run, describe_run, (struct tg_record * job))
TG_CALL(struct tg_entries, spank_env_of, (const struct tg_record* job))
TG_CALL(struct tg_array, array_of, (struct tg_record * job))
/* Stores up to `room` components of the heterogeneous job that `job` is part of, and gives their number. */
TG_CALL(int, list_components, (const struct tg_record* job, struct tg_record** places, int room))
/* 0 for a job that is not heterogeneous. */
TG_CALL(uint32_t, component_number, (const struct tg_record* job))

/* These need it for writing. */

/* Sets --use-min-nodes, which no update can. */
TG_CALL(void, prefer_min_nodes, (struct tg_record * job))
/* Slurm keeps a copy of the job's GPUs with the DefCpuPerGPU of the partition where it first tried the job, and no
   update renews it. This has it make a new one. */
TG_CALL(void, forget_gpu_defaults, (struct tg_record * job))
/* In place of the last entry with that name. */
TG_CALL(void, put_spank_env, (struct tg_record * job, const char* entry))
/* Sets NAME=VALUE in the environment of the job or, since only that one is passed on, of its first component. */
TG_CALL(void, put_job_env, (struct tg_record * job, const char* entry))
TG_CALL(void, set_throttle, (struct tg_record * head, uint32_t throttle))
/* For a pending job. */
TG_CALL(void, set_time_limit, (struct tg_record * job, uint32_t minutes))
/* Holds a pending job as `scontrol hold` does, or gives its hold another mark and reason. */
TG_CALL(void, hold, (struct tg_record * job, const char* mark, const char* reason))
/* Takes the mark off and, if the job is held, releases it. `before` is the priority that it had. */
TG_CALL(void, release_hold, (struct tg_record * job, struct tg_priority before))

/* These are for the gate, and need the same. They take no other lock of Slurm's. */

TG_CALL(struct tg_allocation, allocation_of, (const struct tg_record* job))
/* For a job that the gate stops, since Slurm would go on showing them as the job's. */
TG_CALL(void, forget_allocation, (struct tg_record * job))
/* Only while Slurm is counting them, when it holds the lock on their names. */
TG_CALL(void, each_allocated_tres,
        (void (*visit)(void*, const struct tg_tres_count*), void* context, const struct tg_record* job))
/* Negative to have Slurm work it out from the weights. */
TG_CALL(void, set_billing, (struct tg_record * job, double billing))
