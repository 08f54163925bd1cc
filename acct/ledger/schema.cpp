#include "acct/ledger/schema.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <tuple>

#include "core/descriptor.h"
#include "core/file.h"
#include "core/result.h"
#include "core/text.h"

namespace tollgate::acct {
namespace {

/// "toll".
constexpr std::int64_t kApplicationId = 0x746f6c6c;

// What reports read comes first in a row, where SQLite finds it soonest.
constexpr const char* kVersion1 = R"sql(
CREATE TABLE entries (
  id          INTEGER PRIMARY KEY,
  numerator,                     -- the exact amount; as text if over 64 bits; NULL for an unpriced run
  denominator,
  unit        TEXT,
  kind        TEXT NOT NULL,     -- charge, refund or correction
  started     INTEGER NOT NULL,  -- 0 for a job that ended while it waited
  job         TEXT NOT NULL,     -- 15, 12_3 or 12+1
  cluster     TEXT NOT NULL,
  account     TEXT NOT NULL,
  user        TEXT NOT NULL,
  "partition" TEXT NOT NULL,
  gpu_type    TEXT NOT NULL,
  start       INTEGER NOT NULL,  -- all times are seconds since 1970
  "end"       INTEGER NOT NULL,
  recorded    INTEGER NOT NULL,
  revision    INTEGER NOT NULL,  -- 0 for a run's first entry
  elapsed     INTEGER NOT NULL,
  raw_id      INTEGER,           -- where it differs from job
  other_start INTEGER,           -- the second reading of an ambiguous local time
  submit      INTEGER,
  time_limit  INTEGER,           -- minutes
  card        INTEGER REFERENCES cards,
  source      TEXT NOT NULL,     -- journal, import, reconcile, or who made a correction
  qos         TEXT NOT NULL,
  state       TEXT NOT NULL,
  tres        TEXT NOT NULL,
  name        TEXT NOT NULL,
  note        TEXT NOT NULL      -- why it is unpriced, a caveat, or a correction's reason
);
CREATE UNIQUE INDEX entries_by_run ON entries (job, start, cluster, revision);
CREATE INDEX entries_by_raw_id ON entries (raw_id, start) WHERE raw_id IS NOT NULL;
CREATE INDEX entries_unpriced ON entries (id) WHERE unit IS NULL;
CREATE TRIGGER entries_stay BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER entries_last BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;

CREATE TABLE cards (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, policy TEXT NOT NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE journal_positions (segment TEXT PRIMARY KEY, position INTEGER NOT NULL);
CREATE TABLE damaged_lines (segment TEXT NOT NULL, position INTEGER NOT NULL, line TEXT NOT NULL, cause TEXT NOT NULL,
                            PRIMARY KEY (segment, position));

-- A receiver has every entry up to last_entry, except those in undelivered. There, seen is its count of
-- delivered entries at the last try, and next_try is NULL for an entry that is set aside.
CREATE TABLE receivers (name TEXT PRIMARY KEY, last_entry INTEGER NOT NULL, delivered INTEGER NOT NULL);
CREATE TABLE undelivered (receiver TEXT NOT NULL, entry INTEGER NOT NULL, tries INTEGER NOT NULL,
                          strikes INTEGER NOT NULL, seen INTEGER NOT NULL, next_try INTEGER, cause TEXT NOT NULL,
                          PRIMARY KEY (receiver, entry));
)sql";

// Version 2 only adds, so the migration takes the same however many entries there are. {0} is TEMP for a ledger that
// is read as it is.
constexpr std::string_view kTablesOfVersion2 = R"sql(
-- A period has each entry up to last_entry whose run ended before `ends`, unless an earlier period has it.
CREATE {0} TABLE periods (name TEXT PRIMARY KEY, ends INTEGER NOT NULL, last_entry INTEGER NOT NULL,
                          last_grant INTEGER NOT NULL, closed INTEGER NOT NULL, author TEXT NOT NULL,
                          last_account INTEGER NOT NULL);
-- An account's first row also holds for all earlier times.
CREATE {0} TABLE accounts (id INTEGER PRIMARY KEY, account TEXT NOT NULL, parent TEXT NOT NULL, since INTEGER NOT NULL);
CREATE {0} TABLE grants (
  id          INTEGER PRIMARY KEY,
  kind        TEXT NOT NULL,     -- grant, transfer or undo
  account     TEXT NOT NULL,
  user        TEXT NOT NULL,     -- for a user's share
  unit        TEXT NOT NULL,
  amount      TEXT NOT NULL,     -- a fraction; a share may be a percentage
  "from"      INTEGER NOT NULL,
  "to"        INTEGER,
  months      INTEGER NOT NULL,  -- in each of its periods; 0 if it has one
  zone        TEXT NOT NULL,     -- of those periods
  carry_over  TEXT NOT NULL,     -- a fraction, or all
  overdraft   TEXT NOT NULL,
  "partition" TEXT NOT NULL,
  rank        INTEGER NOT NULL,
  refers      INTEGER,           -- the grant that it takes from, or undoes
  key         TEXT UNIQUE,       -- the id of its row in a file
  reason      TEXT NOT NULL,
  author      TEXT NOT NULL,
  recorded    INTEGER NOT NULL
);
CREATE {0} TABLE events (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, account TEXT NOT NULL,
                         at INTEGER NOT NULL, data TEXT NOT NULL);
)sql";

constexpr const char* kColumnsOfVersion2 = R"sql(
ALTER TABLE entries ADD COLUMN local_times INTEGER;
ALTER TABLE entries ADD COLUMN gpu_share TEXT;
)sql";

