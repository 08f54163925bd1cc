#include <fmt/format.h>
#include <libpq-fe.h>
#include <re2/re2.h>

#include <deque>

#include "acct/ledger/database.h"
#include "acct/ledger/postgres_session.h"
#include "core/text.h"

namespace tollgate::acct {
namespace {

/// PostgreSQL takes only UTF-8, and a job's name may be any bytes. So each other byte is kept as the private character
/// U+10FE00 plus its value. Text that has such a character of its own has that kept byte by byte.
constexpr std::string_view kKeptByteOpening = "\xf4\x8f";
constexpr unsigned kKeptByteThird = 0xb8;

std::string as_utf8(std::string_view text) {
  std::string kept;
  for (;;) {
    const std::size_t good = std::min(utf8_length(text), text.find(kKeptByteOpening));
    kept += text.substr(0, good);
    if (good == text.size()) {
      return kept;
    }
    const auto byte = static_cast<unsigned char>(text[good]);
    kept.append(kKeptByteOpening)
        .append({static_cast<char>(kKeptByteThird + (byte >> 6U)), static_cast<char>(0x80U + (byte & 0x3fU))});
    text.remove_prefix(good + 1);
  }
}

std::string as_bytes(std::string_view kept) {
  std::string text;
  for (std::size_t at = 0; (at = kept.find(kKeptByteOpening)) != std::string_view::npos; kept.remove_prefix(at + 4)) {
    const unsigned high = static_cast<unsigned char>(kept.at(at + 2)) - kKeptByteThird;
    text.append(kept.substr(0, at)) +=
        static_cast<char>((high << 6U) | (static_cast<unsigned char>(kept.at(at + 3)) & 0x3fU));
  }
  return text.append(kept);
}

std::string with_numbered_parameters(std::string_view sql) {
  std::string numbered;
  bool is_quoted = false;
  int count = 0;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    is_quoted = is_quoted != (sql[at] == '\'');
    if (is_quoted || sql[at] != '?') {
      numbered += sql[at];
    } else if (at + 1 < sql.size() && sql[at + 1] >= '1' && sql[at + 1] <= '9') {
      numbered += '$';
    } else {
      numbered += fmt::format("${}", ++count);
    }
  }
  return as_utf8(numbered);
}

class PgCursor : public Cursor {
 public:
  PgCursor(PgSession& session, std::string sql) : session_(&session), sql_(std::move(sql)) {}

  void bind(std::int64_t value) override { values_.emplace_back(std::to_string(value)); }
  void bind(std::string_view text) override { values_.emplace_back(as_utf8(text)); }
  void bind_null() override { values_.emplace_back(); }

  bool step() override {
    constexpr int kRunsBeforePlanIsKept = 100;
    if (!result_) {
      runs_ = std::min(runs_ + 1, kRunsBeforePlanIsKept);
      result_ = runs_ < kRunsBeforePlanIsKept ? session_->run(sql_, values_) : session_->run_often(sql_, values_);
    }
    restored_.clear();
    return ++row_ < PQntuples(result_.get());
  }

  void reset() override {
    result_.reset();
    values_.clear();
    row_ = -1;
  }

  [[nodiscard]] int columns() const override { return PQnfields(result_.get()); }
  [[nodiscard]] bool is_null(int column) const override { return PQgetisnull(result_.get(), row_, column) != 0; }
  [[nodiscard]] bool is_integer(int column) const override { return parse_integer(raw(column)).has_value(); }
  [[nodiscard]] std::int64_t integer(int column) const override {
    const std::string_view value = raw(column);
    return value == "t" ? 1 : parse_integer(value).value_or(0);
  }
  [[nodiscard]] std::string_view text(int column) const override {
    const std::string_view value = raw(column);
    return value.find(kKeptByteOpening) == std::string_view::npos
               ? value
               : std::string_view(restored_.emplace_back(as_bytes(value)));
  }

 protected:
  PgSession* session_;
  std::string sql_;

 private:
  [[nodiscard]] std::string_view raw(int column) const {
    return {PQgetvalue(result_.get(), row_, column),
            static_cast<std::size_t>(PQgetlength(result_.get(), row_, column))};
  }

  PgValues values_;
  PgResult result_{nullptr, PQclear};
  int row_ = -1;
  int runs_ = 0;
  mutable std::deque<std::string> restored_;
};

/// Its `sql_` is the table's name.
class PgRows final : public PgCursor {
 public:
  using PgCursor::PgCursor;

