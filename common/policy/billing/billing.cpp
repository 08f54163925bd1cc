#include "policy/billing/billing.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/yaml_reader.h"
#include "model/run.h"
#include "policy/billing/keys.h"
#include "policy/billing/values.h"
#include "policy/policy.h"
#include "state/ledger_place.h"

namespace tollgate {
namespace {

std::optional<NameKind> name_kind_of(BillingSlot slot) {
  switch (slot) {
    case BillingSlot::partition:
      return NameKind::partition;
    case BillingSlot::gpu_type:
    case BillingSlot::gpu_types:
      return NameKind::gpu_type;
    case BillingSlot::qos:
      return NameKind::qos;
    case BillingSlot::account:
      return NameKind::account;
    case BillingSlot::user:
      return NameKind::user;
    default:
      return std::nullopt;
  }
}

class CardReader {
 public:
  CardReader(const Vocabulary& vocabulary, Diagnostics& diagnostics)
      : vocabulary_(&vocabulary), diagnostics_(&diagnostics), reader_(diagnostics) {}

  Card read(const YamlNode& node, const Terms& inherited) {
    Card card{.span = node.span, .from = reader_.instant(node.find("from"), vocabulary_->zone)};
    const Terms terms = read_terms(reader_, node, inherited);
    std::optional<Span> matches_all;
    for (const YamlNode& item : reader_.items(node.find("prices"))) {
      if (!read_section(reader_, &item, kPriceSection)) {
        continue;
      }
      const std::size_t first_reference = references_.size();
      card.prices.push_back(read_price(item, terms));
      keep_to_clusters(references_, first_reference, card.prices.back().condition.clusters);
      if (matches_all) {
        reader_.warn({WarningKind::unused_price}, item.span,
                     fmt::format("this price is never used: the one on line {} matches every run", matches_all->line()),
                     "a run pays the first price that matches, so move this one up");
      } else if (item.find("match") == nullptr && item.find("when") == nullptr) {
        matches_all = item.span;
      }
    }
    for (const YamlNode& item : reader_.items(node.find("factors"))) {
      if (!read_section(reader_, &item, kFactorSection)) {
        continue;
      }
      RunCondition condition = read_condition(item);
      std::string name = reader_.text(item.find("name")).value_or("");
      if (auto times = read_formula(item.find("times"))) {
        card.factors.push_back({item.span, std::move(name), std::move(condition), std::move(*times)});
      }
    }
    return card;
  }

  [[nodiscard]] const std::vector<ClusterReference>& references() const { return references_; }

 private:
  Price read_price(const YamlNode& node, const Terms& inherited) {
    Price price{.span = node.span, .condition = read_condition(node), .terms = read_terms(reader_, node, inherited)};
    const YamlNode* per_hour = node.find("per_hour");
    if (per_hour != nullptr && per_hour->kind == YamlNode::Kind::null) {
      reader_.error(per_hour->span, "`per_hour` has no value", "write `per_hour: {}` for a price that is free");
    } else if (per_hour != nullptr && per_hour->kind == YamlNode::Kind::scalar) {
      price.formula = read_formula(per_hour);
      if (price.formula && price.formula->as_constant() != nullptr && *price.formula->as_constant() == Fraction(0)) {
        price.formula.reset();
      }
    } else {
      read_table(per_hour, false, price.rates);
    }
    read_table(node.find("plus"), true, price.rates);
    if (const YamlNode* weights = node.find("weights")) {
      read_table(weights, false, price.weights.emplace());
    }
    return price;
  }

  void read_table(const YamlNode* table, bool plus, Rates& rates) {
    read_rates(reader_, table, plus, rates);
    if (table == nullptr) {
      return;
    }
    for (const YamlEntry& entry : table->entries) {
      if (const auto tres = parse_rate_key(entry.key.text); tres && tres->starts_with(kTypedGpuTres)) {
        references_.push_back(
            {NameKind::gpu_type, entry.key.text.substr(entry.key.text.find(':') + 1), entry.key.span});
      }
    }
  }

  /// A number that is not negative, or an expression that yields one.
  std::optional<Expression> read_formula(const YamlNode* node) {
    if (!reader_.is_scalar(node, "a number or an expression")) {
      return std::nullopt;
    }
    if (!parse_fraction(node->text)) {
      return compile(*node, Type::number);
    }
    const auto amount = read_amount(reader_, node);
    return amount ? std::optional(Expression::constant(*amount, Type::number, node->span)) : std::nullopt;
  }

