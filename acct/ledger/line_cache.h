#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "acct/ledger/account_tree.h"

namespace tollgate::acct {

/// Keeps what a pass over the ledger makes of each account's line, so that it walks the tree anew only after a move.
template <typename Link>
class LineCache {
 public:
  /// It borrows the tree, which must not change meanwhile.
  explicit LineCache(const AccountTree& tree) : tree_(&tree) {}

  /// `make` gives the links for the names of AccountTree::line_at. They are valid until the next call.
  const std::vector<Link>& at(std::string_view account, Instant time, const auto& make) {
    Kept& kept = kept_[std::string(account)];
    const std::size_t moves = tree_->moves_by(time);
    if (kept.moves != moves) {
      kept = {moves, make(tree_->line_at(account, time))};
    }
    return kept.links;
  }

 private:
  struct Kept {
    std::optional<std::size_t> moves;
    std::vector<Link> links;
  };

  const AccountTree* tree_;
  std::unordered_map<std::string, Kept> kept_;
};

}  // namespace tollgate::acct
