#include "slurm/shim/internal.h"

static const slurmctld_lock_t kClusterReadLocks = {.conf = READ_LOCK, .node = READ_LOCK, .part = READ_LOCK};

time_t tg_now(void) { return time(NULL); }

int64_t tg_steady_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * INT64_C(1000000000)) + now.tv_nsec;
}

char* tg_config_path(const char* name) { return get_extra_conf_path((char*)name); }

/* Only the controller in charge runs the thread that saves state, and starts it once the state is loaded. */
bool tg_in_charge(void) {
  return __atomic_load_n(&slurmctld_config.thread_id_save, __ATOMIC_RELAXED) &&
         !__atomic_load_n(&slurmctld_config.shutdown_time, __ATOMIC_RELAXED);
}

time_t tg_last_partition_change(void) { return __atomic_load_n(&last_part_update, __ATOMIC_RELAXED); }

/* A controller that stops waits for its request threads, and then skips saving its state if any lock is still held.
 * So the holder counts as a request thread. */
bool tg_lock(slurmctld_lock_t locks) {
  server_thread_incr();
  if (!tg_in_charge()) {
    server_thread_decr();
    return false;
  }
  lock_slurmctld(locks);
  return true;
}

void tg_unlock(slurmctld_lock_t locks) {
  unlock_slurmctld(locks);
  server_thread_decr();
}

bool tg_lock_cluster(void) { return tg_lock(kClusterReadLocks); }

void tg_unlock_cluster(void) { tg_unlock(kClusterReadLocks); }

/* What `scontrol update` does, without a request that could reach another controller or wait on the network. */
const char* tg_set_billing_weights(const char* partition, const char* weights) {
  const slurmctld_lock_t locks = {.conf = READ_LOCK, .job = WRITE_LOCK, .node = WRITE_LOCK, .part = WRITE_LOCK};
  update_part_msg_t update;
  slurm_init_part_desc_msg(&update);
  update.name = (char*)partition;
  update.billing_weights_str = (char*)weights;
  if (!tg_lock(locks)) {
    return NULL;
  }
  const int code = update_part(&update, false);
  tg_unlock(locks);
  return code == SLURM_SUCCESS ? NULL : slurm_strerror(code);
}
