#include "state/ledger_place.h"

#include "core/text.h"

namespace tollgate {

bool is_on_server(const std::filesystem::path& ledger) {
  return ledger.native().starts_with("postgresql://") || ledger.native().starts_with("postgres://");
}

Result<> check_ledger_name(std::string_view ledger) {
  const std::size_t scheme = ledger.find("://");
  const std::size_t at = ledger.rfind('@');
  if ((scheme != std::string_view::npos && at != std::string_view::npos && ledger.find(':', scheme + 1) < at) ||
      to_lower(ledger).find("password=") != std::string::npos) {
    return Error{"the ledger's address holds a password",
                 "put that in the file ~/.pgpass, or the one that PGPASSFILE names"};
  }
  if (scheme != std::string_view::npos && !is_on_server(ledger)) {
    return Error{"a ledger is a file, or an address that starts with postgresql://"};
  }
  return {};
}

std::filesystem::path collector_stem(const std::filesystem::path& ledger, const std::optional<StateFolder>& state) {
  if (!is_on_server(ledger)) {
    return ledger;
  }
  return state ? state->path() / "collector" : std::filesystem::path(kDefaultLedger).replace_filename("collector");
}

}  // namespace tollgate
