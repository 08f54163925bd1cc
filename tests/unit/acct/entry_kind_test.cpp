#include <catch2/matchers/catch_matchers_string.hpp>

#include "core/file.h"
#include "office.h"

namespace tollgate::acct {
namespace {

/// The ledger has job 1. With no default here, a new kind needs a case.
void enter_one(EntryKind kind, Office& office) {
  switch (kind) {
    case EntryKind::charge:
      office.enter({{.job = "2"}});
      break;
    case EntryKind::refund:
      refund(office.ledger, of_job("1"), 1);
      break;
    case EntryKind::correction:
      correct_to(office.ledger, of_job("1"), 1, "");
      break;
    case EntryKind::count:
      break;
  }
}

TEST_CASE("each kind of entry can be made, is read back, and is in the manual") {
  const auto manual = read_file(TOLLGATE_SOURCE_DIR "/docs/formats.md");
  REQUIRE(manual);
  const std::size_t row = manual->find("| `kind` | `charge`");
  REQUIRE(row != std::string::npos);
  for (const EntryKindFacts& facts : kEntryKinds) {
    CAPTURE(std::string(facts.word));
    CHECK(&facts_of(facts.kind) == &facts);
    Office office;
    office.enter({TestRun()});
    enter_one(facts.kind, office);
    CHECK(office.ledger.entry(2).posting.kind == facts.kind);
    CHECK(manual->find(fmt::format("`{}`", facts.word), row) < manual->find('\n', row));
  }
}

TEST_CASE("a later release's kind of entry is not taken for another") {
  Office office;
  office.enter({TestRun()});
  office.ledger.database().execute("DROP TRIGGER entries_no_UPDATE; UPDATE entries SET kind = 'rebate'");
  CHECK_THROWS_WITH(office.entries(), "the ledger has an entry of the kind `rebate`; use a newer tollgate");
}

}  // namespace
}  // namespace tollgate::acct
