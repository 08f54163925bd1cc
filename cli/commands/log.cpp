#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "cli/support/decision_counts.h"
#include "cli/support/decisions.h"
#include "core/units.h"
#include "state/decision_files.h"
#include "state/decision_reader.h"

namespace tollgate::cli {
namespace {

constexpr std::int64_t kListedDecisions = 100;

Names comma_listed(const Arguments& arguments, std::string_view option) {
  Names names;
  for (const std::string& name : split(join(arguments.all(option), ","), ',')) {
    add_once(names, name);
  }
  if (names.empty() && arguments.has(option)) {
    throw Failure(fmt::format("{} names nothing", option));
  }
  return names;
}

/// The decisions that the options ask for.
struct LogFilter {
  Names users;
  /// Of those users, for lines that have no name.
  std::vector<std::uint32_t> uids;
  Names rules;
  std::optional<bool> accepted;
  DecisionQuery query;

  [[nodiscard]] bool has_uid(std::uint32_t uid) const { return users.empty() || std::ranges::count(uids, uid) > 0; }

  [[nodiscard]] bool passes(const DecisionRecord& record) const {
    const auto is_asked_for = [&](const std::string& rule) { return contains(rules, rule); };
    return (record.hook != "create" || !record.accepted) && (!accepted || record.accepted == accepted) &&
           (has_uid(record.uid) || contains(users, record.user)) &&
           (rules.empty() || std::ranges::any_of(rules_in(record), is_asked_for));
  }

  /// One kind is enough to spare most lines the parser.
  [[nodiscard]] Names needles() const {
    Names texts;
    for (const std::string& user : users) {
      texts.push_back(as_logged("user", user));
    }
    if (users.empty()) {
      for (const std::string& rule : rules) {
        texts.push_back(as_logged("rule", rule));
      }
    }
    for (const std::uint32_t uid : uids) {
      texts.push_back(fmt::format("\"uid\":{}", uid));
    }
    return texts.empty() && accepted ? Names{as_logged("verdict", *accepted ? "accept" : "refuse")} : texts;
  }
};

LogFilter filter_argument(const Arguments& arguments, const TimeZone& zone) {
  LogFilter filter{.users = comma_listed(arguments, "--user"),
                   .rules = comma_listed(arguments, "--rule"),
                   .query = {moment_argument(arguments, "--from", zone, current_instant()),
                             moment_argument(arguments, "--to", zone, current_instant())}};
  for (const std::string& name : filter.users) {
    if (const auto uid = uid_named(name)) {
      filter.uids.push_back(*uid);
    }
  }
  if (const auto verdict = arguments.get("--verdict")) {
    if (!contains({"accept", "refuse"}, *verdict)) {
      throw Failure(fmt::format("--verdict is `accept` or `refuse`, not `{}`", printable(*verdict)));
    }
    filter.accepted = verdict == "accept";
  }
  if (filter.query.to && filter.query.to < filter.query.from) {
    throw Failure("--to is before --from");
  }
  filter.query.needles = filter.needles();
  return filter;
}

/// One run of the command.
class LogReport {
 public:
  explicit LogReport(const Arguments& arguments)
      : log_(log_argument(arguments)),
        as_json_(arguments.json()),
        zone_(zone_of_site()),
        filter_(filter_argument(arguments, zone_)) {}

  void print_counts(const Names& by) {
    DecisionCounts counts(by, filter_.rules, zone_);
    filter_.query.is_brief = true;
    read([&](const DecisionRecord& record) { counts.add(record); });
    if (as_json_) {
      Json json = {{"rows", counts.rows()}};
      json.update(totals());
      print_json(json);
    } else if (matched_ > 0) {
      counts.print();
    }
    print_what_is_missing();
  }

  /// With a `limit` of 0 it prints as it reads.
  void print_list(std::size_t limit) {
    std::deque<DecisionRecord> last;
    read([&](const DecisionRecord& record) {
      if (limit == 0) {
        print_one(record);
      } else if (last.push_back(record); last.size() > limit) {
        last.pop_front();
      }
    });
    std::ranges::for_each(last, [&](const DecisionRecord& record) { print_one(record); });
    if (as_json_) {
      fmt::print("{}],\n{}\n", printed_ == 0 ? "{\"decisions\":[" : "", totals().dump().substr(1));
    } else if (printed_ < matched_) {
      print_note(fmt::format("these are the last {} of {}; `--last 0` lists all", printed_, matched_));
    }
    print_what_is_missing();
  }