// Both are seconds, and NULL in older entries.
constexpr const char* kVersion2ToVersion3 = R"sql(
ALTER TABLE entries ADD COLUMN forgiven INTEGER;
ALTER TABLE entries ADD COLUMN before_resize INTEGER;
PRAGMA user_version = 3;
)sql";

/// Stands in, for this connection alone, for what an older ledger lacks.
void view_as_current(Database& database, std::int64_t version) {
  database.execute("PRAGMA temp_store = MEMORY");
  std::string columns = "NULL AS forgiven, NULL AS before_resize";
  if (version == 1) {
    database.execute(fmt::format(kTablesOfVersion2, "TEMP").c_str());
    columns.insert(0, "NULL AS local_times, NULL AS gpu_share, ");
  }
  database.execute(fmt::format("CREATE TEMP VIEW entries AS SELECT *, {} FROM main.entries", columns).c_str());
}

void migrate_to_version_2(Database& database) {
  database.execute(fmt::format(kTablesOfVersion2, "").c_str());
  database.execute(kColumnsOfVersion2);
  for (const char* table : {"periods", "accounts", "grants"}) {
    for (const char* change : {"UPDATE", "DELETE"}) {
      database.execute(fmt::format("CREATE TRIGGER {0}_no_{1} BEFORE {1} ON {0} "
                                   "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END",
                                   table, change)
                           .c_str());
    }
  }
  database.execute("PRAGMA user_version = 2");
}

std::int64_t version_of(Database& database) { return database.prepare("PRAGMA user_version").scalar(); }

/// The caller has a transaction open.
void migrate(Database& database) {
  if (version_of(database) < 2) {
    migrate_to_version_2(database);
  }
  if (version_of(database) == 2) {
    database.execute(kVersion2ToVersion3);
  }
}

void create_private_file(const std::filesystem::path& path) {
  if (std::error_code ignored; path.has_parent_path()) {
    std::filesystem::create_directory(path.parent_path(), ignored);
  }
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file) {
    hand_to_folder_owner(file.get(), path);
  } else if (errno != EEXIST) {
    throw Failure(file_error("create the ledger", path).text());
  }
}

bool is_blank(Database& database) {
  return database.prepare("SELECT count(*) FROM sqlite_master").scalar() == 0 &&
         database.prepare("PRAGMA application_id").scalar() == 0;
}

}  // namespace

void hand_to_folder_owner(int descriptor, const std::filesystem::path& path) {
  struct stat folder{};
  if (::geteuid() == 0 && ::stat(std::filesystem::absolute(path).parent_path().c_str(), &folder) == 0) {
    std::ignore = ::fchown(descriptor, folder.st_uid, folder.st_gid);
  }
}

Database open_ledger_database(const std::filesystem::path& path, Access access) {
  if (access == Access::create) {
    create_private_file(path);
  }
  if (access != Access::scratch && ::access(path.c_str(), R_OK) != 0) {
    const char* hint = errno == ENOENT ? "`tollgate import` or `collect` makes one" : "run this as its owner";
    throw Failure(fmt::format("{}; {}", file_error("read the ledger", path).text(), hint));
  }
  Database database(access == Access::scratch ? "" : path);
  if (access >= Access::create && is_blank(database)) {
    Transaction transaction(database);
    if (is_blank(database)) {
      if (access == Access::create) {
        ::chmod(path.c_str(), 0600);
      }
      database.execute(kVersion1);
      database.execute(fmt::format("PRAGMA application_id = {}", kApplicationId).c_str());
      migrate(database);
    }
    transaction.commit();
  }
  const std::string name = printable(path.string());
  if (database.prepare("PRAGMA application_id").scalar() != kApplicationId) {
    throw Failure(fmt::format("{} is not a tollgate ledger: it is {}", name,
                              is_blank(database) ? "empty" : "another program's database"));
  }
  const std::int64_t version = version_of(database);
  if (version < 1 || version > kLedgerVersion) {
    throw Failure(fmt::format("the ledger {} has version {}, and this tollgate reads up to {}; use a newer tollgate",
                              name, version, kLedgerVersion));
  }
  // Room for a whole batch of an import, which would otherwise keep readers out from its first spill.
  database.execute("PRAGMA cache_size = -8000");
  if (version < kLedgerVersion && access == Access::read) {
    view_as_current(database, version);
  } else if (version < kLedgerVersion) {
    Transaction transaction(database);
    migrate(database);
    transaction.commit();
  }
  return database;
}

}  // namespace tollgate::acct
