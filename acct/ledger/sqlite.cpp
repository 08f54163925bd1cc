#include <fmt/format.h>
#include <re2/re2.h>
#include <sqlite3.h>

#include <thread>

#include "acct/ledger/database.h"
#include "core/result.h"
#include "core/text.h"

namespace tollgate::acct {
namespace {

/// "toll".
constexpr std::int64_t kApplicationId = 0x746f6c6c;

using SqliteHandle = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;

[[noreturn]] void throw_sqlite_failure(sqlite3* connection) {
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

/// SQLite's own waiting backs off to 100 ms, and would miss the pauses of a long import.
int wait_for_lock(void* /*unused*/, int tries) {
  std::this_thread::sleep_for(kLockPoll);
  return tries < kLockPatience / kLockPoll ? 1 : 0;
}

SqliteHandle open_sqlite(const std::filesystem::path& path) {
  // Its count of memory takes a lock for every allocation.
  [[maybe_unused]] static const int kConfigured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* opened = nullptr;
  // An absolute path is never taken for ":memory:" or a URI.
  const int code = sqlite3_open_v2(path.empty() ? "" : std::filesystem::absolute(path).c_str(), &opened,
                                   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  SqliteHandle handle(opened, sqlite3_close_v2);
  if (code != SQLITE_OK) {
    throw Failure(fmt::format("cannot open the ledger {}: {}", printable(path.string()), sqlite3_errstr(code)));
  }
  sqlite3_busy_handler(opened, wait_for_lock, nullptr);
  return handle;
}

class SqliteCursor final : public Cursor {
 public:
  SqliteCursor(sqlite3* connection, std::string_view sql) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(connection, sql.data(), static_cast<int>(sql.size()), &prepared, nullptr) != SQLITE_OK) {
      throw_sqlite_failure(connection);
    }
    statement_.reset(prepared);
  }

  void bind(std::int64_t value) override { sqlite3_bind_int64(statement_.get(), ++bound_, value); }
  void bind(std::string_view text) override {
    sqlite3_bind_text(statement_.get(), ++bound_, text.empty() ? "" : text.data(), static_cast<int>(text.size()),
                      SQLITE_STATIC);
  }
  void bind_null() override { sqlite3_bind_null(statement_.get(), ++bound_); }

  bool step() override {
    const int code = sqlite3_step(statement_.get());
    if (code != SQLITE_ROW && code != SQLITE_DONE) {
      reset();  // which keeps the error
      throw_sqlite_failure(sqlite3_db_handle(statement_.get()));
    }
    return code == SQLITE_ROW;
  }

  void reset() override {
    sqlite3_reset(statement_.get());
    bound_ = 0;
  }

  [[nodiscard]] int columns() const override { return sqlite3_column_count(statement_.get()); }
  [[nodiscard]] bool is_null(int column) const override { return type_of(column) == SQLITE_NULL; }
  [[nodiscard]] bool is_integer(int column) const override { return type_of(column) == SQLITE_INTEGER; }
  [[nodiscard]] std::int64_t integer(int column) const override {
    return sqlite3_column_int64(statement_.get(), column);
  }
  [[nodiscard]] std::string_view text(int column) const override {
    sqlite3_value* value = sqlite3_column_value(statement_.get(), column);
    const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
    return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
  }

 private:
  [[nodiscard]] int type_of(int column) const { return sqlite3_column_type(statement_.get(), column); }

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
  int bound_ = 0;
};

class Sqlite final : public Connection {
 public:
  explicit Sqlite(const std::filesystem::path& path) : name_(printable(path.string())), handle_(open_sqlite(path)) {
    // Room for a whole batch of an import, which would otherwise keep readers out from its first spill.
    execute("PRAGMA cache_size = -8000");
  }

  [[nodiscard]] bool is_server() const override { return false; }

  void execute(const std::string& sql) override {
    if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
      throw_sqlite_failure(handle_.get());
    }
  }

  std::unique_ptr<Cursor> prepare(std::string_view sql) override {
    return std::make_unique<SqliteCursor>(handle_.get(), sql);
  }

  std::unique_ptr<Cursor> prepare_rows(std::string_view table, int columns) override {
    return prepare(fmt::format("INSERT INTO {} VALUES ({})", table, join(Names(columns, "?"), ",")));
  }

  void begin(bool writes) override { execute(writes ? "BEGIN IMMEDIATE" : "BEGIN"); }

  void roll_back() noexcept override {
    if (sqlite3_get_autocommit(handle_.get()) == 0) {
      sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    }
  }

  /// A file has one collector.
  bool claim(const std::string& /*name*/) override { return true; }

  std::int64_t version() override {
    SqlStatement facts(
        prepare("SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"));
    facts.step();
    if (facts.integer(0) == 0 && facts.integer(2) == 0) {
      return 0;
    }
    if (facts.integer(0) != kApplicationId || facts.integer(1) == 0) {
      throw Failure(fmt::format("{} is not a tollgate ledger: it is another program's database", name_));
    }
    return facts.integer(1);
  }

  void set_version(std::int64_t version) override {
    execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, version));
  }

  /// A column with no type keeps what is over 64 bits as text.
  [[nodiscard]] std::string with_own_types(std::string columns) const override {
    RE2::GlobalReplace(&columns, " WIDE", "");
    return columns;
  }

  void make_append_only(std::string_view table) override {
    for (const char* change : {"UPDATE", "DELETE"}) {
      execute(fmt::format(
          "CREATE TRIGGER {0}_no_{1} BEFORE {1} ON {0} BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END",
          table, change));
    }
  }

 private:
  std::string name_;
  SqliteHandle handle_;
};

}  // namespace

std::unique_ptr<Connection> connect_to_sqlite(const std::filesystem::path& path) {
  return std::make_unique<Sqlite>(path);
}

void back_up_sqlite(const std::filesystem::path& from, const std::filesystem::path& to) {
  const SqliteHandle source = open_sqlite(from);
  const SqliteHandle copy = open_sqlite(to);
  // A copy that is cut short is thrown away whole.
  sqlite3_exec(copy.get(), "PRAGMA journal_mode = OFF", nullptr, nullptr, nullptr);
  sqlite3_backup* backup = sqlite3_backup_init(copy.get(), "main", source.get(), "main");
  const int code = backup != nullptr ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy.get());
  sqlite3_backup_finish(backup);
  if (code != SQLITE_DONE) {
    throw Failure(fmt::format("cannot copy the ledger {} to {}: {}", printable(from.string()), printable(to.string()),
                              sqlite3_errstr(code)));
  }
}

}  // namespace tollgate::acct
