#include "acct/ledger/postgres_session.h"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "acct/ledger/connection.h"
#include "core/text.h"

namespace tollgate::acct {
namespace {

/// After this long, a second connection asks whether the server is still at work.
constexpr std::chrono::seconds kLongestSilence{8};
constexpr std::size_t kRowBytesInMessage = std::size_t{64} << 10U;

constexpr std::string_view kLockNotAvailable = "55P03";
constexpr std::string_view kLacksPrivilege = "42501";

/// A client that is cut off loses the write lock within 20 s, and its claims within 25. Plans that are kept must not
/// rest on a table having been empty. Only the settings that this server knows are made.
constexpr const char* kSessionSettings = R"sql(
SELECT pg_backend_pid(), set_config(name, value, false) FROM pg_settings JOIN (VALUES
  ('lock_timeout', '10s'), ('idle_in_transaction_session_timeout', '20s'), ('tcp_keepalives_idle', '10'),
  ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'), ('tcp_user_timeout', '25s'),
  ('standard_conforming_strings', 'on'), ('default_transaction_isolation', 'read committed'),
  ('enable_seqscan', 'off'), ('jit', 'off')
) AS ours (name, value) USING (name))sql";

/// Without libpq's indented lines, which only guess at a cause.
std::string on_one_line(const char* message) {
  Names lines;
  for (std::string_view rest = message != nullptr ? message : ""; !rest.empty();) {
    if (const std::string_view line = take_until(rest, '\n'); !line.empty() && !line.starts_with('\t')) {
      add_once(lines, line);
    }
  }
  return printable(join(lines, "; "));
}

std::vector<const char*> pointers_to(const PgValues& values) {
  std::vector<const char*> pointers;
  for (const std::optional<std::string>& value : values) {
    pointers.push_back(value ? value->c_str() : nullptr);
  }
  return pointers;
}

}  // namespace

PgSession::PgSession(std::string address)
    : address_(std::move(address)), name_(printable(address_)), connection_(nullptr, PQfinish) {
  connect();
}

void PgSession::connect() {
  // The address overrides what stands before it.
  const std::array<const char*, 5> keys{"connect_timeout", "fallback_application_name", "dbname", "client_encoding",
                                        nullptr};
  const std::array<const char*, 5> values{"5", "tollgate", address_.c_str(), "UTF8", nullptr};
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    lose(on_one_line(PQerrorMessage(connection_.get())));
  }
  // Any other would change some names and refuse others.
  if (const std::string encoding = on_one_line(PQparameterStatus(connection_.get(), "server_encoding"));
      encoding != "UTF8" && encoding != "SQL_ASCII") {
    lose(fmt::format("its encoding is {}; make the database with --encoding=UTF8", encoding));
  }
  PQsetNoticeProcessor(connection_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  PQsetnonblocking(connection_.get(), 1);
  process_.clear();
  process_ = PQgetvalue(last_result(PQsendQuery(connection_.get(), kSessionSettings)).get(), 0, 0);
}

bool PgSession::is_server_at_work() const {
  if (process_.empty()) {
    return false;
  }
  try {
    PgSession second(address_);
    second.process_.clear();  // so that it asks no third
    const char* question = "SELECT 1 FROM pg_stat_activity WHERE pid = $1 AND state = 'active'";
    return PQntuples(second.run(question, {process_}).get()) > 0;
  } catch (const Failure&) {
    return false;
  }
}

void PgSession::lose(const std::string& cause) {
  connection_.reset();
  claims.clear();
  prepared_.clear();
  rows_.clear();
  is_copying_ = false;
  const char* hint = cause.ends_with("no password supplied") ? "; put it in ~/.pgpass, or the address's passfile" : "";
  throw OutOfReach(fmt::format("cannot reach the ledger {}: {}{}", name_, cause, hint));
}

void PgSession::wait_for_socket(bool to_write) {
  pollfd socket{PQsocket(connection_.get()), static_cast<short>(POLLIN | (to_write ? POLLOUT : 0)), 0};
  const auto is_ready_in = [&](std::chrono::milliseconds time) {
    return ::poll(&socket, 1, static_cast<int>(time.count())) != 0;
  };
  while (!is_ready_in(kLongestSilence)) {
    // It may have finished just before it was asked.
    if (!is_server_at_work() && !is_ready_in(std::chrono::seconds(1))) {
      lose("it has stopped answering");
    }
  }
  if (PQconsumeInput(connection_.get()) == 0) {
    lose(on_one_line(PQerrorMessage(connection_.get())));
  }
}

