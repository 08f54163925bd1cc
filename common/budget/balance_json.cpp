#include "budget/balance_json.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace tollgate {
namespace {

using RowJson = nlohmann::ordered_json;

/// By Funds::HolderKind.
constexpr std::array<std::string_view, 3> kHolderKinds{"own_account", "account_above", "share"};

RowJson time_json(const ZonedTime& time) {
  return time.is_never() ? RowJson() : RowJson(format_instant(time.instant, time.zone));
}

RowJson valid_grant_json(const BalanceRow::ValidGrant& grant) {
  RowJson json = {{"number", grant.number},
                  {"from", time_json(grant.from)},
                  {"to", time_json(grant.to)},
                  {"granted", grant.granted.exact()},
                  {"left", grant.left.exact()},
                  {"held", grant.held.exact()},
                  {"overdraft", grant.overdraft.exact()},
                  {"partition", grant.partition.empty() ? RowJson() : RowJson(grant.partition)},
                  {"rank", grant.rank}};
  if (!grant.cluster.empty()) {
    json["cluster"] = grant.cluster;
  }
  return json;
}

RowJson upcoming_grant_json(const BalanceRow::UpcomingGrant& grant) {
  return {{"number", grant.number},
          {"from", time_json(grant.from)},
          {"to", time_json(grant.to)},
          {"granted", grant.granted.exact()}};
}

RowJson member_json(const BalanceRow::Member& member) {
  return {{"user", member.user},
          {"used", member.used.exact()},
          {"share", member.share ? RowJson(member.share->exact()) : RowJson()},
          {"share_used", member.share_used ? RowJson(member.share_used->exact()) : RowJson()},
          {"share_from", time_json(member.share_from)}};
}

RowJson latest_charge_json(const Balances::Charge& charge) {
  return {{"job", charge.job},
          {"account", charge.account},
          {"end", time_json(charge.end)},
          {"exact", charge.amount.exact()},
          {"unit", charge.unit}};
}

RowJson json_of_each(const auto& items, const auto& item_json) {
  RowJson list = RowJson::array();
  for (const auto& item : items) {
    list.push_back(item_json(item));
  }
  return list;
}

RowJson balance_row_json(const BalanceRow& row, BalancesForm form) {
  RowJson json = {{"account", row.account},
                  {"unit", row.unit},
                  {"granted", row.granted.exact()},
                  {"used", row.used.exact()},
                  {"balance", row.balance().exact()},
                  {"held", row.held.exact()},
                  {"available", row.available.exact()},
                  {"has_grants", row.has_grants},
                  {"spendable", row.limit ? RowJson(row.limit->spendable.exact()) : RowJson()},
                  {"limited_by", row.limit ? RowJson(row.limit->holder) : RowJson()},
                  {"runs_out", time_json(row.runs_out)},
                  {"grants", json_of_each(row.grants, valid_grant_json)},
                  {"upcoming", json_of_each(row.upcoming, upcoming_grant_json)}};
  for (const auto& [cluster, held] : row.held_on) {
    json["held_on"][cluster] = held.exact();
  }
  if (row.members) {
    json["members"] = json_of_each(*row.members, member_json);
  }
  if (row.limit && form == BalancesForm::answer) {
    json["holder_kind"] = kHolderKinds.at(static_cast<std::size_t>(row.limit->holder_kind));
  }
  return json;
}

/// One object of an answer.
class AnswerPart {
 public:
  explicit AnswerPart(const RowJson& json) : json_(&json) {}

  [[nodiscard]] bool has(const char* key) const { return json_->contains(key) && !json_->at(key).is_null(); }
  [[nodiscard]] bool truth(const char* key) const { return json_->at(key).get<bool>(); }
  [[nodiscard]] std::int64_t integer(const char* key) const { return json_->at(key).get<std::int64_t>(); }
  [[nodiscard]] std::string text(const char* key) const { return json_->at(key).get<std::string>(); }
  [[nodiscard]] Fraction amount(const char* key) const { return or_throw(parse_fraction(text(key))); }

  [[nodiscard]] std::map<std::string, Fraction> amounts(const char* key) const {
    std::map<std::string, Fraction> all;
    for (const auto& [name, text] : json_->value(key, std::map<std::string, std::string>())) {
      all[name] = or_throw(parse_fraction(text));
    }
    return all;
  }

  /// It keeps the offset that it was written with.
  [[nodiscard]] ZonedTime time(const char* key) const {
    constexpr std::size_t kLengthWithoutOffset = 19;
    if (!has(key)) {
      return {};
    }
    const Instant instant = or_throw(parse_instant(text(key), {}));
    const Instant on_the_clock = or_throw(parse_instant(text(key).substr(0, kLengthWithoutOffset), {}));
    return {instant, cctz::fixed_time_zone(on_the_clock - instant)};
  }

