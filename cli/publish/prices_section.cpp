#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/publish/markdown.h"
#include "cli/publish/page.h"
#include "cli/publish/price_words.h"
#include "pricing/hourly_rate.h"

namespace tollgate::cli::publish {
namespace {

using Partitions = std::vector<const Partition*>;

Partitions matched_by(const RunCondition& condition, Partitions partitions) {
  std::erase_if(partitions, [&](const Partition* partition) {
    return !condition.partitions.empty() && !contains(condition.partitions, partition->name);
  });
  return partitions;
}

/// "A job in `gpu` with the QOS `low`".
std::string whom(const RunCondition& condition, const Partitions& partitions, const Partitions& all) {
  Names names;
  for (const Partition* partition : partitions) {
    names.push_back(code(partition->name));
  }
  return "A job" + (partitions == all ? "" : " in " + listed(names, "or")) + condition_words(condition);
}

std::string resource_words(const Rate& rate) {
  static const std::map<std::string, std::string> kWords{{"cpu", "CPU"}, {"mem", "GiB of memory"}, {"node", "node"}};
  return kWords.contains(rate.tres) ? kWords.at(rate.tres) : code(rate_key(rate.tres));
}

/// The GPUs are those that the partitions have, each at the rate that a run would get.
std::vector<Names> rate_rows(const Price& price, const Partitions& partitions) {
  std::vector<Names> rows;
  const auto add_row = [&](const std::string& resource, const Rate& rate) {
    const bool is_on_top = rate.added && price.terms.combine == Combine::max && !price.formula;
    rows.push_back({resource, cost_words(rate.price, price.terms.unit) + (is_on_top ? ", on top" : "")});
  };
  for (const Rate& rate : price.rates) {
    if (!is_gpu_tres(rate.tres)) {
      add_row(resource_words(rate), rate);
    }
  }
  Names types;
  for (const Partition* partition : partitions) {
    std::ranges::for_each(spelt_gpu_types(*partition), [&](const std::string& type) { add_once(types, type); });
  }
  for (const std::string& type : types) {
    const std::string resource = type.empty() ? "GPU" : code(type) + " GPU";
    if (const Rate* rate = find_gpu_rate(price.rates, to_lower(type))) {
      add_row(resource, *rate);
    } else if (prices_gpus(price.rates)) {
      rows.push_back({resource, "no price yet"});
    }
  }
  return rows;
}

std::string price_block(const Price& price, const Partitions& partitions, const std::string& subject) {
  const std::vector<Names> rows = rate_rows(price, partitions);
  if (!price.formula && rows.empty()) {
    return subject + " is free.";
  }
  std::string lead = "pays for what it holds:";
  if (price.formula) {
    lead = fmt::format("pays {} an hour, in {}{}", expression_words(*price.formula), escaped(price.terms.unit),
                       rows.empty() ? "." : ", and also:");
  } else if (price.terms.combine == Combine::max && rows.size() > 1) {
    lead = "pays only for the resource that costs it most, not for the sum:";
  }
  return paragraphs({subject + " " + lead, table({"Each", "Costs an hour"}, rows), terms_words(price.terms)});
}

/// A run pays the first price that it matches, so a partition is done with at its first that has no other condition.
std::string price_blocks(const Card& card, const Partitions& all) {
  Names blocks;
  Partitions left = all;
  bool order_matters = false;
  for (const Price& price : card.prices) {
    const Partitions partitions = matched_by(price.condition, left);
    if (partitions.empty() || is_personal(price.condition)) {
      continue;
    }
    blocks.push_back(price_block(price, partitions, whom(price.condition, partitions, all)));
    if (condition_words(price.condition).empty()) {
      std::erase_if(left, [&](const Partition* one) { return std::ranges::count(partitions, one) > 0; });
    } else {
      order_matters = true;
    }
  }
  blocks.insert(blocks.begin(), order_matters ? "The first price that fits a job applies." : "");
  return paragraphs(blocks);
}

std::string factor_list(const Card& card, const Partitions& all) {
  Names items;
  for (const Factor& factor : card.factors) {
    if (const Partitions partitions = matched_by(factor.condition, all);
        !partitions.empty() && !is_personal(factor.condition)) {
      items.push_back(fmt::format("- {} has its price multiplied by {}{}.", whom(factor.condition, partitions, all),
                                  expression_words(factor.times),
                                  factor.name.empty() ? "" : " (" + escaped(factor.name) + ")"));
    }
  }
  return join(items, "\n");
}

bool depends_on_start(const Card& card) {
  const auto is_timed = [](const auto& part) {
    return !part.condition.times_of_day.empty() || !part.condition.weekdays.empty();
  };
  return reads_slot(card, BillingSlot::start) || std::ranges::any_of(card.prices, is_timed) ||
         std::ranges::any_of(card.factors, is_timed);
}

/// One job for each type of GPU and hourly cost, and one that is free.
std::string example_table(const Survey& found) {
  std::vector<Names> rows;
  std::set<std::pair<std::optional<std::string>, Costs>> seen;
  for (const PartitionSurvey& one : found.partitions) {
    for (const JobKind& kind : one.kinds) {
      if (!kind.example) {
        continue;
      }
      Costs rates;
      Names costs;
      for (const auto& [unit, amount] : kind.example->most) {
        if (amount != 0) {
          rates[unit] = amount / kind.example->time.count();
          costs.push_back(cost_words(amount, unit));
        }
      }
      if (seen.emplace(rates.empty() ? std::nullopt : kind.gpu, rates).second) {
        rows.push_back({code(join(kind.example->command, " ")), costs.empty() ? "nothing" : listed(costs, "or")});
      }
    }
  }
  return table({"For example", "Costs at most"}, rows);
}

std::string budget_words(const BudgetTerms* budgets, const Cluster& cluster) {
  if (budgets == nullptr || budgets->when_short == BudgetTerms::WhenShort::allow) {
    return {};
  }
  return fmt::format("A job that could cost more than is left of its account's budget {}.",
                     budgets->when_short_on(cluster.has_gate) == BudgetTerms::WhenShort::wait ? "waits" : "is refused");
}

std::string remarks(const Card& card, const Survey& found) {
  const auto is_someones = [](const auto& part) { return is_personal(part.condition); };
  const bool some_differ =
      std::ranges::any_of(card.prices, is_someones) || std::ranges::any_of(card.factors, is_someones);
  Names said{depends_on_start(card) ? fmt::format("The examples were quoted at {}.",
                                                  format_instant(found.submitter->at, found.policy->zone))
                                    : "",
             some_differ ? "Some users or accounts have prices of their own." : "",
             budget_words(found.policy->budgets(), found.submitter->facts.cluster)};
  std::erase(said, "");
  return join(said, " ");
}

Card card_on(const Cluster& cluster, Card card) {
  const auto is_for_others = [&](const auto& part) {
    return !part.condition.clusters.empty() && !contains(part.condition.clusters, to_lower(cluster.name));
  };
  std::erase_if(card.prices, is_for_others);
  std::erase_if(card.factors, is_for_others);
  return card;
}

std::string next_card_words(const Survey& found) {
  const std::vector<Card>& cards = found.policy->billing->cards;
  const auto next = std::ranges::find_if(cards, [&](const Card& card) { return card.from > found.submitter->at; });
  if (next == cards.end()) {
    return {};
  }
  const std::string from = format_instant(*next->from, found.policy->zone);
  return fmt::format("New prices apply from {}.", from.substr(0, from.find("T00:00:00")));
}

}  // namespace

std::string prices_section(const Survey& found) {
  if (!found.policy->billing) {
    return {};
  }
  const Card* in_force = found.policy->billing->card_at(found.submitter->at);
  if (in_force == nullptr) {
    return paragraphs({"## Prices", next_card_words(found)});
  }
  const Card card = card_on(found.submitter->facts.cluster, *in_force);
  Partitions all;
  for (const PartitionSurvey& one : found.partitions) {
    all.push_back(one.partition);
  }
  return paragraphs({"## Prices", price_blocks(card, all), factor_list(card, all), example_table(found),
                     remarks(card, found), next_card_words(found)});
}

}  // namespace tollgate::cli::publish
