#include "cli/compare/trials.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "acct/progress.h"
#include "cli/compare/planner.h"
#include "cli/compare/sender.h"

namespace tollgate::cli::compare {
namespace {

constexpr std::chrono::seconds kTimeToSearch{50};
/// Each costs up to two trials an option to cut down. Further causes keep their whole command.
constexpr std::size_t kMostCausesCutDown = 60;

volatile std::sig_atomic_t is_interrupted = 0;

Names names_of(const std::vector<User>& users) {
  Names names;
  std::ranges::transform(users, std::back_inserter(names), &User::name);
  return names;
}

/// A script's message without what it repeats of the request.
std::string outline_of(std::string message, const Compared& request) {
  static const RE2 kNumber(R"(\d+(\.\d+)?)");
  Names values{request.user};
  for (const std::string& word : request.command) {
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      const Names items = split(word.substr(equals + 1), ',');
      values.push_back(word.substr(equals + 1));
      values.insert(values.end(), items.begin(), items.end());
    }
  }
  for (const std::string& value : values) {
    RE2::GlobalReplace(&message, RE2("(^|[^\\w-])" + RE2::QuoteMeta(value) + "($|[^\\w-])", RE2::Quiet), "\\1#\\2");
  }
  RE2::GlobalReplace(&message, kNumber, "#");
  return message;
}

class Trials {
 public:
  Trials(const Policy& policy, const ClusterFile& facts, const ScriptText& script, const TrialTerms& terms)
      : terms_(terms), sender_(names_of(facts.users), terms.rate), planner_(policy, facts, script, plain_of(facts)) {}

  Report run() {
    const auto began = std::chrono::steady_clock::now();
    acct::Progress progress("comparing", terms_.requests.value_or(kTimeToSearch.count()), "requests");
    for (std::int64_t sent = 0; !is_interrupted && !(terms_.stops_at_first && !report_.differences.empty()); ++sent) {
      const auto seconds = std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - began);
      const bool is_over = terms_.requests ? sent >= *terms_.requests : seconds >= kTimeToSearch;
      std::optional<Planner::Planned> planned = is_over ? std::nullopt : planner_.next();
      if (!planned) {
        break;
      }
      take(std::move(*planned));
      progress.show(terms_.requests ? sent : seconds.count(), sent);
    }
    report_.was_interrupted = is_interrupted != 0;
    return std::move(report_);
  }

 private:
  [[nodiscard]] std::map<std::string, Compared> plain_of(const ClusterFile& facts) const {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    std::string_view full_host = host.data();
    const std::string short_host(take_until(full_host, '.'));
    std::map<std::string, Compared> plain;
    for (const User& user : facts.users) {
      plain[user.name] = {.user = user.name, .host = short_host, .work_dir = sender_.work_dir_of(user.name)};
    }
    return plain;
  }

  /// Fills in the outcomes. False if the client or Slurm turned the request down before any plugin saw it.
  bool try_out(Compared& request, const Rehearsed* rehearsed = nullptr) {
    Sender::Answer answer = sender_.send(request, false);
    const std::string refusal = answer.record ? "" : answer.said;
    if (!answer.record && rehearsed != nullptr && !rehearsed->refusing_rules.empty()) {
      request.outcomes = {.alone = {.rules = rehearsed->refusing_rules}, .reached = rehearsed->refusing_rules};
      return !is_interrupted;
    }
    const bool has_come_through = answer.record.has_value();
    if (!has_come_through && !is_interrupted) {
      answer = sender_.send(request, true);
    }
    if (!answer.record || !answer.record->comparison || is_interrupted) {
      return false;
    }
    if (policy_hash_.empty()) {
      policy_hash_ = answer.record->policy;
    }
    if (answer.record->policy != policy_hash_) {
      throw Failure("the controller has loaded another policy meanwhile; run this again");
    }
    request.outcomes = std::move(*answer.record->comparison);
    if (!has_come_through) {
      request.outcomes.now = {.message = refusal};
    }
    return true;
  }

  [[nodiscard]] std::optional<Cause> cause_in(const Compared& request) const {
    std::optional<Cause> cause = cause_of(request.outcomes, terms_.ignored_fields);
    if (cause && cause->kind == Cause::Kind::accepted && cause->subjects.empty()) {
      cause->detail = outline_of(request.outcomes.now.message, request);
    }
    return cause;
  }

  /// Leaves the request with only the options that it needs to show the cause, and with their outcomes.
  void cut_down(Compared& request, const Cause& cause) {
    const auto still_differs = [&](const Names& command, const std::string& /*word*/) {
      Compared shorter = request;
      shorter.command = command;
      const bool differs = !is_interrupted && try_out(shorter) && cause_in(shorter) == cause;
      if (differs) {
        request = std::move(shorter);
      }
      return differs;
    };
    without_needless_options(request.command, still_differs);
  }

  void take(Planner::Planned planned) {
    Compared& request = planned.request;
    if (!try_out(request, &planned.rehearsed)) {
      return;
    }
    report_.count(request, current_instant());
    const std::optional<Cause> cause = cause_in(request);
    if (!cause) {
      ++report_.agreed;
      return;
    }
    if (!report_.differences.contains(*cause) && report_.differences.size() < kMostCausesCutDown) {
      cut_down(request, *cause);
    }
    Difference& difference = report_.differences[*cause];
    difference.add(request);
    difference.cut_down = difference.example.command;
  }

  const TrialTerms& terms_;
  Sender sender_;
  Planner planner_;
  Report report_;
  /// Of the first answer, since the controller's status may lag behind an edit.
  std::string policy_hash_;
};

}  // namespace

Report run_trials(const Policy& policy, const ClusterFile& facts, const ScriptText& script, const TrialTerms& terms) {
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int) { is_interrupted = 1; });
  }
  return Trials(policy, facts, script, terms).run();
}

}  // namespace tollgate::cli::compare
