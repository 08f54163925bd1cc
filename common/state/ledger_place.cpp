#include "state/ledger_place.h"

#include <charconv>

#include "core/text.h"

namespace tollgate {
namespace {

/// libpq allows spaces round the equals sign, and any letter of a key as %XX.
bool has_password_key(std::string_view ledger) {
  std::string plain;
  for (std::size_t at = 0; at < ledger.size(); ++at) {
    const std::string_view digits = ledger.substr(at + 1, 2);
    unsigned char byte = 0;
    if (ledger[at] == '%' &&
        std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ec == std::errc()) {
      plain += static_cast<char>(byte);
      at += 2;
    } else {
      plain += ledger[at];
    }
  }
  std::erase(plain, ' ');
  return to_lower(plain).find("password=") != std::string::npos;
}

}  // namespace

bool is_on_server(const std::filesystem::path& ledger) {
  return ledger.native().starts_with("postgresql://") || ledger.native().starts_with("postgres://");
}

Result<> check_ledger_name(std::string_view ledger) {
  const std::size_t scheme = ledger.find("://");
  const std::size_t at = ledger.rfind('@');
  if ((scheme != std::string_view::npos && at != std::string_view::npos && ledger.find(':', scheme + 1) < at) ||
      has_password_key(ledger)) {
    return Error{"the ledger's address holds a password",
                 "put that in the file ~/.pgpass, or the one that PGPASSFILE names"};
  }
  // These would be taken for the names of files.
  const std::size_t slash = ledger.find('/');
  const bool lacks_scheme = slash != std::string_view::npos && ledger.find('@') < slash;
  const bool is_other_address = scheme != std::string_view::npos || lacks_scheme || ledger.starts_with("postgresql:") ||
                                ledger.starts_with("postgres:") || ledger.starts_with("host=") ||
                                ledger.starts_with("service=") || ledger.find("dbname=") != std::string_view::npos;
  if (is_other_address && !is_on_server(ledger)) {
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
