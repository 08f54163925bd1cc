#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "admission/fixes/fixes.h"
#include "model/cluster.h"
#include "model/request.h"
#include "sbatch/steps.h"

namespace tollgate {

/// An option that a fix may append.
enum class Flag : std::uint8_t {
  nodes,
  ntasks,
  ntasks_per_node,
  cpus_per_task,
  cpus_per_gpu,
  mincpus,
  gpus,
  gres,
  gpus_per_task,
  gpus_per_socket,
  mem,
  mem_per_cpu,
  mem_per_gpu,
};

/// A request as its user typed it, worked back from what the controller received, and changes to that command line.
class CommandLineEdit {
 public:
  /// Borrows the cluster.
  CommandLineEdit(const Request& request, const Cluster& cluster);

  /// What the option says now; nothing if it is not given.
  [[nodiscard]] std::optional<std::int64_t> value_of(Flag flag) const;
  /// False for an option that the client would not take together with the others.
  [[nodiscard]] bool takes(Flag flag) const;
  void set(Flag flag, std::int64_t value);
  /// Leaves out what makes the job take whole nodes. False if there is nothing of the kind.
  bool share_nodes();

  /// What the controller would receive; nothing if the client would refuse.
  [[nodiscard]] std::optional<Request> received() const;
  /// What the controller would receive, with the options to add and to leave out for that.
  [[nodiscard]] std::optional<Fix> fix() const;

 private:
  /// One way in which a request may have been typed.
  struct Reading {
    client::Client client;
    client::ParsedOptions parsed;
  };

  CommandLineEdit(Reading reading, const Cluster& cluster) : cluster_(&cluster), reading_(std::move(reading)) {}

  [[nodiscard]] bool all_readings_give(const std::optional<Request>& result) const;
  [[nodiscard]] std::string spell(Flag flag) const;
  [[nodiscard]] Fix spell_out(Request result) const;

  const Cluster* cluster_;
  Reading reading_;
  /// There may be several, since the controller cannot tell srun from salloc, nor a typed count from a derived one.
  std::shared_ptr<const std::vector<Reading>> other_readings_;
  std::vector<std::pair<Flag, std::int64_t>> changes_;
  bool shares_nodes_ = false;
  Names dropped_;
};

}  // namespace tollgate
