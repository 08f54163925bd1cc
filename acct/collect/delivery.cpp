#include "acct/collect/delivery.h"

#include <fmt/format.h>

#include <algorithm>

namespace tollgate::acct {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kStrikesToSetAside = 8;
constexpr std::int64_t kStrikesForRejection = 3;
constexpr std::chrono::seconds kLongestBackOff = 5min;
constexpr std::chrono::seconds kLongestRetryAfter = 1h;
constexpr std::int64_t kRetriesInRound = 100;
/// So many troubled requests in a row, and the receiver is taken to be down.
constexpr int kTroublesInRound = 3;

std::chrono::seconds back_off(std::int64_t failures) {
  return std::min(kLongestBackOff, 1s * (std::int64_t{1} << std::clamp<std::int64_t>(failures - 1, 0, 20)));
}

}  // namespace

Delivery::Delivery(const Receiver& receiver, Feed::Kind kind, const std::atomic<bool>& stopping, Printer say)
    : feed_{receiver.name, kind},
      name_(feed_.name()),
      batch_(receiver.batch),
      stopping_(&stopping),
      sender_(receiver, stopping),
      say_(std::move(say)) {}

std::int64_t Delivery::last_sent(Database& database) const {
  return database.prepare("SELECT last_entry FROM receivers WHERE name = ?").with(name_).scalar();
}

void Delivery::note_failure(Database& database, const Message& entry, const DeliveryOutcome& outcome, bool sent_alone) {
  const std::int64_t delivered =
      database.prepare("SELECT delivered FROM receivers WHERE name = ?").with(name_).scalar();
  SqlStatement earlier =
      database.prepare("SELECT tries, strikes, seen FROM undelivered WHERE receiver = ? AND entry = ?");
  const bool known = earlier.with(name_, entry.number).step();
  const std::int64_t tries = (known ? earlier.integer(0) : 0) + 1;
  std::int64_t strikes = known ? earlier.integer(1) : 0;
  if (sent_alone && outcome.kind == DeliveryOutcome::Kind::rejected) {
    strikes += kStrikesForRejection;
  } else if (sent_alone && outcome.kind == DeliveryOutcome::Kind::failed && known && earlier.integer(2) < delivered) {
    ++strikes;
  }
  earlier.reset();
  const auto next_try =
      strikes < kStrikesToSetAside ? std::optional(current_instant() + back_off(tries)) : std::nullopt;
  database
      .prepare(
          "INSERT INTO undelivered VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (receiver, entry) "
          "DO UPDATE SET tries = ?3, strikes = ?4, seen = ?5, next_try = ?6, cause = ?7")
      .with(name_, entry.number, tries, strikes, delivered, next_try, outcome.cause)
      .run();
  if (!next_try) {
    say_(fmt::format("{}: the entry {} is set aside: {}", name_, printable(entry.id), outcome.cause));
  }
}

void Delivery::send_batch(Ledger& ledger, const std::vector<Message>& entries, Round& round) {
  const Outcomes outcomes = sender_.send(entries);
  const auto count = [&](DeliveryOutcome::Kind kind) {
    return std::ranges::count(outcomes.each, kind, &DeliveryOutcome::kind);
  };
  const std::int64_t delivered = count(DeliveryOutcome::Kind::delivered);
  const bool postponed = count(DeliveryOutcome::Kind::postponed) == std::ssize(entries);
  round.tried += std::ssize(entries);
  round.delivered += delivered;
  round.troubled =
      delivered + count(DeliveryOutcome::Kind::rejected) > 0 ? 0 : round.troubled + (postponed ? kTroublesInRound : 1);
  round.retry_after = std::clamp(outcomes.retry_after, round.retry_after, kLongestRetryAfter);
  const std::string error = delivered > 0 ? "" : outcomes.each.front().cause;
  if (!*stopping_ && std::exchange(error_, error) != error) {
    say_(fmt::format("{}: {}", name_, error.empty() ? "entries are being delivered again" : error));
  }
  if (postponed) {
    return;
  }

  Database& database = ledger.database();
  Transaction transaction(database);
  database
      .prepare(
          "INSERT INTO receivers VALUES (?1, ?2, ?3) ON CONFLICT (name) "
          "DO UPDATE SET last_entry = ?2, delivered = receivers.delivered + ?3")
      .with(name_, std::max(last_sent(database), entries.back().number), delivered)
      .run();
  SqlStatement done = database.prepare("DELETE FROM undelivered WHERE receiver = ? AND entry = ?");
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (outcomes.each[index].kind == DeliveryOutcome::Kind::delivered) {
      done.with(name_, entries[index].number).run();
    } else {
      note_failure(database, entries[index], outcomes.each[index], entries.size() == 1);
    }
  }
  transaction.commit();
}