  RunCondition read_condition(const YamlNode& owner) {
    const YamlNode* match = owner.find("match");
    RunCondition condition = read_run_match(reader_, match);
    const std::size_t first_reference = references_.size();
    for (const auto& [key, kind] : {std::pair("partition", NameKind::partition),
                                    {"qos", NameKind::qos},
                                    {"account", NameKind::account},
                                    {"user", NameKind::user}}) {
      const YamlNode* names = match != nullptr ? match->find(key) : nullptr;
      for (const YamlNode& name : YamlReader::one_or_more(names)) {
        const bool is_lowered = kind == NameKind::qos || kind == NameKind::account;
        references_.push_back({kind, is_lowered ? to_lower(name.text) : name.text, name.span});
      }
    }
    if (const YamlNode* when = owner.find("when"); reader_.is_scalar(when, "an expression")) {
      condition.when = compile(*when, Type::boolean);
    }
    keep_to_clusters(references_, first_reference, condition.clusters);
    return condition;
  }

  std::optional<Expression> compile(const YamlNode& scalar, const Type& expected) {
    auto expression = compile_expression(scalar, expected, *vocabulary_, *diagnostics_);
    if (!expression) {
      return expression;
    }
    for (const ComparedText& compared : expression->compared_texts()) {
      const auto slot = static_cast<BillingSlot>(compared.slot);
      const Span span = expression->locate(compared.stretch);
      if (const auto kind = name_kind_of(slot)) {
        references_.push_back(
            {*kind, compared.text, span,
             compared.is_table_key ? ClusterReference::Use::table_key : ClusterReference::Use::tested});
      } else if (slot == BillingSlot::state && !compared.is_table_key && final_state(compared.text) != compared.text) {
        reader_.error(span, fmt::format("`{}` is not a state in which a run ends", compared.text),
                      suggest(compared.text, Names(kFinalStates.begin(), kFinalStates.end())));
      }
    }
    return expression;
  }

