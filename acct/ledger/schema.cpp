#include "acct/ledger/schema.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <map>
#include <set>
#include <tuple>

#include "acct/ledger/tables.h"
#include "core/descriptor.h"
#include "core/file.h"
#include "core/result.h"
#include "core/text.h"
#include "state/ledger_place.h"

namespace tollgate::acct {
namespace {

/// Stands in, for this connection alone, for what an older file lacks.
void view_as_current(Database& database, std::int64_t version) {
  database.execute("PRAGMA temp_store = MEMORY");
  std::set<std::string_view> made;
  std::map<std::string_view, std::string> lacking;
  for (const auto& [since, kind, table, sql] : kSchemaSteps) {
    if (since <= version || kind == SchemaStep::Kind::statement) {
      continue;
    }
    if (kind != SchemaStep::Kind::column) {
      database.execute(fmt::format("CREATE TEMP TABLE {} ({})", table, sql));
      made.insert(table);
    } else if (made.contains(table)) {
      database.execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", table, sql));
    } else {
      lacking[table] += fmt::format(", NULL AS {}", sql.substr(0, sql.find(' ')));
    }
  }
  for (const auto& [table, columns] : lacking) {
    database.execute(fmt::format("CREATE TEMP VIEW {0} AS SELECT *{1} FROM main.{0}", table, columns));
  }
}

/// The caller has a transaction open.
void migrate(Database& database, std::int64_t version) {
  Connection& connection = database.connection();
  for (const auto& [since, kind, table, sql] : kSchemaSteps) {
    if (since <= version) {
      continue;
    }
    const std::string definition = connection.with_own_types(std::string(sql));
    if (kind == SchemaStep::Kind::statement) {
      database.execute(definition);
    } else if (kind == SchemaStep::Kind::column) {
      database.execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", table, definition));
    } else {
      database.execute(fmt::format("CREATE TABLE {} ({})", table, definition));
    }
    if (kind == SchemaStep::Kind::append_only_table) {
      connection.make_append_only(table);
    }
  }
  connection.set_version(kLedgerVersion);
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

/// An earlier copy is of a ledger that has been restored and used since, or of a migration that was cut short.
std::filesystem::path keep_copy(const std::filesystem::path& path, std::int64_t version) {
  const std::filesystem::path copy = fmt::format("{}.v{}", path.string(), version);
  const std::filesystem::path draft = copy.string() + ".part";
  std::filesystem::remove(draft);
  create_private_file(draft);
  try {
    back_up_sqlite(path, draft);
  } catch (const Failure& failure) {
    std::filesystem::remove(draft);
    throw Failure(fmt::format("{}; it is migrated only once it has a copy", failure.what()));
  }
  std::filesystem::rename(draft, copy);
  return copy;
}

Database connect(const std::filesystem::path& path, Access access) {
  if (access == Access::scratch) {
    return Database(connect_to_sqlite(""));
  }
  or_throw(check_ledger_name(path.native()));
  if (is_on_server(path)) {
    return Database(connect_to_postgres(path.string()));
  }
  if (access == Access::create) {
    create_private_file(path);
  }
  if (::access(path.c_str(), R_OK) != 0) {
    const char* hint = errno == ENOENT ? "`tollgate import` or `collect` makes one" : "run this as its owner";
    throw Failure(fmt::format("{}; {}", file_error("read the ledger", path).text(), hint));
  }
  return Database(connect_to_sqlite(path));
}

}  // namespace

void hand_to_folder_owner(int descriptor, const std::filesystem::path& path) {
  struct stat folder{};
  if (::geteuid() == 0 && ::stat(std::filesystem::absolute(path).parent_path().c_str(), &folder) == 0) {
    std::ignore = ::fchown(descriptor, folder.st_uid, folder.st_gid);
  }
}

bool is_ledger_absent(const std::filesystem::path& path) {
  std::error_code unknown;
  return is_on_server(path) ? connect(path, Access::read).connection().version() == 0
                            : !std::filesystem::exists(path, unknown);
}

OpenedLedger open_ledger_database(const std::filesystem::path& path, Access access) {
  OpenedLedger opened{connect(path, access)};
  Database& database = opened.database;
  const std::string name = printable(path.string());
  std::int64_t version = database.connection().version();
  if (version == 0 && access < Access::create) {
    throw Failure(fmt::format("{} is not a tollgate ledger: it is empty", name));
  }
  if (version < 0 || version > kLedgerVersion) {
    throw Failure(fmt::format("the ledger {} has version {}, and this tollgate reads up to {}; use a newer tollgate",
                              name, version, kLedgerVersion));
  }
  if (version == kLedgerVersion) {
    return opened;
  }
  if (access == Access::read) {
    view_as_current(database, version);
    return opened;
  }
  {
    Transaction transaction(database);
    version = database.connection().version();  // another program may have come first
    if (version == 0 && access == Access::create && !database.is_server()) {
      ::chmod(path.c_str(), 0600);
    } else if (version > 0 && version < kLedgerVersion) {
      opened.copy = keep_copy(path, version);
    }
    if (version < kLedgerVersion) {
      migrate(database, version);
    }
    transaction.commit();
  }
  return opened;
}

}  // namespace tollgate::acct
