#include "cli/commands/test.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/commands/explain.h"
#include "cli/commands/price.h"
#include "cli/policy_tests/test_file.h"
#include "cli/support/inputs.h"
#include "core/file.h"
#include "policy/lint/cluster_check.h"
#include "policy/load/live_tables.h"

namespace tollgate::cli {
namespace {

using std::filesystem::path;

constexpr const char* kTestFileName = "tests.yaml";

std::set<path> find_test_files(const Names& places) {
  std::set<path> files;
  for (const path place : places) {
    if (!std::filesystem::exists(place)) {
      throw Failure(fmt::format("there is no folder {}", printable(place.string())));
    }
    if (!std::filesystem::is_directory(place)) {
      files.insert(place.lexically_normal());
      continue;
    }
    for (std::filesystem::recursive_directory_iterator entry(place), end; entry != end; ++entry) {
      const std::string name = entry->path().filename();
      if (name.starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (name == kTestFileName) {
        files.insert(entry->path().lexically_normal());
      }
    }
  }
  return files;
}

std::optional<path> nearest_cluster_file(const path& tests) {
  for (path folder = std::filesystem::absolute(tests).lexically_normal(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (std::filesystem::exists(folder / "cluster.yaml")) {
      return tests.is_absolute() ? folder / "cluster.yaml" : std::filesystem::proximate(folder / "cluster.yaml");
    }
  }
  return std::nullopt;
}

struct SuiteInputs {
  Source policy;
  ReadNamedFile read_named_file;
  std::optional<path> cluster;
  /// In place of a cluster file.
  const ClusterFile* facts = nullptr;
  bool as_json = false;
  /// `apply` has said all else of the policy, and keeps standard output for its result.
  bool is_for_apply = false;
};

/// One tests.yaml, run.
class Suite {
 public:
  Suite(path tests, const SuiteInputs& inputs)
      : tests_(std::move(tests)),
        policy_path_(inputs.policy.name),
        cluster_path_(inputs.cluster.value_or("")),
        policy_source_(inputs.policy),
        read_named_file_(inputs.read_named_file),
        as_json_(inputs.as_json),
        out_(inputs.is_for_apply ? stderr : stdout) {
    policy_ = load_policy(policy_source_, read_named_file_, diagnostics_);
    if (inputs.is_for_apply) {
      diagnostics_.clear();
    }
    facts_ = inputs.cluster ? load_cluster_file(read_source(cluster_path_), diagnostics_) : *inputs.facts;
    std::vector<TestCase> cases;
    if (policy_ && facts_) {
      std::ranges::copy(
          inputs.is_for_apply ? Diagnostics() : check_against_cluster(*policy_, facts_->cluster, Severity::error),
          std::back_inserter(diagnostics_));
      cases = load_test_file(read_source(tests_), *policy_, *facts_, diagnostics_);
    }
    print_diagnostics(diagnostics_);
    if (is_valid()) {
      std::ranges::for_each(cases, [this](const TestCase& test) { run(test); });
      std::ranges::transform(policy_->rules, std::back_inserter(unreached), &Rule::id);
      std::erase_if(unreached, [this](const std::string& id) { return reached_.contains(id); });
    }
  }

  [[nodiscard]] bool is_valid() const { return policy_ && facts_ && !has_errors(diagnostics_); }

  [[nodiscard]] std::string summary() const {
    if (!is_valid()) {
      return fmt::format("{}: not run, as a file is invalid", printable(tests_.string()));
    }
    return fmt::format("{}: {} passed{}{}", printable(tests_.string()), passed,
                       failed == 0 ? "" : fmt::format(", {} failed", failed),
                       unreached.empty() ? "" : "; no case reached " + printable(join(unreached, ", ")));
  }

  [[nodiscard]] Json json() const {
    return {{"folder", tests_.has_parent_path() ? tests_.parent_path().string() : "."},
            {"policy", policy_path_.string()},
            {"cluster", cluster_path_.string()},
            {"valid", is_valid()},
            {"diagnostics", diagnostics_json(diagnostics_)},
            {"unreached", unreached},
            {"cases", cases_}};
  }

  std::size_t passed = 0;
  std::size_t failed = 0;
  Names unreached;

 private:
  struct CaseResult {
    Names failures;
    /// What helps to see why it failed.
    Names context;
    Json json;
  };

  [[nodiscard]] CaseResult run_price_case(const TestCase& test) const {
    Run run = test.price->run;
    run.start = test.simulation.at;
    run.cluster = facts_->cluster.name;
    assign_run(run, user_named(*facts_, test.simulation.user));
    const auto charge = price_run(*policy_, run);
    CaseResult result{.context = charge ? charge->working : Names{charge.error().text()}, .json = charge_json(charge)};
    const std::string wanted = test.price->exact ? test.price->exact->exact() : "unpriced";
    if (const std::string found = charge ? charge->amount.exact() : "unpriced"; found != wanted) {
      result.failures.push_back(fmt::format("expected the charge `{}`, but it is `{}`", wanted, found));
    }
    if (charge && test.price->unit.value_or(charge->unit) != charge->unit) {
      result.failures.push_back(fmt::format("expected the unit `{}`, but it is `{}`", *test.price->unit, charge->unit));
    }
    return result;
  }

  CaseResult run_job_case(const TestCase& test) {
    const ReadNamedFile read = [&](const std::string& name) -> Result<std::string> {
      return test.files.contains(name) ? test.files.at(name) : read_named_file_(name);
    };
    Diagnostics faults;
    const auto policy = test.files.empty() ? policy_ : load_policy(policy_source_, read, faults);
    if (!policy) {
      return {{"the policy does not load with the case's files"}, split(render(faults), '\n')};
    }
    // Age does not count here, so that a case gives the same result on any day.
    const auto read_live = [&](const LiveTable& table) -> Result<std::string> {
      if (test.files.contains(table.file)) {
        return test.files.at(table.file);
      }
      const path file = home_of(policy_source_).parent_path() / table.file;
      if (std::error_code absent; std::filesystem::is_other(file, absent)) {
        return Error{file.string() + " is not a regular file"};  // to open a pipe would wait for its writer
      }
      return read_file(file);
    };
    const FilledPolicy filled = fill_live_tables(policy, read, read_live, {});
    for (const auto& [file, fault] : filled.faults) {
      if (test.files.contains(file) && !trim(test.files.at(file)).empty()) {
        return {{"the case's live table cannot be used"}, {fault}};
      }
    }
    Simulation simulation = test.simulation;
    simulation.read_file = [&](const std::string& name) -> Result<std::string> {
      return simulation.script && !test.files.contains(name) ? *simulation.script : or_throw(read(name));
    };
    const SimulationResult simulated = simulate(*filled.policy, *facts_, simulation);
    CaseResult result{unmet_expectations(test.expected, simulated), simulated.messages(),
                      as_json_ ? simulation_json(simulated) : Json()};
    for (const auto& [file, fault] : filled.faults) {
      result.context.push_back(fault);
    }
    for (const ComponentResult& component : simulated.components) {
      for (const TraceStep& step : component.decision.trace) {
        if (step.outcome != TraceStep::Outcome::not_matched) {
          reached_.insert(step.rule);
        }
        if (step.outcome == TraceStep::Outcome::error) {
          result.context.push_back(fmt::format("[{}] {}", step.rule, step.detail));
        }
      }
    }
    return result;
  }

  void run(const TestCase& test) {
    CaseResult result;
    try {
      result = test.price ? run_price_case(test) : run_job_case(test);
    } catch (const Failure& stop) {
      result.failures = {stop.what()};
    }
    ++(result.failures.empty() ? passed : failed);
    if (as_json_) {
      record(test, result);
    } else if (!result.failures.empty()) {
      fmt::print(out_, "{}:{}: FAILED: {}\n", printable(tests_.string()), test.span.line(), printable(test.name));
      std::ranges::for_each(result.failures, [&](const auto& line) { fmt::print(out_, "  {}\n", printable(line)); });
      std::ranges::for_each(result.context, [&](const auto& line) { fmt::print(out_, "  | {}\n", printable(line)); });
    }
  }

  void record(const TestCase& test, const CaseResult& result) {
    const Simulation& simulation = test.simulation;
    cases_.push_back({{"name", test.name},
                      {"line", test.span.line()},
                      {"passed", result.failures.empty()},
                      {"failures", result.failures},
                      {"command", simulation.command},
                      {"submitted", simulation.submitted},
                      {"script", simulation.script ? Json(*simulation.script) : Json()},
                      {"user", simulation.user},
                      {"by", simulation.by.empty() ? simulation.user : simulation.by},
                      {"at", format_instant(simulation.at, policy_->zone)},
                      {"host", simulation.host},
                      {"work_dir", simulation.work_dir},
                      {"files", test.files},
                      {"result", result.json}});
  }

  path tests_;
  path policy_path_;
  path cluster_path_;
  Source policy_source_;
  ReadNamedFile read_named_file_;
  bool as_json_;
  std::FILE* out_;
  Diagnostics diagnostics_;
  std::shared_ptr<const Policy> policy_;
  std::optional<ClusterFile> facts_;
  std::set<std::string> reached_;
  Json cases_ = Json::array();
};

SuiteInputs suite_inputs(const path& tests, const Arguments& arguments) {
  const path policy = arguments.get("--policy").value_or(tests.parent_path() / "policy.yaml");
  const auto cluster = arguments.has("--cluster") ? path(*arguments.get("--cluster")) : nearest_cluster_file(tests);
  if (!cluster) {
    throw Failure(fmt::format("there is no cluster.yaml beside {} or above it; `tollgate snapshot` prints one",
                              printable(tests.string())));
  }
  const Source draft = read_draft(policy, arguments);
  return {.policy = draft,
          .read_named_file = files_beside(home_of(draft)),
          .cluster = cluster,
          .as_json = arguments.json()};
}

Exit run_test(const Arguments& arguments) {
  const std::set<path> files = find_test_files(arguments.all("DIR"));
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::size_t invalid = 0;
  std::size_t unreached = 0;
  Json suites = Json::array();
  for (const path& file : files) {
    const Suite suite(file, suite_inputs(file, arguments));
    passed += suite.passed;
    failed += suite.failed;
    invalid += suite.is_valid() ? 0 : 1;
    unreached += suite.unreached.size();
    if (arguments.json()) {
      suites.push_back(suite.json());
    } else {
      fmt::print("{}\n", suite.summary());
    }
  }
  if (arguments.json()) {
    print_json({{"passed", passed}, {"failed", failed}, {"suites", suites}});
  } else if (files.size() > 1) {
    fmt::print("{} passed, {} failed{}{}\n", passed, failed,
               invalid == 0 ? "" : ", " + counted(invalid, "file") + " not run",
               unreached == 0 ? "" : ", " + counted(unreached, "rule") + " not reached");
  }
  if (files.empty()) {
    throw bad_input(fmt::format("found no {} in {}", kTestFileName, printable(join(arguments.all("DIR"), ", "))));
  }
  return failed + invalid + (arguments.has("--require-coverage") ? unreached : 0) == 0 ? Exit::yes : Exit::no;
}

const Registered kTest({"test",
                        "Run each tests.yaml in these folders, and name the rules that no case reached",
                        {{"DIR", "", "Folders to search, or test files", true, true},
                         {"--policy", "FILE", "Test this policy, not the policy.yaml beside each file"},
                         kBaseOption,
                         {"--cluster", "FILE", "Use this cluster file, not the nearest cluster.yaml"},
                         {"--require-coverage", "", "Fail if a rule is not reached"}},
                        run_test});

}  // namespace

std::optional<TestSummary> run_tests_beside(const Source& policy, const ReadNamedFile& read_named_file,
                                            const ClusterFile* facts) {
  const path tests = home_of(policy).parent_path() / kTestFileName;
  const auto cluster = nearest_cluster_file(tests);
  if (!std::filesystem::exists(tests)) {
    return std::nullopt;
  }
  if (!cluster && facts == nullptr) {
    print_note(printable(tests.string()) + " was not run, since there is neither a controller nor a cluster file");
    return std::nullopt;
  }
  const Suite suite(tests, {policy, read_named_file, cluster, facts, false, true});
  return TestSummary{suite.passed, suite.failed, suite.is_valid(), suite.summary()};
}

}  // namespace tollgate::cli