void PgSession::flush() {
  while (PQflush(connection_.get()) == 1) {
    wait_for_socket(true);
  }
}

PgResult PgSession::next_result() {
  flush();
  while (PQisBusy(connection_.get()) != 0) {
    wait_for_socket(false);
  }
  return {PQgetResult(connection_.get()), PQclear};
}

PgResult PgSession::last_result(int has_sent) {
  if (has_sent != 1) {
    lose(on_one_line(PQerrorMessage(connection_.get())));
  }
  PgResult last(nullptr, PQclear);
  while (PgResult next = next_result()) {
    if (PQresultStatus(next.get()) == PGRES_COPY_IN) {
      return next;
    }
    last = std::move(next);
  }
  if (PQresultStatus(last.get()) != PGRES_FATAL_ERROR) {
    return last;
  }
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    lose(on_one_line(PQresultErrorMessage(last.get())));
  }
  const std::string state = on_one_line(PQresultErrorField(last.get(), PG_DIAG_SQLSTATE));
  if (state == kLockNotAvailable) {
    throw Failure(fmt::format("the ledger {} is locked: another program has held it for over {} s; try again later",
                              name_, kLockPatience.count()));
  }
  throw Failure(fmt::format("cannot use the ledger {}: {}{}", name_,
                            on_one_line(PQresultErrorField(last.get(), PG_DIAG_MESSAGE_PRIMARY)),
                            state == kLacksPrivilege ? "; connect as the role that owns the ledger" : ""));
}

void PgSession::get_ready() {
  if (!connection_ && is_in_transaction_) {
    lose("the connection was lost");
  }
  if (!connection_) {
    connect();
  }
  if (!rows_.empty()) {
    send_rows();
  }
  if (std::exchange(is_copying_, false)) {
    last_result(PQputCopyEnd(connection_.get(), nullptr));
  }
}

void PgSession::send_rows() {
  const std::string rows = std::exchange(rows_, {});
  if (!is_copying_) {
    last_result(PQsendQuery(connection_.get(), fmt::format("COPY {} FROM STDIN", rows_table_).c_str()));
    is_copying_ = true;
  }
  if (PQputCopyData(connection_.get(), rows.data(), static_cast<int>(rows.size())) != 1) {
    lose(on_one_line(PQerrorMessage(connection_.get())));
  }
  flush();
}

PgResult PgSession::run(const std::string& sql, const PgValues& values) {
  get_ready();
  return last_result(values.empty() ? PQsendQuery(connection_.get(), sql.c_str())
                                    : PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                                                        nullptr, pointers_to(values).data(), nullptr, nullptr, 0));
}

PgResult PgSession::run_often(const std::string& sql, const PgValues& values) {
  get_ready();
  const auto known = std::ranges::find(prepared_, sql);
  const std::string name = fmt::format("s{}", known - prepared_.begin());
  if (known == prepared_.end()) {
    last_result(PQsendPrepare(connection_.get(), name.c_str(), sql.c_str(), 0, nullptr));
    prepared_.push_back(sql);
  }
  return last_result(PQsendQueryPrepared(connection_.get(), name.c_str(), static_cast<int>(values.size()),
                                         pointers_to(values).data(), nullptr, nullptr, 0));
}

void PgSession::add_row(const std::string& table, const std::string& line) {
  if (table != rows_table_ || !connection_) {
    get_ready();
    rows_table_ = table;
  }
  rows_ += line;
  if (rows_.size() > kRowBytesInMessage) {
    send_rows();
  }
}

void PgSession::begin(const std::string& sql) {
  try {
    run(sql);
  } catch (const Failure&) {
    roll_back();
    throw;
  }
  is_in_transaction_ = true;
}

void PgSession::roll_back() noexcept {
  is_in_transaction_ = false;
  rows_.clear();
  try {
    if (std::exchange(is_copying_, false)) {
      PQputCopyEnd(connection_.get(), "rolled back");
      while (next_result()) {
      }
    }
    if (connection_ && PQtransactionStatus(connection_.get()) != PQTRANS_IDLE) {
      run("ROLLBACK");
    }
  } catch (const std::exception&) {
    return;  // the connection has gone, and the transaction with it
  }
}

}  // namespace tollgate::acct
