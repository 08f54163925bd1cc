#include "acct/budget/grant_fields.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <tuple>

#include "acct/ledger/corrections.h"
#include "acct/ledger/period.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

constexpr const char* kDateColumn = "date|start|begin|from|end|finish|until|expir|valid";

/// A day or a month is included. Programs write a day as its first or its last second, too.
Instant after_last_day(const std::string& text, const TimeZone& zone) {
  static const RE2 kEdgeInOwnZone(R"([T ](?:(00:00(?::00)?)|23:59:59)(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)$)");
  if (text.starts_with("9999") || text.ends_with(".9999")) {
    return Instant::max();
  }
  const Instant instant = grant_date(text, "end", zone);
  const cctz::civil_second local = cctz::convert(instant, zone);
  if (const auto month = parse_month(text)) {
    return month_start(*month + 1, zone);
  }
  const cctz::civil_day day(local);
  if (local == day || local + 1 == day + 1) {
    return cctz::convert(cctz::civil_second(day + 1), zone);
  }
  if (std::string first_second; RE2::PartialMatch(text, kEdgeInOwnZone, &first_second)) {
    return instant + (first_second.empty() ? std::chrono::seconds(1) : std::chrono::hours(24));
  }
  return instant;
}

Instant end_in(const TableRow& row, const TimeZone& zone, Instant now) {
  if (!row["end"].empty() && !row["to"].empty()) {
    throw bad_input("it has both `to` and a last day");
  }
  if (!row["end"].empty()) {
    return after_last_day(row["end"], zone);
  }
  const std::string to = row["to"];
  return to.empty() || to == "never" ? Instant::max() : to == "now" ? now : grant_date(to, "to", zone);
}

void read_periods(const TableRow& row, Instant now, bool amends, Grant& grant) {
  const Names words{"", "month", "quarter", "year"};
  const std::string every = to_lower(row["every"]);
  if (!contains(words, every)) {
    throw bad_input(fmt::format("every: `{}` is not month, quarter or year", every));
  }
  grant.months = std::array{0, 1, 3, 12}.at(std::ranges::find(words, every) - words.begin());
  const cctz::civil_month month(cctz::convert(now, grant.zone));
  grant.from = !row["from"].empty() ? grant_date(row["from"], "from", grant.zone)
               : grant.months > 0   ? month_start(month - ((month.month() - 1) % grant.months), grant.zone)
                                    : now;
  grant.to = end_in(row, grant.zone, now);
  if (row["to"] == "now" && amends) {
    grant.to = std::max(grant.to, grant.from);
  }
  if (grant.to < grant.from || (grant.to == grant.from && !amends)) {
    throw bad_input(fmt::format("it would end at {}, which is not after its start at {}",
                                format_instant(grant.to, grant.zone), format_instant(grant.from, grant.zone)));
  }
  const std::string carry = to_lower(row["carryover"]);
  if (!carry.empty() && carry != "0" && grant.months == 0) {
    throw bad_input("carry-over needs `every`");
  }
  if (carry == "all") {
    grant.carry_over.reset();
  } else if (!carry.empty()) {
    grant.carry_over = grant_amount(carry.substr(0, carry.size() - (carry.ends_with('%') ? 1 : 0)), "carry-over") *
                       (carry.ends_with('%') ? grant.amount / 100 : 1);
  }
}

}  // namespace

Instant grant_date(std::string text, std::string_view field, const TimeZone& zone) {
  static const RE2 kSlashed(R"(^(\d{4})/(\d\d)/(\d\d))");
  static const RE2 kDotted(R"(^(\d\d)\.(\d\d)\.(\d{4}))");
  RE2::Replace(&text, kSlashed, R"(\1-\2-\3)");
  RE2::Replace(&text, kDotted, R"(\3-\2-\1)");
  const auto month = parse_month(text);
  const auto instant = month ? month_start(*month, zone) : parse_instant(text, zone);
  if (!instant) {
    throw bad_input(fmt::format("{}: {}", field, instant.error().text()));
  }
  if (const auto year = cctz::convert(*instant, zone).year(); year < 2000 || year > 2200) {
    throw bad_input(fmt::format("{}: the year {} is not from 2000 to 2200", field, year));
  }
  return *instant;
}

Fraction grant_amount(std::string text, std::string_view field) {
  static const RE2 kTwoReadings(R"([1-9]\d{0,2}[.,]\d{3})");
  static const RE2 kGrouped(R"([1-9]\d{0,2}(?:(?:(,)\d{3})+(?:\.\d+)?|(?:\.\d{3})+,\d+|(?:\.\d{3}){2,}))");
  static const RE2 kSpaced(R"((\d)[ '\x{a0}\x{202f}](\d{3})\b)");
  if (RE2::FullMatch(text, kTwoReadings)) {
    throw bad_input(fmt::format(
        "{}: `{}` has two readings; write it with no separator of thousands, or with four decimals", field, text));
  }
  while (RE2::Replace(&text, kSpaced, R"(\1\2)")) {
  }
  if (std::string comma; RE2::FullMatch(text, kGrouped, &comma)) {
    std::erase(text, comma.empty() ? '.' : ',');
  }
  std::ranges::replace(text, ',', '.');
  const auto amount = parse_fraction(text);
  if (!amount || *amount < 0) {
    throw bad_input(fmt::format("{}: {}", field, amount ? "it is negative" : amount.error().text()));
  }
  require_sane_amount(*amount, field);
  return *amount;
}

