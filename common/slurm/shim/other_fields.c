/* The fields of Slurm's message that a script can write and no rule can. */
#include <string.h>

#include "slurm/shim/internal.h"

static uint64_t print_of_text(const char* text) {
  uint64_t print = 0;
  for (int index = 0; text && text[index] && index < 1024; index++) {
    print = (print * 131) + (unsigned char)text[index];
  }
  return print;
}

/* A script or an environment may be megabytes. Whoever changes one gives it another place or length. */
static uint64_t print_of_long_text(const char* text) { return text ? ((uintptr_t)text * 131) + strlen(text) : 0; }

static uint64_t print_of_environment(const job_desc_msg_t* message) {
  uint64_t print = 0;
  for (uint32_t index = 0; message->environment && index < message->env_size; index++) {
    print = (print * 131) + print_of_long_text(message->environment[index]);
  }
  return print;
}

void tg_each_other_field(void (*visit)(void*, const struct tg_other_field*), void* context,
                         const struct tg_request* request) {
  const job_desc_msg_t* it = request->message;
  const uint64_t read_flags = JOB_NTASKS_SET | JOB_CPUS_SET | USE_MIN_NODES | SPREAD_JOB;
  const struct tg_other_field fields[] = {
      {"acctg_freq", print_of_text(it->acctg_freq)},
      {"batch_features", print_of_text(it->batch_features)},
      {"bitflags", it->bitflags & ~read_flags},
      {"burst_buffer", print_of_text(it->burst_buffer)},
      {"clusters", print_of_text(it->clusters)},
      {"container", print_of_text(it->container)},
      {"cpu_freq_gov", it->cpu_freq_gov},
      {"cpu_freq_max", it->cpu_freq_max},
      {"cpu_freq_min", it->cpu_freq_min},
      {"delay_boot", it->delay_boot},
      {"end_time", it->end_time},
      {"environment", print_of_environment(it)},
      {"extra", print_of_text(it->extra)},
      {"immediate", it->immediate},
      {"max_cpus", it->max_cpus},
      {"mcs_label", print_of_text(it->mcs_label)},
      {"network", print_of_text(it->network)},
      {"priority", it->priority == 0 ? NO_VAL : it->priority}, /* rules know 0 as `hold` */
      {"script", print_of_long_text(it->script)},
      {"selinux_context", print_of_text(it->selinux_context)},
      {"site_factor", it->site_factor},
      {"std_in", print_of_text(it->std_in)},
      {"tres_bind", print_of_text(it->tres_bind)},
      {"tres_freq", print_of_text(it->tres_freq)},
      {"wait4switch", it->wait4switch},
  };
  for (size_t index = 0; index < sizeof fields / sizeof *fields; index++) {
    visit(context, &fields[index]);
  }
}
