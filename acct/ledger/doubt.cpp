#include "acct/ledger/doubt.h"

#include <algorithm>
#include <array>

namespace tollgate::acct {
namespace {

struct StoredDoubt {
  Doubt doubt;
  std::string_view note;
};

// Ledgers hold these for ever. To reword one, put a new row above it, since a doubt's first row is the one written.
constexpr auto kStoredDoubts = std::to_array<StoredDoubt>({
    {Doubt::none, ""},
    {Doubt::gpus_hidden, "sacct does not show its GPUs, since AccountingStorageTRES lacks gres/gpu"},
    {Doubt::began_before_record,
     "it started before the controller's record of prices begins, so other prices may have been in force"},
});

}  // namespace

std::string_view note_for(Doubt doubt) { return std::ranges::find(kStoredDoubts, doubt, &StoredDoubt::doubt)->note; }

Doubt doubt_in(std::string_view note) {
  const auto found = std::ranges::find(kStoredDoubts, note, &StoredDoubt::note);
  return found == kStoredDoubts.end() ? Doubt::none : found->doubt;
}

}  // namespace tollgate::acct
