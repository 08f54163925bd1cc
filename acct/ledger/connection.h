#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/result.h"

// All that differs between the two databases. Everything else speaks the SQL that both understand, through database.h.
namespace tollgate::acct {

/// How long to wait for another program's lock.
inline constexpr std::chrono::seconds kLockPatience{10};
/// How often a waiting program tries for it. One that writes batch after batch pauses for longer between them.
inline constexpr std::chrono::milliseconds kLockPoll{1};

/// The server gave no connection, or no answer.
struct OutOfReach : Failure {
  using Failure::Failure;
};

/// A prepared statement. SqlStatement says what each function does.
class Cursor {
 public:
  virtual ~Cursor() = default;

  virtual void bind(std::int64_t value) = 0;
  virtual void bind(std::string_view text) = 0;
  virtual void bind_null() = 0;
  virtual bool step() = 0;
  virtual void reset() = 0;

  [[nodiscard]] virtual int columns() const = 0;
  [[nodiscard]] virtual bool is_null(int column) const = 0;
  [[nodiscard]] virtual bool is_integer(int column) const = 0;
  [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
  [[nodiscard]] virtual std::string_view text(int column) const = 0;
};

/// Every function may throw Failure, in the admin's words.
class Connection {
 public:
  virtual ~Connection() = default;

  /// Several clusters may write to it.
  [[nodiscard]] virtual bool is_server() const = 0;
  virtual void execute(const std::string& sql) = 0;
  /// Parameters are `?` or `?1`.
  [[nodiscard]] virtual std::unique_ptr<Cursor> prepare(std::string_view sql) = 0;
  /// Inserts whole rows, within a transaction. They may wait until the next other statement.
  [[nodiscard]] virtual std::unique_ptr<Cursor> prepare_rows(std::string_view table, int columns) = 0;
  /// Writers take turns, so rows are numbered in the order in which they are committed. A reader sees one moment.
  virtual void begin(bool writes) = 0;
  virtual void roll_back() noexcept = 0;
  /// Whether this connection alone has that name, which it keeps until it ends.
  [[nodiscard]] virtual bool claim(const std::string& name) = 0;

  /// 0 where there is no ledger yet. Throws if something else is there.
  [[nodiscard]] virtual std::int64_t version() = 0;
  virtual void set_version(std::int64_t version) = 0;
  /// A definition of columns, whose types are INTEGER, TEXT and WIDE, for a whole number of any size.
  [[nodiscard]] virtual std::string with_own_types(std::string columns) const = 0;
  virtual void make_append_only(std::string_view table) = 0;
};

/// The file must exist. An empty path gives a private database that goes with the connection.
[[nodiscard]] std::unique_ptr<Connection> connect_to_sqlite(const std::filesystem::path& path);
/// Writes a whole copy into an empty file. Another connection may hold the write lock, if it has written nothing.
void back_up_sqlite(const std::filesystem::path& from, const std::filesystem::path& to);

/// It connects again when it is next used after a loss.
[[nodiscard]] std::unique_ptr<Connection> connect_to_postgres(const std::string& address);

}  // namespace tollgate::acct
