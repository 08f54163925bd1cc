#include <unordered_map>

#include "core/result.h"
#include "job_submit/service.h"
#include "slurm/visit.h"
#include "state/tree_history.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// Older changes are folded into the first, which has the whole tree.
constexpr std::size_t kTreeChangesKept = 1000;

/// Looks at Slurm's account tree, and notes what has changed for the collector. A change counts from the next second,
/// so the look comes just before that.
class TreeChore final : public Chore {
 public:
  explicit TreeChore(Service& service)
      : Chore("tollgate-tree", service.wakeups.tree, {.busy = 200ms, .offset = 900ms}),
        path_(service.folder.tree_history()) {}

 private:
  void step() override {
    const Instant now = current_instant();
    if (!slurm::in_charge()) {
      idle_at_ = now;
      return;
    }
    if (idle_at_) {
      // What changed while this controller was away holds for all of its runs.
      const Instant since = *std::exchange(idle_at_, std::nullopt);
      restore();
      note_changes(since);
    } else {
      // A run that started earlier in this second stays with the old parent.
      note_changes(now + 1s);
    }
    if (is_unwritten_) {
      or_throw(write_tree_history(path_, history_));
      is_unwritten_ = false;
    }
  }

  /// With a damaged file, the history begins again.
  void restore() {
    auto saved = read_tree_history(path_);
    history_ = saved ? std::move(*saved) : TreeHistory();
    parents_.clear();
    for (const auto& [since, changed] : history_) {
      for (const auto& [account, parent] : changed) {
        parents_[account] = parent;
      }
    }
  }

  void note_changes(Instant since) {
    std::string account;
    slurm::visit(slurm::plugin.each_account, [&](const tg_account* it) {
      account = it->name != nullptr ? it->name : "";
      const std::string_view parent = it->parent != nullptr ? it->parent : "";
      if (std::string& known = parents_[account]; known != parent) {
        known = parent;
        // A second change within one second must not erase the first.
        if (!history_[since].emplace(account, known).second) {
          history_[since + 1s][account] = known;
        }
        is_unwritten_ = true;
      }
    });
    while (history_.size() > kTreeChangesKept) {
      auto oldest = history_.extract(history_.begin());
      history_.begin()->second.merge(oldest.mapped());
    }
  }

  std::filesystem::path path_;
  TreeHistory history_;
  std::unordered_map<std::string, std::string> parents_;
  /// When the controller was last seen not to be in charge. It is absent once the tree has been looked at since.
  std::optional<Instant> idle_at_ = current_instant();
  bool is_unwritten_ = false;
};

}  // namespace

std::unique_ptr<Chore> tree_chore(Service& service) { return std::make_unique<TreeChore>(service); }

}  // namespace tollgate
