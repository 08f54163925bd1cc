#include "acct/ledger/database.h"

#include <fmt/format.h>

namespace tollgate::acct {

std::string sql_text(std::string_view text) {
  std::string constant = "'";
  for (const char character : text) {
    constant.append(character == '\'' ? 2 : 1, character);
  }
  return constant + '\'';
}

void SqlStatement::run() {
  while (step()) {
  }
}

std::int64_t SqlStatement::scalar() {
  const std::int64_t value = step() ? integer(0) : 0;
  reset();
  return value;
}

std::int64_t Database::last_id(std::string_view table) {
  return prepare(fmt::format("SELECT max(id) FROM {}", table)).scalar();
}

std::string Database::setting(std::string_view name) {
  SqlStatement query = prepare("SELECT value FROM settings WHERE name = ?");
  return std::string(query.with(name).step() ? query.text(0) : "");
}

void Database::set(std::string_view name, std::string_view value) {
  if (setting(name) != value) {
    prepare("INSERT INTO settings VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value")
        .with(name, value)
        .run();
  }
}

}  // namespace tollgate::acct
