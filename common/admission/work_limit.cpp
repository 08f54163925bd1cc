#include "admission/work_limit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "admission/admit.h"
#include "core/work.h"

namespace tollgate {

Finding too_much_work(const Request& job) {
  constexpr std::size_t kLongOption = 256;
  constexpr std::size_t kLongScript = 65536;
  Names advice;
  for (const auto& [list, what] : {std::pair{&job.partition, "partitions"}, std::pair{&job.qos, "QOS"},
                                   std::pair{&job.reservation, "reservations"}}) {
    if (const auto commas = *list ? std::ranges::count(**list, ',') : 0; commas > 0) {
      advice.push_back(fmt::format("list fewer than {} {}", commas + 1, what));
    }
  }
  if (job.required_nodes || job.excluded_nodes) {
    advice.push_back(fmt::format("name fewer nodes in {}", !job.excluded_nodes   ? "--nodelist"
                                                           : !job.required_nodes ? "--exclude"
                                                                                 : "--nodelist and --exclude"));
  }
  for_each_text(job, [&](const std::string& text, const MemberSpelling& spelling) {
    if (text.size() > kLongOption && !spelling.option.empty()) {
      advice.push_back(fmt::format("shorten {}", spelling.option));
    }
  });
  if (job.script.size() > kLongScript) {
    advice.emplace_back("move most of the script into a file that it calls");
  }
  if (job.heterogeneous) {
    advice.emplace_back("use fewer components");
  }
  return {Finding::Kind::refusal, std::string(kWorkLimitId),
          advice.empty()
              ? "Judging this job takes too much work. Ask for it with fewer options, or tell the cluster's "
                "admins that a rule may be too costly."
              : fmt::format("Judging this job takes too much work. Simplify it: {}.", fmt::join(advice, "; "))};
}

Finding too_many_records() {
  return {
      Finding::Kind::refusal, std::string(kWorkLimitId),
      "Judging this update for the whole job takes too much work. Update fewer of its tasks or components at a time."};
}

std::vector<TraceStep> trace_of(const std::function<Decision()>& judge_with_trace) {
  try {
    WorkBudget budget{.limit = 20 * kMaxWork};
    const WorkScope scope(budget);
    return judge_with_trace().trace;
  } catch (const OutOfWork&) {
    return {};
  }
}

}  // namespace tollgate
