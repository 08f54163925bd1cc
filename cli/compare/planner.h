#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/compare/rehearsal.h"
#include "cli/compare/script_text.h"
#include "cli/diff/generator.h"
#include "cli/diff/probe.h"

namespace tollgate::cli::compare {

/// Picks the requests that are worth a trial. It makes them as `diff` does, and rehearses many for each that it gives.
/// They are those on both sides of each place where the policy changes its mind, and those that aim at one of the
/// script's conditions and that the policy lets through. It borrows all that it is given.
class Planner {
 public:
  /// `facts.users` are the senders, and `plain` has a request's circumstances for each of them.
  Planner(const Policy& policy, const ClusterFile& facts, const ScriptText& script,
          std::map<std::string, Compared> plain);

  struct Planned {
    Compared request;
    Rehearsed rehearsed;
  };
  /// Nothing once no new request comes up.
  [[nodiscard]] std::optional<Planned> next();

 private:
  struct Draft {
    diff::Probe probe;
    Planned planned;
  };
  [[nodiscard]] std::optional<Draft> draft_of(diff::Probe probe);
  [[nodiscard]] std::optional<Draft> draft_for(const diff::Part& part);
  void get_past_other_rules(const diff::Part& part, Draft& draft);
  void look_for_edges(const diff::Part& part);
  void narrow(Draft& inside, Draft& outside, const diff::Input& input);
  void keep_edge(Draft inside, Draft outside, const diff::Input* input);
  [[nodiscard]] static Names traits_of(const Draft& draft, const diff::Part& part);
  [[nodiscard]] std::optional<Draft> newest_draft_for(const diff::Part& part);
  [[nodiscard]] std::optional<Planned> aimed_at(const diff::Part& part);

  const Policy& policy_;
  const ClusterFile& facts_;
  std::map<std::string, Compared> plain_;
  diff::Dice dice_;
  diff::Generator generator_;
  std::vector<diff::Part> rules_;
  std::vector<diff::Part> conditions_;
  /// Jobs that the policy accepts, as a start where it refuses a plain one.
  std::vector<diff::Probe> passing_;
  std::deque<Planned> edges_;
  std::map<std::string, int> times_of_edge_;
  std::map<std::string, int> times_of_trait_;
  std::set<std::pair<std::string, Names>> given_;
  std::size_t turn_ = 0;
  std::size_t searches_ = 0;
};

}  // namespace tollgate::cli::compare
