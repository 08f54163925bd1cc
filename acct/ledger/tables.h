#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The ledger's tables, as each version has added to them. See Connection::with_own_types for the types. Times are
// seconds since 1970.
namespace tollgate::acct {

struct SchemaStep {
  enum class Kind : std::uint8_t { table, append_only_table, column, statement };

  int version;
  Kind kind;
  std::string_view table;
  std::string_view sql;
};

// clang-format off
inline constexpr auto kSchemaSteps = std::to_array<SchemaStep>({
    // What reports read comes first in a row, where SQLite finds it soonest.
    {1, SchemaStep::Kind::append_only_table, "entries", R"sql(
  id          INTEGER PRIMARY KEY,
  numerator   WIDE,              -- the exact amount; NULL for an unpriced run
  denominator WIDE,
  unit        TEXT,
  kind        TEXT NOT NULL,     -- charge, refund or correction
  started     INTEGER NOT NULL,  -- 0 for a job that ended while it waited
  job         TEXT NOT NULL,     -- 15, 12_3 or 12+1
  cluster     TEXT NOT NULL,
  account     TEXT NOT NULL,
  "user"      TEXT NOT NULL,
  "partition" TEXT NOT NULL,
  gpu_type    TEXT NOT NULL,
  start       INTEGER NOT NULL,
  "end"       INTEGER NOT NULL,
  recorded    INTEGER NOT NULL,
  revision    INTEGER NOT NULL,  -- 0 for a run's first entry
  elapsed     INTEGER NOT NULL,
  raw_id      INTEGER,           -- where it differs from job
  other_start INTEGER,           -- the second reading of an ambiguous local time
  submit      INTEGER,
  time_limit  INTEGER,           -- minutes
  card        INTEGER,
  source      TEXT NOT NULL,     -- journal, import, reconcile, or who made a correction
  qos         TEXT NOT NULL,
  state       TEXT NOT NULL,
  tres        TEXT NOT NULL,
  name        TEXT NOT NULL,
  note        TEXT NOT NULL      -- why it is unpriced, a caveat, or a correction's reason
)sql"},
    {1, SchemaStep::Kind::statement, "", R"sql(
CREATE UNIQUE INDEX entries_by_run ON entries (job, start, cluster, revision);
CREATE INDEX entries_by_raw_id ON entries (raw_id, start) WHERE raw_id IS NOT NULL;
CREATE INDEX entries_unpriced ON entries (id) WHERE unit IS NULL;
)sql"},
    {1, SchemaStep::Kind::table, "cards", "id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, policy TEXT NOT NULL"},
    {1, SchemaStep::Kind::table, "settings", "name TEXT PRIMARY KEY, value TEXT NOT NULL"},
    {1, SchemaStep::Kind::table, "journal_positions", "segment TEXT PRIMARY KEY, position INTEGER NOT NULL"},
    {1, SchemaStep::Kind::table, "damaged_lines", R"sql(
  segment TEXT NOT NULL, position INTEGER NOT NULL, line TEXT NOT NULL, cause TEXT NOT NULL,
  PRIMARY KEY (segment, position)
)sql"},
    // A receiver has every entry up to last_entry, except those in undelivered. There, seen is its count of delivered
    // entries at the last try, and next_try is NULL for an entry that is set aside.
    {1, SchemaStep::Kind::table, "receivers", "name TEXT PRIMARY KEY, last_entry INTEGER NOT NULL, delivered INTEGER NOT NULL"},
    {1, SchemaStep::Kind::table, "undelivered", R"sql(
  receiver TEXT NOT NULL, entry INTEGER NOT NULL, tries INTEGER NOT NULL, strikes INTEGER NOT NULL,
  seen INTEGER NOT NULL, next_try INTEGER, cause TEXT NOT NULL, PRIMARY KEY (receiver, entry)
)sql"},

    // A period has each entry up to last_entry whose run ended before `ends`, unless an earlier period has it.
    {2, SchemaStep::Kind::append_only_table, "periods", R"sql(
  name TEXT PRIMARY KEY, ends INTEGER NOT NULL, last_entry INTEGER NOT NULL, last_grant INTEGER NOT NULL,
  closed INTEGER NOT NULL, author TEXT NOT NULL, last_account INTEGER NOT NULL
)sql"},
    // An account's first row also holds for all earlier times.
    {2, SchemaStep::Kind::append_only_table, "accounts",
     "id INTEGER PRIMARY KEY, account TEXT NOT NULL, parent TEXT NOT NULL, since INTEGER NOT NULL"},
    {2, SchemaStep::Kind::append_only_table, "grants", R"sql(
  id          INTEGER PRIMARY KEY,
  kind        TEXT NOT NULL,     -- grant, transfer, undo or amendment
  account     TEXT NOT NULL,
  "user"      TEXT NOT NULL,     -- for a user's share
  unit        TEXT NOT NULL,
  amount      TEXT NOT NULL,     -- a fraction; a share may be a percentage
  "from"      INTEGER NOT NULL,
  "to"        INTEGER,
  months      INTEGER NOT NULL,  -- in each of its periods; 0 if it has one
  zone        TEXT NOT NULL,     -- of those periods
  carry_over  TEXT NOT NULL,     -- a fraction, or all
  overdraft   TEXT NOT NULL,
  "partition" TEXT NOT NULL,     -- with commas between several
  rank        INTEGER NOT NULL,
  refers      INTEGER,           -- the grant that it takes from, undoes or amends
  key         TEXT UNIQUE,       -- the id of its row in a file
  reason      TEXT NOT NULL,
  author      TEXT NOT NULL,
  recorded    INTEGER NOT NULL
)sql"},
    {2, SchemaStep::Kind::table, "events", R"sql(
  id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, account TEXT NOT NULL, at INTEGER NOT NULL,
  data TEXT NOT NULL
)sql"},
    {2, SchemaStep::Kind::column, "entries", "local_times INTEGER"},
    {2, SchemaStep::Kind::column, "entries", "gpu_share TEXT"},

    // Both are seconds.
    {3, SchemaStep::Kind::column, "entries", "forgiven INTEGER"},
    {3, SchemaStep::Kind::column, "entries", "before_resize INTEGER"},

    {4, SchemaStep::Kind::column, "entries", "reservation TEXT"},
    {4, SchemaStep::Kind::column, "entries", "category TEXT"},
    {4, SchemaStep::Kind::column, "entries", "key TEXT"},
    {4, SchemaStep::Kind::statement, "", "CREATE UNIQUE INDEX entries_by_key ON entries (key) WHERE key IS NOT NULL"},
    {4, SchemaStep::Kind::column, "grants", "cluster TEXT"},
    // See Rules; NULL for the first.
    {4, SchemaStep::Kind::column, "periods", "rules INTEGER"},
    {4, SchemaStep::Kind::table, "contacts", "account TEXT PRIMARY KEY, address TEXT NOT NULL"},
    // The month in which another ledger has closed it, before it was copied here.
    {4, SchemaStep::Kind::column, "entries", "billed_in TEXT"},
    // See clusters.h and budget/escrow.h.
    {4, SchemaStep::Kind::table, "clusters", R"sql(
  name TEXT PRIMARY KEY, installation TEXT NOT NULL, host TEXT NOT NULL, reported INTEGER NOT NULL,
  answered INTEGER NOT NULL, shares INTEGER NOT NULL, retired INTEGER NOT NULL
)sql"},
    {4, SchemaStep::Kind::table, "allowances", R"sql(
  cluster TEXT NOT NULL, account TEXT NOT NULL, "user" TEXT NOT NULL, "partition" TEXT NOT NULL, unit TEXT NOT NULL,
  allowed TEXT NOT NULL, held TEXT NOT NULL, need INTEGER NOT NULL,
  changed INTEGER NOT NULL,  -- counts up with each transaction
  PRIMARY KEY (cluster, account, "user", "partition", unit)
)sql"},
    {4, SchemaStep::Kind::statement, "", "CREATE INDEX allowances_by_change ON allowances (changed)"},
});
// clang-format on

}  // namespace tollgate::acct
