#include "policy/billing/values.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"
#include "model/run.h"
#include "policy/billing/keys.h"

namespace tollgate {
namespace {

/// Whether Slurm's MAX_TRES takes the largest over this TRES, rather than adding it.
bool competes_for_max(std::string_view tres) {
  return tres == "cpu" || tres == "mem" || tres == "node" || tres.starts_with("gres/");
}

void read_minimum(YamlReader& reader, const YamlNode& node, Terms& terms) {
  const YamlNode* time = nullptr;
  const YamlNode* charge = nullptr;
  if (node.kind == YamlNode::Kind::scalar) {
    (parse_fraction(node.text) ? charge : time) = &node;
  } else if (read_section(reader, &node, kMinimumSection)) {
    time = node.find("time");
    charge = node.find("charge");
  }
  terms.minimum_span = node.span;
  terms.minimum_time = reader.duration(time).value_or(std::chrono::seconds(0));
  terms.minimum_charge = read_amount(reader, charge).value_or(0);
  if (terms.minimum_time >= kUnlimitedTime) {
    reader.error(time->span, "a minimum time cannot be unlimited", "give a length such as `15m`");
  }
}

std::optional<Rounding> read_rounding(YamlReader& reader, const YamlNode* node, bool of_time) {
  if (node == nullptr) {
    return std::nullopt;
  }
  const bool has_step = node->entries.size() == 1;
  if (!has_step && (of_time || node->kind != YamlNode::Kind::scalar)) {
    reader.error(node->span, "expected one direction and its step",
                 of_time ? "write it like `{up: 1m}`" : "write it like `down` or `{nearest: 0.01}`");
    return std::nullopt;
  }
  Rounding rounding{.span = node->span};
  rounding.direction =
      reader.choice<Rounding::Direction>(has_step ? &node->entries.front().key : node, {"down", "up", "nearest"})
          .value_or(rounding.direction);
  if (has_step) {
    const YamlNode& step = node->entries.front().value;
    rounding.step = of_time ? Fraction(reader.duration(&step).value_or(std::chrono::seconds(1)).count())
                            : read_amount(reader, &step).value_or(1);
    if (rounding.step == 0) {
      reader.error(step.span, "cannot round to a multiple of 0", "remove the key to leave it unrounded");
    }
  }
  return rounding;
}

std::optional<std::chrono::seconds> parse_clock_time(std::string_view text) {
  const Names parts = split(text, ':');
  const auto hour = parts.size() == 2 ? parse_integer(parts[0]) : std::nullopt;
  const auto minute = parts.size() == 2 ? parse_integer(parts[1]) : std::nullopt;
  if (!hour || !minute || *hour > 24 || *minute > (*hour == 24 ? 0 : 59)) {
    return std::nullopt;
  }
  return std::chrono::hours(*hour) + std::chrono::minutes(*minute);
}

Result<DailyWindow> parse_daily_window(const std::string& text) {
  const Names ends = split(text, '-');
  const auto from = ends.size() == 2 ? parse_clock_time(ends[0]) : std::nullopt;
  const auto until = ends.size() == 2 ? parse_clock_time(ends[1]) : std::nullopt;
  if (!from || !until) {
    return Error{fmt::format("`{}` is not a stretch of the day", text), "write it like `20:00-06:00`"};
  }
  return DailyWindow{*from, *until};
}

Result<cctz::weekday> parse_billing_weekday(const std::string& text) {
  const Names days = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
  const std::string word = to_lower(trim(text));
  const auto day =
      std::ranges::find_if(days, [&](const auto& name) { return word == name || word == name.substr(0, 3); });
  if (day == days.end()) {
    return Error{fmt::format("`{}` is not a day of the week", text), suggest(word, days)};
  }
  return static_cast<cctz::weekday>(day - days.begin());
}

Result<std::string> parse_final_state(const std::string& text) {
  const auto state = final_state(trim(text));
  if (!state) {
    return Error{fmt::format("`{}` is not a state in which a run ends", text),
                 suggest(text, Names(kFinalStates.begin(), kFinalStates.end()))};
  }
  return std::string(*state);
}

template <typename Item, typename Parse>
void read_match_items(YamlReader& reader, const YamlNode* node, std::vector<Item>& items, Parse parse) {
  if (node != nullptr && node->kind == YamlNode::Kind::list && node->items.empty()) {
    reader.error(node->span, "an empty list matches no run", "name a value, or remove the key to match all");
  }
  for (const YamlNode& item : YamlReader::one_or_more(node)) {
    if (auto parsed = reader.parsed(&item, "a name", parse)) {
      items.push_back(std::move(*parsed));
    }
  }
}

}  // namespace

std::optional<Fraction> read_amount(YamlReader& reader, const YamlNode* node) {
  const auto amount = reader.number(node);
  if (amount && amount->numerator() < 0) {
    reader.error(node->span, fmt::format("`{}` is negative", node->text), "a refund is made with `tollgate refund`");
    return std::nullopt;
  }
  return amount;
}

Result<std::string> parse_rate_key(const std::string& key) {
  const std::string name = to_lower(key);
  if (name == "memory") {
    return std::string("mem");
  }
  if (name == "mem") {
    return Error{"unknown resource `mem`", "write `memory`, with the price of one GiB"};
  }
  const bool well_formed =
      name.find_first_of(" \t\r\n,=\"") == std::string::npos && !name.ends_with(':') && !name.ends_with('/');
  if (well_formed && (name == "gpu" || name.starts_with("gpu:"))) {
    return "gres/" + name;
  }
  const std::size_t slash = name.find('/');
  const Names kinds = {"gres", "license", "bb", "fs", "ic"};
  if (well_formed && (slash == std::string::npos ? contains({"cpu", "node", "billing", "energy", "vmem", "pages"}, name)
                                                 : contains(kinds, name.substr(0, slash)))) {
    return name;
  }
  std::string hint = "write `cpu`, `memory`, `node`, `gpu`, `gpu:TYPE` or a TRES such as `license/solver`";
  const std::size_t head = std::min(name.find_first_of("/:"), name.size());
  const Names heads = slash == std::string::npos ? Names{"cpu", "memory", "node", "gpu"} : kinds;
  if (const auto near = nearest(name.substr(0, head), heads); near && well_formed) {
    hint = fmt::format("did you mean `{}{}`?", *near, key.substr(head));
  }
  return Error{fmt::format("unknown resource `{}`", key), hint};
}

void read_rates(YamlReader& reader, const YamlNode* table, bool plus, Rates& rates) {
  for (const YamlEntry& entry : reader.entries(table)) {
    const auto tres = reader.parsed(&entry.key, "a resource", parse_rate_key);
    const auto price = tres ? read_amount(reader, &entry.value) : std::nullopt;
    if (!price) {
      continue;
    }
    const bool added = plus || !competes_for_max(*tres);
    for (const Rate& other : rates) {
      if (other.tres == *tres) {
        reader.error(entry.key.span,
                     fmt::format("`{}` already has a price on line {}", entry.key.text, other.span.line()),
                     "keep one of the two");
      } else if (is_gpu_tres(other.tres) && is_gpu_tres(*tres) && other.added != added) {
        reader.error(entry.key.span, "GPUs are priced in both `per_hour` and `plus`", "put all their prices in one");
        break;
      }
    }
    rates.push_back({*tres, *price, added, entry.key.span});
  }
}

Terms read_terms(YamlReader& reader, const YamlNode& map, Terms inherited) {
  Terms terms = std::move(inherited);
  if (const auto unit = reader.text(map.find("unit"))) {
    terms.unit = trim(*unit);
    if (terms.unit.empty()) {
      reader.error(map.find("unit")->span, "a unit needs a name", "such as `SU` or `GPU-hour`");
    }
  }
  terms.combine = reader.choice<Combine>(map.find("combine"), {"sum", "max"}).value_or(terms.combine);
  if (const YamlNode* minimum = map.find("minimum")) {
    read_minimum(reader, *minimum, terms);
  }
  if (const YamlNode* round = map.find("round"); read_section(reader, round, kRoundSection)) {
    terms.round_per_hour = read_rounding(reader, round->find("per_hour"), false);
    terms.round_time = read_rounding(reader, round->find("time"), true);
    terms.round_charge = read_rounding(reader, round->find("charge"), false);
  }
  return terms;
}

RunCondition read_run_match(YamlReader& reader, const YamlNode* match) {
  RunCondition condition;
  if (!read_section(reader, match, kRunMatchSection)) {
    return condition;
  }
  const auto as_written = [](const std::string& name) -> Result<std::string> { return name; };
  const auto lowered = [](const std::string& name) -> Result<std::string> { return to_lower(name); };
  read_match_items(reader, match->find("partition"), condition.partitions, as_written);
  read_match_items(reader, match->find("account"), condition.accounts, lowered);
  read_match_items(reader, match->find("qos"), condition.qos, lowered);
  read_match_items(reader, match->find("cluster"), condition.clusters, lowered);
  read_match_items(reader, match->find("user"), condition.users, as_written);
  read_match_items(reader, match->find("reservation"), condition.reservations, as_written);
  read_match_items(reader, match->find("state"), condition.states, parse_final_state);
  read_match_items(reader, match->find("time_of_day"), condition.times_of_day, parse_daily_window);
  read_match_items(reader, match->find("weekday"), condition.weekdays, parse_billing_weekday);
  return condition;
}

}  // namespace tollgate