  const Vocabulary* vocabulary_;
  Diagnostics* diagnostics_;
  YamlReader reader_;
  std::vector<ClusterReference> references_;
};

bool condition_reads(const RunCondition& condition, BillingSlot slot) {
  return (slot == BillingSlot::partition && !condition.partitions.empty()) ||
         (slot == BillingSlot::account && !condition.accounts.empty()) ||
         (slot == BillingSlot::qos && !condition.qos.empty()) ||
         (slot == BillingSlot::user && !condition.users.empty()) ||
         (slot == BillingSlot::reservation && !condition.reservations.empty()) ||
         (slot == BillingSlot::state && !condition.states.empty()) ||
         (condition.when && reads_slot(*condition.when, slot));
}

TresCounts read_shares_per_gpu(YamlReader& reader, const YamlNode* table) {
  TresCounts counts;
  for (const auto& [key, value] : reader.entries(table)) {
    const std::string tres = (key.text.starts_with("gres/") ? "" : "gres/") + to_lower(key.text);
    const auto count = reader.number(&value);
    if (std::ranges::count(kSharedGpuTres, tres.substr(0, tres.find(':'))) == 0) {
      reader.error(key.span, fmt::format("`{}` is no share of a GPU", printable(key.text)),
                   "write `shard`, `mps`, or one of them with a type, as in `shard:a100`");
    } else if (count && *count <= 0) {
      reader.error(value.span, "a GPU has more than 0 shares");
    }
    counts[tres] = count.value_or(1);
  }
  return counts;
}

std::string read_ledger_name(YamlReader& reader, const YamlNode* node) {
  std::string name = reader.text(node).value_or("");
  if (const Result<> fit = check_ledger_name(name); !fit) {
    reader.error(node->span.without_text(), fit.error().message, fit.error().hint);
  } else if (node != nullptr && !is_on_server(name) && !name.starts_with('/')) {
    reader.error(node->span, "a ledger's file is named from `/`");
  }
  return name;
}

}  // namespace

bool reads_slot(const Expression& expression, BillingSlot slot) {
  return std::ranges::count(expression.variables(), static_cast<Slot>(slot), &VariableUse::slot) > 0;
}

bool reads_slot(const Card& card, BillingSlot slot) {
  const auto price_reads = [slot](const Price& price) {
    return condition_reads(price.condition, slot) || (price.formula && reads_slot(*price.formula, slot));
  };
  const auto factor_reads = [slot](const Factor& factor) {
    return condition_reads(factor.condition, slot) || reads_slot(factor.times, slot);
  };
  return std::ranges::any_of(card.prices, price_reads) || std::ranges::any_of(card.factors, factor_reads);
}

TresCounts Billing::gpu_shares_in(const TresCounts& tres) const {
  const std::string gres(shares_per_gpu.empty() ? "" : shared_gpu_tres_in(tres));
  TresCounts shares = gres.empty() ? TresCounts() : counts_by_type(tres, gres);
  for (auto& [type, count] : shares) {
    const Fraction of_type = count_of(shares_per_gpu, fmt::format("{}:{}", gres, type));
    const Fraction in_gpu = of_type > 0 ? of_type : count_of(shares_per_gpu, gres);
    if (in_gpu == 0) {
      return {};
    }
    count = count / in_gpu;
  }
  return shares;
}

bool Billing::names_clusters() const {
  const auto names_any = [](const auto& it) { return !it.condition.clusters.empty(); };
  return std::ranges::any_of(cards, [&](const Card& card) {
    return std::ranges::any_of(card.prices, names_any) || std::ranges::any_of(card.factors, names_any);
  });
}

const Card* Billing::card_at(Instant instant) const {
  const auto later = std::ranges::upper_bound(cards, std::optional(instant), {}, &Card::from);
  return later == cards.begin() ? nullptr : &*std::prev(later);
}

std::shared_ptr<const Billing> load_billing(const YamlNode& node, const Vocabulary& constants,
                                            std::vector<ClusterReference>& references, Diagnostics& diagnostics) {
  YamlReader reader(diagnostics);
  auto billing = std::make_shared<Billing>();
  if (!read_section(reader, &node, kBillingSection)) {
    return billing;
  }
  const Terms terms = read_terms(reader, node, {});
  billing->unit = terms.unit;
  billing->keeps_weights = reader.boolean(node.find("weights")).value_or(true);
  billing->quotes = reader.boolean(node.find("quotes")).value_or(false);
  billing->receipts = reader.boolean(node.find("receipts")).value_or(false);
  billing->shares_per_gpu = read_shares_per_gpu(reader, node.find("shares_per_gpu"));
  if (const YamlNode* budgets = node.find("budgets");
      budgets != nullptr && read_section(reader, budgets, kBudgetSection)) {
    billing->budgets = {reader.choice<BudgetTerms::WhenShort>(budgets->find("when_short"), {"wait", "refuse", "allow"})
                            .value_or(BudgetTerms::WhenShort::wait),
                        reader.choice<int>(budgets->find("without_grant"), {"allow", "short"}) == 1, budgets->span};
  }
  billing->ledger = read_ledger_name(reader, node.find("ledger"));
  billing->slurm_scale = reader.number(node.find("slurm_scale")).value_or(1);
  if (billing->slurm_scale.numerator() <= 0) {
    reader.error(node.find("slurm_scale")->span, "`slurm_scale` must be more than 0",
                 "write `weights: false` to leave Slurm's weights alone");
  }

  Vocabulary vocabulary = constants;
  for (const BillingVariable& variable : billing_variables()) {
    vocabulary.add_variable(std::string(variable.name), variable.type, static_cast<Slot>(variable.slot));
  }
  const YamlNode* cards = node.find("cards");
  if (cards != nullptr && cards->kind != YamlNode::Kind::scalar && cards->items.empty() && cards->entries.empty()) {
    reader.error(cards->span, "`cards` is empty", "add a card with `prices`, or remove `billing`");
  }
  // Older cards stay for old runs, and may well name partitions and GPUs that are gone.
  std::vector<ClusterReference> of_newest;
  for (const YamlNode& item : reader.items(cards)) {
    if (!read_section(reader, &item, kCardSection)) {
      continue;
    }
    CardReader card_reader(vocabulary, diagnostics);
    Card card = card_reader.read(item, terms);
    const auto place = std::ranges::lower_bound(billing->cards, card.from, {}, &Card::from);
    if (place == billing->cards.end()) {
      of_newest = card_reader.references();
    } else if (place->from == card.from && (card.from || item.find("from") == nullptr)) {
      reader.error(item.span,
                   fmt::format("this card starts at the same time as the one on line {}", place->span.line()),
                   "give each card a `from` of its own");
    }
    billing->cards.insert(place, std::move(card));
  }
  references.insert(references.end(), of_newest.begin(), of_newest.end());
  return billing;
}

}  // namespace tollgate
