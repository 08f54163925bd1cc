#include "policy/rule_parts.h"

#include <algorithm>
#include <map>

#include "policy/load/keys.h"
#include "support/example_site.h"

namespace tollgate::examples {
namespace {

/// Each acts on `sbatch -t 60`.
const std::map<std::string_view, std::string> kActionSamples{
    {"default", "{comment: a}"}, {"set", "{wckey: a}"}, {"add", "{licenses: a}"},
    {"limit", "{time: 5m}"},     {"refuse", "Sorry."},  {"warn", "Careful."},
};

/// None is its key's default.
const std::map<std::string_view, std::string> kOtherSamples{
    {"match", "{qos: low}"},   {"when", "job.hold"}, {"hint", "Ask."},
    {"except", "{user: bob}"}, {"mode", "warn"},     {"during", "update"},
    {"over", "cap"},           {"unsure", "fix"},    {"partition_lists", "refuse"},
    {"on_error", "accept"},
};

Names values_under(const std::string& key, const std::string& rule) {
  const auto policy = policy_from(with_rules({"id: a, " + rule}));
  Names values;
  for (const RulePart& part : rule_parts(policy->rules.front())) {
    if (part.key == key) {
      values.push_back(format_value(part.value, Type()));
    }
  }
  return values;
}

}  // namespace

TEST_CASE("every key of a rule shows in its parts") {
  for (const Key& known : kRuleSection.keys) {
    const std::string key(known.name);
    // The names of `let` are written out in the expressions that use them.
    if (contains({"id", "description", "let"}, key)) {
      continue;
    }
    INFO("`" << key << "` needs a sample here, reading in load/load_rules.cpp and a part in rule_parts.cpp");
    const auto& samples = kActionSamples.contains(key) ? kActionSamples : kOtherSamples;
    REQUIRE(samples.contains(key));
    const std::string base = key == "limit" ? "warn: Careful." : "limit: {time: 1h}";
    CHECK(values_under(key, base + ", " + key + ": " + samples.at(key)) != values_under(key, base));
  }
}

TEST_CASE("every action is a whole rule, and acts on a job") {
  for (const auto& [key, sample] : kActionSamples) {
    const std::string action = std::string(key) + ": " + sample;
    INFO("`" << action << "` must count in Rule::checks_job or rewrites_job, and be applied in admission/rules/");
    const Decision decision = Site({"id: a, " + action}).submit("-t 60");
    CHECK(decision.findings.size() + decision.rewrites.size() > 0);
  }
}

TEST_CASE("the parts of an exception say whose they are") {
  const auto policy = policy_from(with_rules(
      {"id: a, limit: {time: 1h}, except: {user: bob, when: job.hold, limit: {time: 2h}, until: 2030-01-01}"}));
  Names keys;
  for (const RulePart& part : rule_parts(policy->rules.front())) {
    if (part.exemption == &policy->rules.front().exemptions.front()) {
      keys.emplace_back(part.key);
    }
  }
  CHECK(keys == Names{"except", "match", "when", "limit", "until"});
}

}  // namespace tollgate::examples
