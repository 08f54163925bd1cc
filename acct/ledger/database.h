#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "acct/ledger/connection.h"
#include "core/instant.h"

// SQLite or PostgreSQL, with errors thrown as Failure in the admin's words.
namespace tollgate::acct {

/// As a constant in SQL.
[[nodiscard]] std::string sql_text(std::string_view text);

class SqlStatement {
 public:
  explicit SqlStatement(std::unique_ptr<Cursor> cursor) : cursor_(std::move(cursor)) {}

  /// Starts afresh with these parameters. Text is borrowed until the last step.
  template <typename... Values>
  SqlStatement& with(const Values&... values) {
    reset();
    (add(values), ...);
    return *this;
  }
  /// Binds the next parameter.
  void add(std::int64_t value) { cursor_->bind(value); }
  void add(std::string_view text) { cursor_->bind(text); }
  void add(std::nullopt_t /*null*/) { cursor_->bind_null(); }
  void add(Instant instant) { add(instant.time_since_epoch()); }
  template <typename Period>
  void add(std::chrono::duration<std::int64_t, Period> duration) {
    add(duration.count());
  }
  template <typename T>
  void add(const std::optional<T>& value) {
    value ? add(*value) : add(std::nullopt);
  }

  /// False after the last row.
  bool step() { return cursor_->step(); }
  void run();
  /// The first column of the only row; 0 if there is none.
  std::int64_t scalar();
  /// Gives up the read lock of a statement that has rows left.
  void reset() { cursor_->reset(); }

  [[nodiscard]] int columns() const { return cursor_->columns(); }
  [[nodiscard]] bool is_null(int column) const { return cursor_->is_null(column); }
  [[nodiscard]] bool is_integer(int column) const { return cursor_->is_integer(column); }
  /// 0 for NULL.
  [[nodiscard]] std::int64_t integer(int column) const { return cursor_->integer(column); }
  [[nodiscard]] Instant instant(int column) const { return instant_of(integer(column)); }
  /// Valid until the next step; empty for NULL.
  [[nodiscard]] std::string_view text(int column) const { return cursor_->text(column); }

 private:
  std::unique_ptr<Cursor> cursor_;
};

/// A connection, for one thread. It must outlive its statements.
class Database {
 public:
  explicit Database(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}

  [[nodiscard]] Connection& connection() { return *connection_; }
  [[nodiscard]] bool is_server() const { return connection_->is_server(); }
  void execute(const std::string& sql) { connection_->execute(sql); }
  [[nodiscard]] SqlStatement prepare(std::string_view sql) { return SqlStatement(connection_->prepare(sql)); }
  /// The greatest `id`, which is also the number of rows.
  [[nodiscard]] std::int64_t last_id(std::string_view table);

  /// Empty if it is not set.
  [[nodiscard]] std::string setting(std::string_view name);
  void set(std::string_view name, std::string_view value);

  /// How many have begun.
  [[nodiscard]] std::int64_t transactions() const { return transactions_; }

 private:
  friend class Transaction;

  std::unique_ptr<Connection> connection_;
  std::int64_t transactions_ = 0;
};

/// Takes the write lock at once, unless it is only to read, and rolls back unless committed.
class Transaction {
 public:
  enum class Kind : std::uint8_t { read, write };

  explicit Transaction(Database& database, Kind kind = Kind::write) : database_(&database) {
    ++database.transactions_;
    database.connection().begin(kind == Kind::write);
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { database_->connection().roll_back(); }

  void commit() { database_->execute("COMMIT"); }

 private:
  Database* database_;
};

}  // namespace tollgate::acct
