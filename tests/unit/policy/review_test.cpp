#include "policy/lint/review.h"

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "policy/lint/overlap.h"
#include "policy/lint/rivals.h"
#include "support/example_site.h"

namespace tollgate::examples {
namespace {

std::string review_of(const Names& rules) {
  const Site site(rules);
  return render(review_policy(*site.policy, &site.cluster, site.now));
}

}  // namespace

TEST_CASE("a rule that cannot do what it says is warned of") {
  const auto [rules, words] = GENERATE(values<std::pair<Names, std::string>>({
      {{"id: a, when: 1 > 2, refuse: x"}, "`when` is always false"},
      {{"id: a, when: job.time > 2h && job.time < 1h, refuse: x"}, "no value of `time`"},
      {{"id: a, match: {qos: low}, when: job.qos == 'high', refuse: x"}, "no value of `qos`"},
      {{"id: a, match: {partition: gone}, refuse: x"}, "none of its partitions"},
      {{"id: a, during: update, default: {time: 1h}"}, "only at submission"},
      {{"id: a, default: {time: 1h}", "id: b, match: {qos: low}, default: {time: 2h}"}, "`a` has already filled"},
      {{"id: a, default: {time: 2d}", "id: b, limit: {time: 24h}"}, "contradicts `b`"},
      {{"id: a, limit: {nodes: {min: 4}}", "id: b, limit: {nodes: 2}"}, "contradicts"},
      {{"id: a, set: {qos: low}", "id: b, set: {qos: high}"}, "the last `set` wins"},
      {{"id: a, refuse: x, except: {user: bob, until: 2026-01-01}"}, "expired at 2026-01-01"},
      {{"id: a, when: job.cpus_per_node > 56, refuse: x"}, "job.most.cpus_per_node"},
  }));
  CHECK_THAT(review_of(rules), Catch::Matchers::ContainsSubstring(words));
}

TEST_CASE("a rule's rivals are found wherever one condition covers the other") {
  const Names conditions{"",
                         "match: {qos: []}, ",
                         "match: {qos: a}, ",
                         "match: {qos: [b, a]}, ",
                         "match: {qos: b, user: x}, ",
                         "match: {user: [x, y], qos: [a, b]}, ",
                         "match: {hold: true, nodes: [2, 1]}, ",
                         "match: {nodes: 1}, ",
                         "when: job.hold, ",
                         "when: job.hold, match: {qos: a}, "};
  const auto [early, late, is_late_wider] = GENERATE(table<std::string, std::string, bool>({
      {"default: {time: 2h}", "limit: {time: 1h}", true},
      {"set: {time: 2h}", "limit: {time: {min: 3h}}", true},
      {"limit: {time: {min: 2h}}", "limit: {time: 1h}", true},
      {"limit: {time: 1h}", "limit: {time: {min: 2h}}", true},
      {"default: {comment: a}", "set: {comment: b}", true},
      {"set: {comment: a}", "default: {comment: b}", false},
  }));
  for (const std::string& first : conditions) {
    for (const std::string& second : conditions) {
      const auto policy = policy_from(with_rules({"id: a, " + first + early, "id: b, " + second + late}));
      const Rule& one = policy->rules.front();
      const Rule& other = policy->rules.back();
      if (is_late_wider ? covers(other.condition, one.condition) : covers(one.condition, other.condition)) {
        CAPTURE(first, early, second, late);
        CHECK(Rivals({&one, &other}).of(one).contains(&other));
      }
    }
  }
}

TEST_CASE("rules that agree, or are for different jobs, are no rivals") {
  Names rules;
  for (int index = 0; index < 20; ++index) {
    const std::string number = std::to_string(index + 1);
    rules.push_back("id: a" + number + ", match: {qos: low, user: u" + number + "}, default: {time: " + number + "m}");
    rules.push_back("id: b" + number + ", limit: {time: " + number + "h}, set: {comment: same}");
  }
  const auto policy = policy_from(with_rules(rules));
  std::vector<const Rule*> all;
  for (const Rule& rule : policy->rules) {
    all.push_back(&rule);
  }
  const Rivals rivals(all);
  for (const Rule* rule : all) {
    CHECK(rivals.of(*rule) == std::set{rule});
  }
}

TEST_CASE("sound rules get no warning") {
  CHECK(review_of({"id: a, match: {qos: low}, default: {time: 2h}", "id: b, default: {time: 1h}, limit: {time: 24h}",
                   "id: c, when: job.gpus > 0 && job.most.cpus > 14, refuse: x"})
            .empty());
}

}  // namespace tollgate::examples