void Delivery::send_new(Ledger& ledger, Round& round) {
  if (const auto entries = read_feed(ledger, feed_, last_sent(ledger.database()), batch_); !entries.empty()) {
    send_batch(ledger, entries, round);
  }
}

void Delivery::send_again(Ledger& ledger, Instant due_by, Round& round) {
  SqlStatement due = ledger.database().prepare(
      "SELECT entry FROM undelivered WHERE receiver = ? AND next_try <= ? ORDER BY next_try, entry LIMIT ?");
  std::vector<std::int64_t> numbers;
  const std::int64_t most = due_by == Instant::max() ? INT64_MAX : kRetriesInRound;
  for (due.with(name_, due_by, most); due.step();) {
    numbers.push_back(due.integer(0));
  }
  for (const std::int64_t number : numbers) {
    if (*stopping_ || round.troubled >= kTroublesInRound || round.retry_after > 0s) {
      return;
    }
    send_batch(ledger, read_feed(ledger, feed_, number - 1, 1), round);
  }
}

std::chrono::seconds Delivery::send_some(Ledger& ledger) {
  if (!ledger.database().connection().claim(name_)) {
    return 1s;
  }
  Round round;
  send_new(ledger, round);
  const bool new_ones_troubled = round.troubled > 0;
  send_again(ledger, current_instant(), round);
  // Each entry that failed has a back-off of its own, so only an outage holds up the line.
  const bool is_down = round.delivered == 0 && (new_ones_troubled || round.troubled >= kTroublesInRound);
  bad_rounds_ = is_down ? bad_rounds_ + 1 : round.delivered > 0 ? 0 : bad_rounds_;
  return std::max(round.retry_after, is_down ? back_off(bad_rounds_) : round.tried == 0 ? 1s : 0s);
}

void Delivery::send_all(Ledger& ledger) {
  if (!ledger.database().connection().claim(name_)) {
    return;
  }
  Round retries;
  send_again(ledger, Instant::max(), retries);
  Round round{.retry_after = retries.retry_after};
  for (std::int64_t before = -1;
       before != round.tried && round.troubled < kTroublesInRound && round.retry_after == 0s && !*stopping_;) {
    before = round.tried;
    send_new(ledger, round);
  }
}

ReceiverStatus Delivery::status(Ledger& ledger) const {
  const std::int64_t unsent = count_in_feed(ledger, feed_, last_sent(ledger.database()));
  SqlStatement counts =
      ledger.database().prepare("SELECT count(next_try), count(*) FROM undelivered WHERE receiver = ?");
  counts.with(name_).step();
  const std::int64_t backlog = unsent + counts.integer(0);
  // Anyone may read the status, and a receiver's own words may quote a job.
  const std::string error = error_.starts_with("HTTP ") ? error_.substr(0, error_.find(':')) : error_;
  return {name_, backlog, counts.integer(1) - counts.integer(0), backlog > 0 ? error : ""};
}

void resend_set_aside(Ledger& ledger) {
  ledger.database().execute("UPDATE undelivered SET tries = 0, strikes = 0, next_try = 0 WHERE next_try IS NULL");
}

std::vector<Names> list_set_aside(Ledger& ledger) {
  SqlStatement rows =
      ledger.database().prepare("SELECT receiver, entry, cause FROM undelivered WHERE next_try IS NULL ORDER BY 1, 2");
  std::vector<Names> lines;
  while (rows.step()) {
    lines.push_back({std::string(rows.text(0)),
                     read_feed(ledger, Feed::named(rows.text(0)), rows.integer(1) - 1, 1).at(0).id,
                     std::string(rows.text(2))});
  }
  return lines;
}

}  // namespace tollgate::acct
