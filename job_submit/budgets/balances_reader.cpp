#include "job_submit/budgets/balances_reader.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>

#include "core/file.h"
#include "core/result.h"
#include "core/text.h"
#include "runs/segments.h"

namespace tollgate {
namespace {

constexpr std::size_t kMaxBalancesFile = std::size_t{256} << 20U;
/// The journal has the runs that a copy lacks.
constexpr std::chrono::minutes kCopyGoodFor{5};

std::pair<std::uint64_t, std::int64_t> identity_of(const std::filesystem::path& file) {
  struct stat facts{};
  ::stat(file.c_str(), &facts);
  return {facts.st_ino, (facts.st_ctim.tv_sec * 1'000'000'000) + facts.st_ctim.tv_nsec + 1};
}

}  // namespace

/// Few lines change at a time, and only those are parsed.
NewBalances BalancesReader::parse(const std::filesystem::path& file) {
  auto next = std::make_shared<PublishedBalances>();
  next->text = or_throw(read_file(file, kMaxBalancesFile));
  std::string_view text = next->text;
  const std::string_view header = take_until(text, '\n');
  BalancesHeader facts = parse_balances_header(header, std::ranges::count(text, '\n'));
  next->place = std::move(facts.place);
  next->token = facts.token;
  next->is_copy = file != folder_.balances();
  const PublishedBalances none;
  const PublishedBalances& before = published_ ? *published_ : none;
  std::unordered_map<std::string_view, const std::string*> known;
  std::ranges::for_each(before.accounts, [&](const auto& it) { known.emplace(it.second, &it.first); });
  std::ranges::for_each(before.users, [&](const auto& it) { known.emplace(it.second, &it.first); });
  std::vector<AccountLine> changed;
  while (!text.empty()) {
    const std::string_view line = take_until(text, '\n');
    const auto same = known.find(line);
    if (line.starts_with(kUserLineOpening)) {
      next->users.emplace(same != known.end() ? *same->second : user_of_line(line), line);
    } else if (same != known.end()) {
      next->accounts.emplace(*same->second, line);
    } else {
      changed.push_back(parse_account_line(line, false));
      next->accounts.emplace(changed.back().account, line);
    }
  }
  for (const auto& [account, line] : before.accounts) {
    if (!next->accounts.contains(account)) {
      changed.push_back({account});
    }
  }
  // The collector may delete a segment that it has read, and the copy must not need it.
  if (!std::ranges::equal(std::views::keys(before.place), std::views::keys(next->place)) ||
      (before.token == 0) != (next->token == 0)) {
    copy_due_ = Instant::min();
  }
  published_ = std::move(next);
  return {published_, std::move(changed)};
}

NewBalances BalancesReader::read() {
  const auto identity = identity_of(folder_.balances());
  if (identity == file_identity_) {
    return {};
  }
  file_identity_ = identity;
  const bool is_first = !published_;
  NewBalances news;
  try {
    news = parse(folder_.balances());
    problem_.clear();
    copy_due_ = std::min(copy_due_, current_instant() + (is_first ? std::chrono::minutes(0) : kCopyGoodFor));
  } catch (const std::exception& error) {
    try {
      news = is_first ? parse(folder_.last_good_balances()) : NewBalances();
    } catch (const std::exception&) {
      news = {};
    }
    problem_ = fmt::format(
        "the balances cannot be read, so {}; see that `tollgate collect` runs: {}: {}",
        published_ ? "the last good ones stand, and new grants do not count" : "no job that costs anything can start",
        printable(folder_.balances().filename().string()), printable(error.what()));
  }
  for (const AccountLine& line : news.accounts) {
    if (std::exchange(grants_[line.account], line.book.grants()) != line.book.grants() && problem_.empty()) {
      copy_due_ = Instant::min();
    }
  }
  return news;
}

void BalancesReader::keep_copy(Instant now) {
  if (now >= copy_due_) {
    const Result<> copied = replace_file(folder_.last_good_balances(), published_->text, std::filesystem::perms{0600});
    copy_due_ = copied ? Instant::max() : now + std::chrono::seconds(10);
  }
}

}  // namespace tollgate
