#include "acct/ledger/account_table.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "acct/table.h"
#include "core/result.h"
#include "model/user.h"

namespace tollgate::acct {
namespace {

Names addresses_in(std::string cell) {
  std::ranges::replace_if(cell, [](char it) { return it == ';' || it == ' '; }, ',');
  Names addresses = split(cell, ',');
  if (const auto bad = std::ranges::find_if_not(addresses, is_mail_address); bad != addresses.end()) {
    throw bad_input(fmt::format("contact: `{}` is not an address like pi@example.org", *bad));
  }
  return addresses;
}

std::string without_digits(std::string name) {
  std::erase_if(name, [](char it) { return it >= '0' && it <= '9'; });
  return name;
}

}  // namespace

bool is_mail_address(std::string_view text) {
  static const RE2 kAddress(R"([\w.+'-]{1,64}@[A-Za-z0-9.-]{1,200})");
  return RE2::FullMatch(std::string(text), kAddress);
}

AccountTable parse_account_table(std::string_view text, const std::string& name) {
  AccountTable table;
  const std::vector<TableColumn> columns{
      {{"account"}, true}, {{"parent", "parentname", "parname"}}, {{"contact", "email", "mail"}}};
  const TableShape shape = read_table(text, name, columns, [&](const TableRow& row) {
    const std::string account = to_lower(row["account"]);
    const std::string parent = to_lower(row["parent"]);
    if (account.empty()) {
      throw bad_input("the account is empty");
    }
    if (row.cells.contains("contact")) {
      Names& contacts = table.contacts[account];
      std::ranges::for_each(addresses_in(row["contact"]), [&](const std::string& it) { add_once(contacts, it); });
    }
    // The top has no parent, and nor has a user's association.
    if (parent.empty()) {
      return;
    }
    table.parent_lines.emplace(parent, row.line);
    if (table.parents.emplace(account, parent).first->second != parent) {
      throw bad_input(fmt::format("`{}` is below both `{}` and `{}`", account, table.parents[account], parent));
    }
  });
  refuse_misspelt_columns(shape, name, columns);
  if (!contains(shape.present, "parent") && !contains(shape.present, "contact")) {
    throw bad_input(fmt::format("{} has no header with the column `parent` or `contact`", name));
  }
  return table;
}

void refuse_misspelt_parents(const AccountTable& table, const std::string& name, Names known) {
  known.emplace_back(kRootAccount);
  std::ranges::for_each(table.parents, [&](const auto& it) { known.push_back(it.first); });
  const std::set<std::string> is_known(known.begin(), known.end());
  std::vector<std::pair<std::size_t, std::string>> strangers;
  for (const auto& [parent, line] : table.parent_lines) {
    if (!is_known.contains(parent)) {
      strangers.emplace_back(line, parent);
    }
  }
  std::ranges::sort(strangers);
  for (const auto& [line, parent] : strangers) {
    const auto likely = nearest(parent, known);
    // Numbered names are alike by design, and so are an account's and its children's.
    const auto child = table.parents.find(likely.value_or(""));
    const bool is_own_child = child != table.parents.end() && child->second == parent;
    if (likely && without_digits(*likely) != without_digits(parent) && !is_own_child) {
      throw bad_input(fmt::format(
          "{}, line {}: there is no account `{}`; did you mean `{}`? If it is new, give it a row with the parent root",
          name, line, parent, *likely));
    }
    known.push_back(parent);
  }
}

void record_contacts(Database& database, const std::map<std::string, Names>& contacts) {
  Transaction transaction(database);
  SqlStatement insert = database.prepare(
      "INSERT INTO contacts VALUES (?, ?) ON CONFLICT (account) DO UPDATE SET address = excluded.address");
  for (const auto& [account, addresses] : contacts) {
    insert.with(account, join(addresses, ",")).run();
  }
  transaction.commit();
}

Names contacts_of(Database& database, const std::string& account) {
  SqlStatement row = database.prepare("SELECT address FROM contacts WHERE account = ?");
  return split(row.with(account).step() ? row.text(0) : "", ',');
}

}  // namespace tollgate::acct