 private:
  void read(const std::function<void(const DecisionRecord&)>& visit) {
    unreadable_ = or_throw(read_decisions(log_, filter_.query, [&](const DecisionRecord& record) {
      if (filter_.passes(record)) {
        ++matched_;
        visit(record);
      }
    }));
    read_lost();
  }

  void read_lost() {
    const auto losses = read_losses(log_);
    if (!losses) {
      print_note(losses.error().text());
      return;
    }
    const auto& from = filter_.query.from;
    const auto& to = filter_.query.to;
    for (const LostDecisions& lost : *losses) {
      if (filter_.has_uid(lost.uid) && lost.last >= from &&
          (!to || std::chrono::floor<std::chrono::days>(lost.last) < *to)) {
        LostDecisions& sum = lost_[name_of_uid(lost.uid)];
        sum = {lost.uid, std::max(sum.last, lost.last), sum.count + lost.count};
      }
    }
  }

  void print_one(const DecisionRecord& record) {
    if (as_json_) {
      fmt::print("{}\n{}", printed_ == 0 ? "{\"decisions\":[" : ",", format_decision(record));
    } else {
      fmt::print("{}", printed_ == 0 ? "" : "\n");
      print_decision(record, zone_);
    }
    ++printed_;
  }

  [[nodiscard]] Json totals() const {
    Json lost = Json::array();
    for (const auto& [user, sum] : lost_) {
      lost.push_back({{"user", user}, {"decisions", sum.count}, {"last", format_instant(sum.last, zone_)}});
    }
    return {{"matched", matched_}, {"unreadable", unreadable_}, {"lost", lost}};
  }

  void print_what_is_missing() const {
    if (as_json_) {
      return;
    }
    if (matched_ == 0) {
      fmt::print("No decision matches.\n");
    }
    for (const auto& [user, sum] : lost_) {
      print_note(fmt::format("the log has lost {} of {}, the last at {}", counted(sum.count, "decision"),
                             printable(user), wall_clock(sum.last, zone_)));
    }
    if (unreadable_ > 0) {
      print_note(counted(unreadable_, "line") + " could not be read: damaged, or from a later release");
    }
  }

  std::filesystem::path log_;
  bool as_json_;
  TimeZone zone_;
  LogFilter filter_;
  std::uint64_t matched_ = 0;
  std::uint64_t printed_ = 0;
  std::uint64_t unreadable_ = 0;
  std::map<std::string, LostDecisions> lost_;
};

Exit run_log(const Arguments& arguments) {
  const std::int64_t usual = arguments.json() ? 0 : kListedDecisions;
  const auto limit = arguments.has("--last") ? parse_integer(*arguments.get("--last")) : usual;
  if (limit < 0) {
    throw Failure("--last takes a count, or 0 for all");
  }
  if (arguments.has("--by") && arguments.has("--last")) {
    throw Failure("--by counts all decisions, so it takes no --last; narrow them with --from");
  }
  LogReport report(arguments);
  if (arguments.has("--by")) {
    report.print_counts(comma_listed(arguments, "--by"));
  } else {
    report.print_list(static_cast<std::size_t>(*limit));
  }
  return Exit::yes;
}

const Registered kLog(
    {"log",
     "List or count the controller's decisions",
     {{"--user", "NAME", "Only for jobs of this owner; or several", false, true},
      {"--rule", "ID", "Only those with a finding, rewrite or exception of this rule; or several", false, true},
      {"--verdict", "WORD", "accept or refuse; Slurm may still refuse what tollgate accepts"},
      {"--from", "TIME", "Such as 2027-03-01T14:00, 14:00 for today, or 2h for two hours ago"},
      {"--to", "TIME", "Up to but not including this"},
      {"--by", "WHAT", "Count by user, rule, verdict, day, hour, hook, partition, account or policy; or several", false,
       true},
      {"--last", "N", "List only the newest N, or all for 0; by default 100, and all with --json"},
      kLogOption},
     run_log});

}  // namespace
}  // namespace tollgate::cli
