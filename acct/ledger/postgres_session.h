#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

struct pg_conn;
struct pg_result;

namespace tollgate::acct {

using PgResult = std::unique_ptr<pg_result, void (*)(pg_result*)>;
using PgValues = std::vector<std::optional<std::string>>;

/// A connection through libpq, which waits only while the server works. One that is lost is made again at the next use
/// outside a transaction. It throws OutOfReach, or Failure for what the server refuses.
class PgSession {
 public:
  explicit PgSession(std::string address);

  /// With no values, `sql` may be several statements.
  PgResult run(const std::string& sql, const PgValues& values = {});
  /// The same, with a plan that the server keeps.
  PgResult run_often(const std::string& sql, const PgValues& values);
  /// A line of COPY's text. It is sent before the next statement.
  void add_row(const std::string& table, const std::string& line);

  void begin(const std::string& sql);
  void roll_back() noexcept;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// What the caller has locked. It is emptied with the connection.
  std::set<std::string> claims;

 private:
  void connect();
  /// Also ends a COPY.
  void get_ready();
  /// Within a COPY, so that the server stores these rows while the next are made.
  void send_rows();
  void flush();
  /// `has_sent` is what libpq said.
  PgResult last_result(int has_sent);
  PgResult next_result();
  void wait_for_socket(bool to_write);
  [[nodiscard]] bool is_server_at_work() const;
  [[noreturn]] void lose(const std::string& cause);

  std::string address_;
  std::string name_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  /// The id of the server's process for this connection.
  std::string process_;
  bool is_in_transaction_ = false;
  std::vector<std::string> prepared_;
  std::string rows_table_;
  std::string rows_;
  bool is_copying_ = false;
};

}  // namespace tollgate::acct
