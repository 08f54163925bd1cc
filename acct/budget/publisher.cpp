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

void Publisher::update_account(const AccountTree& tree, const std::string& account, Instant now, NoticeFinder& notices,
                               std::vector<Event>& events) {
  const Book& book = state_.books.book(account, now);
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
  state_.account_lines[account] = format_account_line(account, tree.parent_at(account, now), book, members_from);
}

void Publisher::update_lines(Ledger& ledger, Instant now) {
  LedgerBooks::Changes changes = state_.books.update(ledger, now);
  for (const auto& [account, changes_at] : state_.changes_at) {
    if (changes_at <= now) {
      changes.accounts.insert(account);
    }
  }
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
  if (!changes.accounts.empty()) {
    state_.written_place.reset();
  }
  enter_events(ledger, events);
  notices.finish();
}

void Publisher::write_file(Ledger& ledger) {
  JournalPlace place = ledger.journal_positions();
  // The folder is there once the controller has run.
  std::error_code absent;
  if (!std::filesystem::exists(file_->parent_path(), absent) ||
      (place == state_.written_place && std::filesystem::exists(*file_, absent))) {
    return;
  }
  std::string text = format_balances_header(place, state_.account_lines.size() + state_.user_lines.size());
  for (const auto* lines : {&state_.account_lines, &state_.user_lines}) {
    std::ranges::for_each(*lines, [&](const auto& line) { text += line.second; });
  }
  or_throw(replace_file(*file_, text, std::filesystem::perms{0600}));
  hand_to_folder_owner(Descriptor(::open(file_->c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW)).get(), *file_);
  state_.written_place = std::move(place);
}

void Publisher::publish(Ledger& ledger, Instant now) {
  try {
    update_lines(ledger, now);
  } catch (...) {
    state_ = State();
    throw;
  }
  if (file_) {
    write_file(ledger);
  }
  if (!state_.faulty.empty()) {
    throw Failure("the balance of " + printable(*state_.faulty.begin()) +
                  " is too large to hold exactly, and stays as it was; undo a grant with an odd fraction");
  }
}

}  // namespace tollgate::acct
