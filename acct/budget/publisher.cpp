#include "acct/budget/publisher.h"

#include <fcntl.h>

#include <algorithm>

#include "acct/budget/events.h"
#include "acct/budget/grants.h"
#include "budget/balance.h"
#include "core/descriptor.h"
#include "core/file.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

/// The controller writes them again where they are missing or damaged, once it has new allowances.
std::optional<Claims> read_claims(const StateFolder& folder) {
  try {
    return parse_claims(or_throw(read_file(folder.claims(), 16 * kMaxFileSize)));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

void Publisher::update_account(const AccountTree& tree, const std::string& account, Instant now, NoticeFinder& notices,
                               std::vector<Event>& events) {
  Book& book = state_.books.book(account, now);
  if (state_.escrow) {
    book.allowances = state_.escrow->allowances_of(account);
  }
  Instant members_from = Instant::max();
  Instant& changes_at = state_.changes_at[account] = Instant::max();
  for (const std::string& unit : book.units()) {
    const Balance balance = balance_of(book, unit, now);
    members_from = std::min(members_from, balance.since);
    changes_at = std::min({changes_at, balance.changes_at, notices.add(account, book, unit, balance, events)});
    add_balance_events(account, unit, balance, now, events);
  }
  for (const Grant& share : book.grants()) {
    if (!share.user.empty() && share.to > now) {
      members_from = std::min(members_from, share.from);
    }
  }
  const std::string line = format_account_line(account, tree.parent_at(account, now), book, members_from);
  if (std::exchange(state_.account_lines[account], line) != line) {
    state_.written.reset();
  }
}

LedgerBooks::Changes Publisher::update_books(Ledger& ledger, Instant now) {
  LedgerBooks::Changes changes;
  const auto update = [&] {
    LedgerBooks::Changes more = state_.books.update(ledger, now);
    for (const auto& [account, changes_at] : state_.changes_at) {
      if (changes_at <= now) {
        more.accounts.insert(account);
      }
    }
    changes.users.merge(more.users);
    return more.accounts;
  };
  if (!controller_ || !ledger.database().is_server()) {
    changes.accounts = update();
    return changes;
  }
  Escrow& escrow = state_.escrow ? *state_.escrow : state_.escrow.emplace(controller_->cluster);
  const std::optional<Claims> claims = read_claims(controller_->state);
  state_.is_answered = escrow.token() == 0 || (claims && claims->token == escrow.token());
  const BookOf book_of = [&](const std::string& account) -> const Book& { return state_.books.book(account, now); };
  changes.accounts = escrow.step(ledger.database(), claims, book_of, update, now);
  return changes;
}

void Publisher::update_lines(Ledger& ledger, Instant now) {
  const LedgerBooks::Changes changes = update_books(ledger, now);
  std::vector<Event> events;
  if (const std::int64_t last = last_grant_number(ledger); last != state_.announced_grant) {
    for (const GrantEntry& entry : read_grants(ledger, last)) {
      if (entry.grant.number > state_.announced_grant) {
        events.push_back(grant_event(entry));
      }
    }
    state_.announced_grant = last;
  }
  NoticeFinder notices(ledger, notices_, now);
  const AccountTree& tree = ledger.tree();
  for (const std::string& account : changes.accounts) {
    try {
      update_account(tree, account, now, notices, events);
      state_.faulty.erase(account);
    } catch (const ArithmeticError&) {
      state_.faulty.insert(account);
    }
  }
  for (const std::string& user : changes.users) {
    state_.user_lines[user] = format_user_line(user, state_.books.latest_charges(user));
  }
  if (!changes.users.empty()) {
    state_.written.reset();
  }
  enter_events(ledger, events);
  notices.finish();
}

void Publisher::write_file(const JournalPlace& place) {
  const std::filesystem::path file = controller_->state.balances();
  BalancesHeader header{place, state_.escrow ? state_.escrow->token() : 0};
  // The folder is there once the controller has run.
  std::error_code absent;
  if (!std::filesystem::exists(file.parent_path(), absent) ||
      (header == state_.written && std::filesystem::exists(file, absent))) {
    return;
  }
  std::string text = format_balances_header(header, state_.account_lines.size() + state_.user_lines.size());
  for (const auto* lines : {&state_.account_lines, &state_.user_lines}) {
    std::ranges::for_each(*lines, [&](const auto& line) { text += line.second; });
  }
  or_throw(replace_file(file, text, std::filesystem::perms{0600}));
  hand_to_folder_owner(Descriptor(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW)).get(), file);
  state_.written = std::move(header);
}

void Publisher::publish(Ledger& ledger, const JournalPlace& place, Instant now) {
  try {
    update_lines(ledger, now);
  } catch (...) {
    forget();
    throw;
  }
  if (controller_) {
    write_file(place);
  }
  if (!state_.faulty.empty()) {
    throw Failure("the balance of " + printable(*state_.faulty.begin()) +
                  " is too large to hold exactly, and stays as it was; undo a grant with an odd fraction");
  }
}

}  // namespace tollgate::acct
