#pragma once

#include <string_view>
#include <vector>

#include "core/text.h"

namespace tollgate::cli {

/// Those who use some of the commands.
struct Readers {
  std::string_view heading;
  Names commands;
};

/// In the order of `--help`. Each command stands once.
inline const std::vector<Readers>& all_readers() {
  static const std::vector<Readers> kAll{
      {"For users", {"limits", "explain", "why", "balance", "price", "report", "export", "publish"}},
      {"For group leaders and the allocations office",
       {"statements", "grant", "transfer", "close", "refund", "correct", "move", "credit", "debit", "replay"}},
      {"For those who write the policy",
       {"init", "check", "test", "eval", "diff", "compare", "apply", "history", "rollback", "weights", "snapshot",
        "schema", "reference"}},
      {"For those who run the cluster",
       {"status", "doctor", "log", "collect", "import", "reconcile", "accounts", "clusters", "copy", "manual",
        "completion"}},
  };
  return kAll;
}

}  // namespace tollgate::cli