const std::vector<TableColumn>& grant_columns() {
  static const std::vector<TableColumn> columns{
      {{"id"}, true},
      {{"account", "project"}, true},
      {{"amount"}, true},
      {{"unit", "units", "currency"}},
      {{"from", "start", "startdate", "validfrom", "begin"}, false, kDateColumn},
      {{"to"}},
      {{"end", "enddate", "lastday", "validto", "validuntil", "until", "expires"}, false, kDateColumn},
      {{"every"}},
      {{"carryover"}},
      {{"overdraft"}},
      {{"partition", "partitions"}},
      {{"clustername", "cluster"}},
      {{"rank"}},
      {{"user"}},
      {{"status", "state"}, false, "stat[eu]|approv|decision|active"},
      {{"reason"}}};
  return columns;
}

bool is_awarded(const TableRow& row, const TimeZone& zone, Instant now) {
  static const Names granted{"active", "approved", "accepted", "awarded", "granted", "paid", "renewal requested"};
  static const Names over{"expired", "ended", "closed", "completed", "inactive", "inactive (renewed)"};
  static const Names withheld{"denied",          "rejected",          "declined",         "new",
                              "pending",         "requested",         "submitted",        "draft",
                              "unpaid",          "revoked",           "cancelled",        "canceled",
                              "payment pending", "payment requested", "payment declined", "withdrawn",
                              "suspended"};
  const std::string status = to_lower(row["status"]);
  if (!row.cells.contains("status") || contains(granted, status)) {
    return true;
  }
  if (contains(over, status)) {
    return end_in(row, zone, now) <= now;
  }
  if (!contains(withheld, status)) {
    throw bad_input(fmt::format(
        "status: `{}` does not say whether it is granted; write Active, Expired, Pending or Denied", row["status"]));
  }
  return false;
}

bool is_over_without_start(const TableRow& row, const TimeZone& zone, Instant now) {
  return row["from"].empty() && row["every"].empty() && end_in(row, zone, now) <= now;
}

TableRow completed_by(TableRow row, const Grant& known) {
  if (row["from"].empty()) {
    row.cells.erase("from");
  }
  if (!row.cells.contains("end")) {
    row.cells.emplace("to", known.to == Instant::max() ? "" : format_instant(known.to));
  }
  row.cells.insert({{"account", known.account},
                    {"user", known.user},
                    {"unit", known.unit},
                    {"amount", known.amount.exact() + (known.is_percentage ? "%" : "")},
                    {"from", format_instant(known.from)},
                    {"every", std::string(period_word(known.months))},
                    {"overdraft", known.overdraft.exact()},
                    {"partition", join(known.partitions, ",")},
                    {"clustername", known.cluster},
                    {"rank", std::to_string(known.rank)}});
  if (!row["every"].empty()) {
    row.cells.emplace("carryover", known.carry_over ? known.carry_over->exact() : "all");
  }
  return row;
}

std::string_view period_word(std::int64_t months) {
  return months == 0 ? "" : months == 1 ? "month" : months == 3 ? "quarter" : "year";
}

Grant parse_grant(const TableRow& row, const TimeZone& zone, Instant now, bool amends) {
  std::string partitions = row["partition"];
  std::ranges::replace_if(partitions, [](char it) { return it == ';' || it == ' '; }, ',');
  Grant grant{.user = row["user"],
              .zone = zone,
              .partitions = distinct(split(partitions, ',')),
              .cluster = to_lower(row["clustername"])};
  std::string amount = row["amount"];
  grant.is_percentage = amount.ends_with('%');
  amount.resize(amount.size() - (grant.is_percentage ? 1 : 0));
  grant.amount = grant_amount(amount, "amount");
  grant.overdraft = row["overdraft"].empty() ? 0 : grant_amount(row["overdraft"], "overdraft");
  read_periods(row, now, amends, grant);
  const auto rank = parse_integer(row["rank"].empty() ? "0" : row["rank"]);
  if (!rank) {
    throw bad_input(fmt::format("rank: `{}` is not a whole number", row["rank"]));
  }
  grant.rank = *rank;
  if (grant.is_percentage && (grant.user.empty() || grant.amount > 100)) {
    throw bad_input("amount: a percentage is a user's share, so it needs `user` and is at most 100%");
  }
  if (!grant.user.empty() && (grant.months != 0 || grant.overdraft != 0 || !grant.partitions.empty() ||
                              !grant.cluster.empty() || grant.rank != 0)) {
    throw bad_input("a user's share has only an amount and dates");
  }
  return grant;
}

bool is_same_grant(const Grant& one, const Grant& other) {
  const auto terms = [](const Grant& it) {
    return std::tie(it.account, it.user, it.unit, it.amount, it.is_percentage, it.from, it.to, it.months, it.carry_over,
                    it.overdraft, it.partitions, it.cluster, it.rank);
  };
  return terms(one) == terms(other);
}

}  // namespace tollgate::acct