  template <typename Item>
  [[nodiscard]] std::vector<Item> each(const char* key, Item (*read)(const AnswerPart&)) const {
    std::vector<Item> items;
    for (const RowJson& item : json_->at(key)) {
      items.push_back(read(AnswerPart(item)));
    }
    return items;
  }

 private:
  const RowJson* json_;
};

BalanceRow::ValidGrant read_valid_grant(const AnswerPart& grant) {
  return {.number = grant.integer("number"),
          .from = grant.time("from"),
          .to = grant.time("to"),
          .granted = grant.amount("granted"),
          .left = grant.amount("left"),
          .held = grant.amount("held"),
          .overdraft = grant.amount("overdraft"),
          .partition = grant.has("partition") ? grant.text("partition") : "",
          .rank = grant.integer("rank"),
          .cluster = grant.has("cluster") ? grant.text("cluster") : ""};
}

BalanceRow::UpcomingGrant read_upcoming_grant(const AnswerPart& grant) {
  return {grant.integer("number"), grant.time("from"), grant.time("to"), grant.amount("granted")};
}

BalanceRow::Member read_account_member(const AnswerPart& member) {
  const auto if_any = [&](const char* key) {
    return member.has(key) ? std::optional(member.amount(key)) : std::nullopt;
  };
  return {member.text("user"), member.amount("used"), if_any("share"), if_any("share_used"), member.time("share_from")};
}

Balances::Charge read_latest_charge(const AnswerPart& charge) {
  return {charge.text("job"), charge.text("account"), charge.time("end"), charge.amount("exact"), charge.text("unit")};
}

Funds::HolderKind read_holder_kind(const AnswerPart& row) {
  const auto found = std::find(kHolderKinds.begin(), kHolderKinds.end() - 1, row.text("holder_kind"));
  return static_cast<Funds::HolderKind>(found - kHolderKinds.begin());
}

RowJson job_counts_json(const JobCounts& counts) { return RowJson::array({counts.jobs, counts.cpus, counts.gpus}); }

JobCounts read_job_counts(const RowJson& counts) { return {counts.at(0), counts.at(1), counts.at(2)}; }

BalanceRow read_balance_row(const AnswerPart& part) {
  BalanceRow row{.account = part.text("account"),
                 .unit = part.text("unit"),
                 .granted = part.amount("granted"),
                 .used = part.amount("used"),
                 .held = part.amount("held"),
                 .available = part.amount("available"),
                 .has_grants = part.truth("has_grants"),
                 .runs_out = part.time("runs_out"),
                 .grants = part.each("grants", read_valid_grant),
                 .upcoming = part.each("upcoming", read_upcoming_grant),
                 .held_on = part.amounts("held_on")};
  if (part.has("spendable")) {
    row.limit = BalanceRow::Limit{part.amount("spendable"), part.text("limited_by"), read_holder_kind(part)};
  }
  if (part.has("members")) {
    row.members = part.each("members", read_account_member);
  }
  return row;
}

}  // namespace

RowJson balances_json(const Balances& balances, BalancesForm form) {
  return {{"rows", json_of_each(balances.rows, [form](const BalanceRow& row) { return balance_row_json(row, form); })},
          {"charges", json_of_each(balances.charges, latest_charge_json)}};
}

Balances read_balances_answer(const RowJson& answer) {
  const AnswerPart whole(answer);
  return {whole.each("rows", read_balance_row), whole.each("charges", read_latest_charge)};
}

RowJson owner_facts_json(const OwnerFacts& facts) {
  RowJson json = {{"running", job_counts_json(facts.queue.running)},
                  {"pending", job_counts_json(facts.queue.pending)},
                  {"submitted", facts.queue.submitted_last_minute}};
  if (const auto& funds = facts.funds) {
    json.update({{"granted", funds->granted.exact()},
                 {"used", funds->used.exact()},
                 {"balance", funds->balance.exact()},
                 {"available", funds->available.exact()},
                 {"holder", funds->holder},
                 {"holder_kind", kHolderKinds.at(static_cast<std::size_t>(funds->holder_kind))},
                 {"is_known", funds->is_known}});
  }
  return json;
}

OwnerFacts read_owner_facts(const RowJson& answer) {
  const AnswerPart part(answer);
  OwnerFacts facts{.queue = {read_job_counts(answer.at("running")), read_job_counts(answer.at("pending")),
                             part.integer("submitted")}};
  if (part.has("holder")) {
    facts.funds = {part.amount("granted"), part.amount("used"),    part.amount("balance"), part.amount("available"),
                   part.text("holder"),    read_holder_kind(part), part.truth("is_known")};
  }
  return facts;
}

}  // namespace tollgate
