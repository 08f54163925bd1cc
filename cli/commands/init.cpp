#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <set>

#include "cli/live/billing_weights.h"
#include "cli/live/live_cluster.h"
#include "cli/support/inputs.h"
#include "cli/support/output.h"
#include "model/run.h"

namespace tollgate::cli {
namespace {

bool fits_rule_id(unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.'; }

/// As YAML, in quotes where it needs them.
std::string yaml_name(const std::string& name) {
  const bool plain =
      !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) != 0 && to_lower(name) != "null" &&
      !name.ends_with(':') &&
      std::ranges::all_of(name, [](char byte) { return fits_rule_id(byte) || byte == '/' || byte == ':'; });
  return plain ? name : Json(name).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string local_zone_name() {
  const char* named = std::getenv("TZ");
  std::error_code no_link;
  std::string name = named != nullptr ? named : std::filesystem::read_symlink("/etc/localtime", no_link).string();
  constexpr std::string_view kFolder = "zoneinfo/";
  if (const auto folder = name.find(kFolder); folder != std::string::npos) {
    name.erase(0, folder + kFolder.size());
  }
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) != 0 && load_time_zone(name) ? name
                                                                                                              : "UTC";
}

std::string first_gpu_types(const Cluster& cluster) {
  Names types = named_gpu_types(cluster.partitions);
  std::ranges::sort(types);
  std::string text;
  for (const std::string& type : types) {
    text += fmt::format("  {}: {{}}\n", yaml_name(type));
  }
  return text.empty()
             ? ""
             : "\n# Each type may have its `memory` (80GiB) and, for a slice, its `share` (1/7).\ngpu_types:\n" + text;
}

std::string first_rules(const Cluster& cluster) {
  std::string text;
  for (const Partition& partition : cluster.partitions) {
    if (partition.max_time < kUnlimitedTime) {
      const bool nameable = std::ranges::all_of(partition.name, fits_rule_id);
      text += fmt::format("  - id: walltime-{}\n    match: {{partition: {}}}\n    limit: {{time: {}}}\n",
                          nameable ? partition.name : std::to_string(&partition - cluster.partitions.data()),
                          yaml_name(partition.name), format_duration(partition.max_time));
    }
  }
  if (text.empty()) {
    return "\n# An example, as no partition has a MaxTime.\nrules:\n"
           "  - id: walltime\n    default: {time: 8h}\n    limit: {time: 7d}\n";
  }
  return "\n# Each partition's MaxTime. By default Slurm accepts a longer job and lets it wait for ever.\nrules:\n" +
         text;
}

std::string format_prices(const PriceTable& prices) {
  Names entries;
  for (const auto& [key, price] : prices) {
    entries.push_back(fmt::format("{}: {}", yaml_name(key), price.readable()));
  }
  return "{" + join(entries, ", ") + "}";
}

/// Slurm ignores the case of a weight's GPU type, and allows one that no node has. A policy does neither.
PriceTable with_types_of(const Partition& partition, const PriceTable& prices) {
  PriceTable spelt = prices;
  std::erase_if(spelt, [](const auto& entry) { return entry.first.starts_with("gpu:"); });
  for (const std::string& type : gpu_types_of(partition)) {
    if (const auto price = prices.find("gpu:" + to_lower(type)); price != prices.end()) {
      spelt["gpu:" + type] = price->second;
    }
  }
  return spelt;
}

/// By a rate card's key, such as "gpu" or "gres/shard", the types that the partition's nodes have.
std::map<std::string, std::set<std::string>> gres_types_in(const Partition& partition) {
  std::map<std::string, std::set<std::string>> types;
  for (const NodeGroup& group : partition.node_groups) {
    for (const TresItem& item : group.shape.gres) {
      types[item.is_gpu() ? "gpu" : "gres/" + to_lower(item.name)].insert(to_lower(item.type));
    }
  }
  return types;
}

/// Under MAX_TRES each type competes by itself, and their total does too. No table says that of a run with two types.
bool weighs_types_apart(const PriceTable& weights, const Partition& partition) {
  auto types = gres_types_in(partition);
  return std::ranges::any_of(weights, [&](const auto& weight) {
    const std::string plain = plain_gres_of(weight.first);
    return !plain.empty() && weight.second != 0 && types[plain].size() > 1 &&
           types[plain].contains(weight.first.substr(plain.size() + 1));
  });
}

bool is_gres_key(const std::string& key) { return key.starts_with("gpu") || key.starts_with("gres/"); }

/// The term of MAX_TRES for one unit of a weight. Empty for a weight that is added.
std::string competing_count(const std::string& key) {
  if (is_gres_key(key)) {
    return fmt::format(
        "job.tres[{}]",
        Json(key.starts_with("gpu") ? "gres/" + key : key).dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  const std::map<std::string, std::string> counts{
      {"cpu", "job.cpus"}, {"memory", "job.memory / 1GiB"}, {"node", "job.nodes"}};
  return counts.contains(key) ? counts.at(key) : "";
}

std::string plus_line(const PriceTable& added) {
  return added.empty() ? "" : "          plus: " + format_prices(added) + "\n";
}

std::string largest_term_price(const PriceTable& weights, const PriceTable& prices) {
  Names terms;
  PriceTable added;
  for (const auto& [key, weight] : weights) {
    if (const std::string count = competing_count(key); count.empty()) {
      added[key] = weight;
    } else {
      terms.push_back(fmt::format("{} * {}", count, weight.readable()));
    }
  }
  return fmt::format("          per_hour: {}\n{}          weights: {}\n",
                     terms.size() == 1 ? terms.front() : "max(" + join(terms, ", ") + ")", plus_line(added),
                     format_prices(prices));
}

std::string first_price(const std::string& weights, const Partition& partition, BillingMode mode) {
  PriceTable prices = with_types_of(partition, or_throw(prices_like(weights, partition, mode)));
  if (const PriceTable each = or_throw(parse_weights(weights));
      mode == BillingMode::max_tres && weighs_types_apart(each, partition)) {
    return largest_term_price(each, prices);
  }
  // Slurm bills nothing for a share of a GPU that has no weight, where a card would leave the run unpriced.
  for (const auto& [key, types] : gres_types_in(partition)) {
    if (std::ranges::count(kSharedGpuTres, key) > 0) {
      prices.try_emplace(key);
    }
  }
  PriceTable added;
  if (mode == BillingMode::max_tres_gres) {
    const auto is_gres = [](const auto& entry) { return is_gres_key(entry.first); };
    std::ranges::copy_if(prices, std::inserter(added, added.end()), is_gres);
    std::erase_if(prices, is_gres);
  }
  return fmt::format("          per_hour: {}\n{}", format_prices(prices), plus_line(added));
}

std::string first_billing(const LiveCluster& live) {
  const Cluster& cluster = live.facts.cluster;
  if (std::ranges::all_of(live.weights, [](const auto& entry) { return entry.second.empty(); })) {
    return "\n# To charge for jobs, and set each partition's TRESBillingWeights:\n"
           "# billing:\n#   unit: CPU-hour\n#   cards:\n#     - prices:\n#         - per_hour: {cpu: 1}\n";
  }
  std::string text = fmt::format(R"(
# The partitions' TRESBillingWeights of today, as prices.
billing:
  unit: billing-hour
  slurm_scale: 1
  weights: false  # Slurm keeps its own weights; remove this line to have them follow the prices
  combine: {}
  cards:
    - round: {{per_hour: down}}  # as Slurm does
      prices:
)",
                                 cluster.billing_mode == BillingMode::sum ? "sum" : "max");
  for (const Partition& partition : cluster.partitions) {
    text += fmt::format("        - match: {{partition: {}}}\n{}", yaml_name(partition.name),
                        first_price(live.weights.at(partition.name), partition, cluster.billing_mode));
  }
  return text;
}

Exit run_init(const Arguments& arguments) {
  const LiveCluster live = arguments.has("--cluster") ? LiveCluster{cluster_argument(arguments)} : read_live_cluster();
  const Cluster& cluster = live.facts.cluster;
  const std::string start = fmt::format(
      R"(# Edit this, try it with `tollgate explain --policy FILE -- sbatch ...`, and install it with `tollgate apply FILE`.
# `tollgate reference` lists every key and field.
version: 1
site: {}
# help: https://hpc.example.org/limits  # ends every refusal
timezone: {}

# In audit mode the rules are only logged, and users notice nothing. Give one rule `mode: enforce` to put it in force,
# or remove this line for all.
mode: audit
)",
      yaml_name(cluster.name), local_zone_name());
  // The rules come last, so that a new one can be appended.
  print_document(arguments.json(), "yaml",
                 start + first_gpu_types(cluster) + first_billing(live) + first_rules(cluster));
  return Exit::yes;
}

const Registered kInit({"init",
                        "Print a first policy for the cluster, which changes nothing until it is edited",
                        {kClusterOption},
                        run_init});

}  // namespace
}  // namespace tollgate::cli
