#include "acct/ledger/database.h"

#include <fmt/format.h>
#include <sqlite3.h>
#include <thread>

#include "core/result.h"
#include "core/text.h"

namespace tollgate::acct {
namespace {

[[noreturn]] void throw_database_failure(sqlite3* connection) {
  const char* file = sqlite3_db_filename(connection, "main");
  const std::string path = printable(file == nullptr ? "" : file);
  switch (sqlite3_errcode(connection)) {
    case SQLITE_BUSY:
      throw Failure(fmt::format("the ledger {} is locked: another program has held it for over {} s; try again later",
                                path, kLockPatience.count()));
    case SQLITE_NOTADB:
      throw Failure(fmt::format("{} is not a tollgate ledger, nor any SQLite database", path));
    case SQLITE_CORRUPT:
      throw Failure(fmt::format("the ledger {} is damaged; restore a backup, then run `tollgate reconcile`", path));
    case SQLITE_READONLY:
      throw Failure(fmt::format("cannot write to the ledger {} or to its folder; run this as their owner", path));
    default:
      throw Failure(fmt::format("cannot use the ledger {}: {}", path, printable(sqlite3_errmsg(connection))));
  }
}

std::string_view text_in(sqlite3_value* value) {
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
  return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

/// SQLite's own waiting backs off to 100 ms, and would miss the pauses of a long import.
int wait_for_lock(void* /*unused*/, int tries) {
  std::this_thread::sleep_for(kLockPoll);
  return tries < kLockPatience / kLockPoll ? 1 : 0;
}

}  // namespace

SqlStatement::SqlStatement(sqlite3* connection, std::string_view sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(connection, sql.data(), static_cast<int>(sql.size()), &prepared, nullptr) != SQLITE_OK) {
    throw_database_failure(connection);
  }
  statement_.reset(prepared);
}

void SqlStatement::add(std::int64_t value) { sqlite3_bind_int64(statement_.get(), ++bound_, value); }

void SqlStatement::add(std::string_view text) {
  sqlite3_bind_text(statement_.get(), ++bound_, text.empty() ? "" : text.data(), static_cast<int>(text.size()),
                    SQLITE_STATIC);
}

void SqlStatement::add(std::nullopt_t /*null*/) { sqlite3_bind_null(statement_.get(), ++bound_); }

bool SqlStatement::step() {
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) {
    reset();  // which keeps the error
    throw_database_failure(sqlite3_db_handle(statement_.get()));
  }
  return code == SQLITE_ROW;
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

void SqlStatement::reset() {
  sqlite3_reset(statement_.get());
  bound_ = 0;
}

bool SqlStatement::is_null(int column) const { return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL; }

bool SqlStatement::is_integer(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_INTEGER;
}

std::int64_t SqlStatement::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view SqlStatement::text(int column) const {
  return text_in(sqlite3_column_value(statement_.get(), column));
}

Database::Database(const std::filesystem::path& path) : connection_(nullptr, sqlite3_close_v2) {
  // Its count of memory takes a lock for every allocation.
  [[maybe_unused]] static const int kConfigured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* opened = nullptr;
  // An absolute path is never taken for ":memory:" or a URI.
  const int code = sqlite3_open_v2(path.empty() ? "" : std::filesystem::absolute(path).c_str(), &opened,
                                   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  if (code != SQLITE_OK) {
    throw Failure(fmt::format("cannot open the ledger {}: {}", printable(path.string()), sqlite3_errstr(code)));
  }
  sqlite3_busy_handler(opened, wait_for_lock, nullptr);
}

void Database::execute(const char* sql) {
  if (sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw_database_failure(connection_.get());
  }
}

void Database::define(const char* name, Predicate test) {
  const auto call = [](sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    const Instant time = instant_of(sqlite3_value_int64(values[1]));
    const auto& predicate = *static_cast<Predicate*>(sqlite3_user_data(context));
    sqlite3_result_int(context, predicate(text_in(values[0]), time, text_in(values[2])) ? 1 : 0);
  };
  sqlite3_create_function_v2(connection_.get(), name, 3, SQLITE_UTF8, new Predicate(std::move(test)), call, nullptr,
                             nullptr, [](void* predicate) { delete static_cast<Predicate*>(predicate); });
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

}  // namespace tollgate::acct
