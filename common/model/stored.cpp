#include "model/stored.h"

#include <algorithm>

#include "model/defaults.h"
#include "model/hostlist.h"

namespace tollgate {
namespace {

/// In order, and each once.
void tidy_stored_hosts(Request::Text& hostlist) {
  if (const auto hosts = expand_hostlist(hostlist.value_or("")); hosts && hostlist) {
    hostlist = compress_hostlist(*hosts);
  }
}

void drop_what_is_not_stored(Request& job, const Cluster& cluster, const Owner& owner, Instant now) {
  job.script = {};
  job.hold = false;
  if (job.begin <= now) {
    job.begin.reset();
  }
  if (job.tmp_disk == 0) {
    job.tmp_disk.reset();
  }
  if (job.mail_user == owner.name()) {
    job.mail_user.reset();
  }
  if (!cluster.allow_spec_resources_usage) {
    job.spec_cores = job.spec_threads = std::nullopt;
  }
  tidy_stored_hosts(job.excluded_nodes);
  if (!job.arbitrary_layout) {
    tidy_stored_hosts(job.required_nodes);
  }
}

}  // namespace

Request as_stored(Request job, const Cluster& cluster, const Owner& owner, Instant now) {
  drop_what_is_not_stored(job, cluster, owner, now);
  job.requeue = job.requeue.value_or(true);  // Slurm's default for JobRequeue
  job.min_nodes = job.min_nodes.value_or(1);
  if (job.spread && !job.max_nodes && job.tasks) {
    job.max_nodes = std::min(*job.tasks, cluster.node_count);
  }
  if (job.reboot || job.spec_cores || job.spec_threads) {
    job.sharing = Sharing::exclusive;
  }
  const Names partitions = effective_partitions(job, cluster);
  job.partition = join(partitions, ",");
  if (const Partition* first = partitions.empty() ? nullptr : cluster.find_partition(partitions.front())) {
    job.account = effective_account(job, cluster, owner);
    job.qos = effective_qos(job, cluster, owner, *first);
    job.time_limit = common_time(job, cluster, owner);
  }
  return job;
}

}  // namespace tollgate