  void bind(std::int64_t value) override {
    const fmt::format_int digits(value);
    line_.append(digits.data(), digits.size()) += '\t';
  }
  void bind(std::string_view text) override {
    const auto is_plain = [](char it) { return it >= ' ' && it <= '~' && it != '\\'; };
    if (std::ranges::all_of(text, is_plain)) {
      line_.append(text) += '\t';
      return;
    }
    for (const char it : as_utf8(text)) {
      line_ += is_plain(it) ? std::string(1, it) : fmt::format("\\x{:02x}", static_cast<unsigned char>(it));
    }
    line_ += '\t';
  }
  void bind_null() override { line_ += "\\N\t"; }

  bool step() override {
    line_.back() = '\n';
    session_->add_row(sql_, line_);
    return false;
  }
  void reset() override { line_.clear(); }

 private:
  std::string line_;
};

/// For Grafana and finance. It is made anew with each version.
constexpr const char* kChargesView = R"sql(
CREATE OR REPLACE VIEW charges AS
SELECT id, kind, cluster, job, "user" AS user_name, account, "partition", qos, state, gpu_type,
       CASE WHEN job != '' THEN 'jobs' ELSE coalesce(category, 'other') END AS category,
       to_timestamp(start) AS started_at, to_timestamp("end") AS ended_at, to_timestamp(recorded) AS recorded_at,
       elapsed, round(numerator / denominator, 6) AS amount, unit
FROM entries)sql";

class Postgres final : public Connection {
 public:
  explicit Postgres(const std::string& address) : session_(address) {}

  [[nodiscard]] bool is_server() const override { return true; }

  void execute(const std::string& sql) override {
    const PgResult result = session_.run(sql);
    if (sql == "COMMIT" && PQcmdStatus(result.get()) != sql) {
      throw Failure(fmt::format("the ledger {} has taken nothing, after an earlier error", session_.name()));
    }
  }

  std::unique_ptr<Cursor> prepare(std::string_view sql) override {
    return std::make_unique<PgCursor>(session_, with_numbered_parameters(sql));
  }

  std::unique_ptr<Cursor> prepare_rows(std::string_view table, int /*columns*/) override {
    return std::make_unique<PgRows>(session_, std::string(table));
  }

  /// A reader holds up nobody, so it may be idle for as long as it likes.
  void begin(bool writes) override {
    session_.begin(
        writes ? "BEGIN; SELECT pg_advisory_xact_lock(hashtext(current_schema()), 0)"
               : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0");
  }

  void roll_back() noexcept override { session_.roll_back(); }

  bool claim(const std::string& name) override {
    if (session_.claims.contains(name)) {
      return true;
    }
    SqlStatement lock(prepare("SELECT pg_try_advisory_lock(hashtext(current_schema()), hashtext(?) | 1)"));
    return lock.with(name).scalar() != 0 && session_.claims.insert(name).second;
  }

  std::int64_t version() override {
    SqlStatement tables(
        prepare("SELECT count(*) FILTER (WHERE tablename = 'tollgate_version'), count(*) FROM pg_tables "
                "WHERE schemaname = ANY (current_schemas(false)) AND tablename IN ('tollgate_version', 'entries')"));
    tables.step();
    if (tables.integer(0) == 0 && tables.integer(1) != 0) {
      throw Failure(fmt::format("{} is not a tollgate ledger: it is another program's database", session_.name()));
    }
    return tables.integer(0) == 0 ? 0 : SqlStatement(prepare("SELECT max(version) FROM tollgate_version")).scalar();
  }

  void set_version(std::int64_t version) override {
    execute(
        fmt::format("CREATE TABLE IF NOT EXISTS tollgate_version (version INTEGER NOT NULL);"
                    "INSERT INTO tollgate_version VALUES ({}); {}",
                    version, kChargesView));
  }

  /// Text is ordered by its bytes, as in SQLite.
  [[nodiscard]] std::string with_own_types(std::string columns) const override {
    RE2::GlobalReplace(&columns, " INTEGER", " BIGINT");
    RE2::GlobalReplace(&columns, " WIDE", " NUMERIC");
    RE2::GlobalReplace(&columns, " TEXT", R"( TEXT COLLATE "C")");
    return columns;
  }

  void make_append_only(std::string_view table) override {
    execute(fmt::format(
        "CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        "$$BEGIN RAISE EXCEPTION 'the ledger is append-only'; END$$;"
        "CREATE TRIGGER {0}_stay BEFORE UPDATE OR DELETE OR TRUNCATE ON {0} EXECUTE PROCEDURE refuse_change()",
        table));
  }

 private:
  PgSession session_;
};

}  // namespace

std::unique_ptr<Connection> connect_to_postgres(const std::string& address) {
  return std::make_unique<Postgres>(address);
}

}  // namespace tollgate::acct
