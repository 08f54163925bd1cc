#pragma once

#include <map>
#include <string>
#include <string_view>

#include "acct/ledger/account_tree.h"

namespace tollgate::acct {

/// What a table with the column Account says, such as sacctmgr's.
struct AccountTable {
  Parents parents;
  /// Mail addresses. An account has none where its cell is empty.
  std::map<std::string, Names> contacts;
  /// The first line that names each parent.
  std::map<std::string, std::size_t> parent_lines;
};

/// Throws bad_input, which names the line.
[[nodiscard]] AccountTable parse_account_table(std::string_view text, const std::string& name);

/// Throws bad_input for a parent that has no row, is not among `known`, and is nearly the name of another account.
void refuse_misspelt_parents(const AccountTable& table, const std::string& name, Names known);

/// Whether it can stand in a mail's header as it is.
[[nodiscard]] bool is_mail_address(std::string_view text);

void record_contacts(Database& database, const std::map<std::string, Names>& contacts);
[[nodiscard]] Names contacts_of(Database& database, const std::string& account);

}  // namespace tollgate::acct
