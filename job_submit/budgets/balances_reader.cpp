#include "job_submit/budgets/balances_reader.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/file.h"
#include "pricing/charge.h"
#include "runs/failure.h"
#include "runs/line.h"
#include "runs/segments.h"

namespace tollgate {
namespace {

constexpr std::size_t kMaxBalancesFile = std::size_t{256} << 20U;
constexpr std::size_t kJournalBytesAtOnce = std::size_t{1} << 20U;
constexpr std::size_t kRunsRemembered = 20'000;

std::string_view cut_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace

void BalancesReader::read_file_if_changed(News& news) {
  struct stat facts{};
  ::stat(file_.c_str(), &facts);
  const std::pair<std::uint64_t, std::int64_t> identity(
      facts.st_ino, (facts.st_ctim.tv_sec * 1'000'000'000) + facts.st_ctim.tv_nsec + 1);
  if (std::exchange(file_identity_, identity) == identity) {
    return;
  }
  try {
    auto next = std::make_shared<PublishedBalances>();
    next->text = or_throw(read_file(file_, kMaxBalancesFile));
    std::string_view text = next->text;
    const std::string_view header = cut_line(text);
    next->place = parse_balances_header(header, std::ranges::count(text, '\n'));
    // Few lines change at a time, and only those are parsed.
    std::unordered_map<std::string_view, const std::string*> known;
    const PublishedBalances none;
    const PublishedBalances& before = published_ ? *published_ : none;
    std::ranges::for_each(before.accounts, [&](const auto& it) { known.emplace(it.second, &it.first); });
    std::ranges::for_each(before.users, [&](const auto& it) { known.emplace(it.second, &it.first); });
    std::vector<AccountLine> changed;
    while (!text.empty()) {
      const std::string_view line = cut_line(text);
      const auto same = known.find(line);
      if (line.starts_with(kUserLineOpening)) {
        next->users.emplace(same != known.end() ? *same->second : user_of_line(line), line);
      } else {
        next->accounts.emplace(
            same != known.end() ? *same->second : changed.emplace_back(parse_account_line(line, false)).account, line);
      }
    }
    for (const auto& [account, line] : before.accounts) {
      if (!next->accounts.contains(account)) {
        changed.push_back({account});
      }
    }
    place_ = published_ ? std::move(place_) : next->place;
    news.published = published_ = std::move(next);
    news.accounts = std::move(changed);
    file_problem_.clear();
  } catch (const std::exception& error) {
    file_problem_ = fmt::format("the balances cannot be read, so {}; see that `tollgate collect` runs: {}: {}",
                                published_ ? "new grants do not count" : "budgets are not enforced",
                                printable(file_.filename().string()), printable(error.what()));
  }
}

void BalancesReader::read_journal(const std::function<PriceBook&()>& prices, News& news) {
  const std::vector<Segment> segments = or_throw(list_segments(journal_));
  std::erase_if(place_, [&](const auto& it) { return std::ranges::count(segments, it.first, &Segment::name) == 0; });
  for (const Segment& segment : segments) {
    const std::string name = segment.name();
    for (std::int64_t& position = place_[name]; position < segment.size;) {
      const std::string lines = or_throw(read_segment(segment, position, kJournalBytesAtOnce));
      if (lines.empty()) {
        break;
      }
      PriceBook& book = prices();
      for (std::string_view text = lines; !text.empty();) {
        const std::size_t left = text.size();
        auto line = parse_journal_line(cut_line(text));
        const auto charge = line && line->run.started ? price_run(*book.snapshot_for(line->run).policy,
                                                                  run_to_price(line->run), Working::omitted)
                                                      : Error{};
        position += static_cast<std::int64_t>(left - text.size());
        if (!line) {
          continue;
        }
        // As in the ledger, a resize in a run's first second does not take the next run's place.
        const bool counts = charge && (line->run.state != "RESIZING" || line->run.end > line->run.start) &&
                            seen_.emplace(line->run.raw_id, line->run.start).second;
        if (counts) {
          seen_in_order_.emplace_back(line->run.raw_id, line->run.start);
        }
        if (seen_in_order_.size() > kRunsRemembered) {
          seen_.erase(seen_in_order_.front());
          seen_in_order_.pop_front();
        }
        news.runs.push_back(
            {name, position, line->uid, std::move(line->run), counts ? charge->amount : 0, counts ? charge->unit : ""});
      }
    }
  }
}

BalancesReader::News BalancesReader::read(const std::function<PriceBook&()>& prices) {
  News news;
  // In this order, so that no run is in the file and yet unread in the journal.
  read_file_if_changed(news);
  problems_ = file_problem_.empty() ? Names() : Names{file_problem_};
  try {
    if (published_) {
      read_journal(prices, news);
    }
  } catch (const std::exception& error) {
    problems_.push_back("budgets miss the runs that the collector has not yet entered: " + printable(error.what()));
  }
  return news;
}

}  // namespace tollgate
