/* TG_CALL(result, name, (parameters)) for each call that the engine can make through the SPANK plugin. */

TG_CALL(void, say, (enum tg_log_level level, const char* line))
/* Names a hook in the debugging log. */
TG_CALL(void, trace, (const char* hook))
/* `value` names the option's value, and is NULL for a flag. */
TG_CALL(void, add_option,
        (struct tg_handle * handle, int index, const char* name, const char* value, const char* usage))
/* In a client, sets an entry of the request's `spank_env`; NULL takes it out. */
TG_CALL(bool, send_entry, (struct tg_handle * handle, const char* name, const char* value))

/* The rest are for slurmstepd. */

TG_CALL(bool, read_step, (struct tg_handle * handle, struct tg_step* step))
TG_CALL(bool, get_variable, (struct tg_handle * handle, const char* name, char* value, int room))
/* NULL unsets it. */
TG_CALL(void, set_variable, (struct tg_handle * handle, const char* name, const char* value))
/* The path of a file beside slurm.conf. It is never freed. */
TG_CALL(const char*, node_config_path, (const char* name))
/* Sends slurmctld one request, and fills in up to `room` components. Their number, or -1. The answer is never freed. */
TG_CALL(int, ask_controller, (uint32_t job_id, struct tg_job_run* runs, int room))

/* False, with nothing read, unless this is the very Slurm that the plugin was built for. */
TG_CALL(bool, read_step_record, (struct tg_handle * handle, struct tg_step_record* record))
/* These two are only for after that has succeeded. This gives false past the last. */
TG_CALL(bool, read_gres, (struct tg_handle * handle, int index, struct tg_gres* gres))
/* `name` is like "gres/gpu:h100". */
TG_CALL(bool, is_tracked, (const char* name))
