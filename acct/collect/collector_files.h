#pragma once

#include "acct/collect/collector.h"
#include "core/descriptor.h"

// What a collector keeps on its own machine.
namespace tollgate::acct {

void say_on_stderr(const std::string& line);

/// See collector_stem.
[[nodiscard]] std::filesystem::path stem_of(const CollectOptions& options);

/// Throws Failure if another has it.
[[nodiscard]] Descriptor lock_out_other_collectors(const CollectOptions& options);

/// Writes the status when it has changed, and now and then as a sign of life.
class StatusWriter {
 public:
  explicit StatusWriter(const CollectOptions& options);

  /// Says what has changed on standard error. `is_away` is for a fault that is OutOfReach.
  void set_fault(const std::optional<std::string>& fault, bool is_away);
  void write();

  CollectStatus status;

 private:
  std::filesystem::path stem_;
  CollectStatus written_;
  bool is_failing_ = false;
};

}  // namespace tollgate::acct
