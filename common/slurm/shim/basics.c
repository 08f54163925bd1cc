/* What any of Slurm's programs can do, since sacct and slurmscriptd load some of the plugins too. */
#include "slurm/shim/internal.h"

void tg_log(bool is_error, const char* line) {
  if (is_error) {
    error("%s", line);
  } else {
    info("%s", line);
  }
}

void tg_assign(char** field, const char* text) {
  char* copy = xstrdup(text);
  xfree(*field);
  *field = copy;
}

struct tg_locations tg_read_locations(void) {
  return (struct tg_locations){slurm_conf.cluster_name, slurm_conf.state_save_location, slurm_conf.job_comp_loc};
}
