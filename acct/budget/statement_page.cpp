#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "acct/budget/statement.h"
#include "acct/report/amounts.h"
#include "acct/report/html.h"
#include "state/content_hash.h"

namespace tollgate::acct {
namespace {

std::string last_day(Instant end, const TimeZone& zone) {
  return cctz::format("%Y-%m-%d", end - std::chrono::seconds(1), zone);
}

/// Lays out one unit's part of a statement.
class UnitPage {
 public:
  UnitPage(const std::string& unit, const UnitStatement& statement, const TimeZone& zone)
      : unit_(unit), statement_(statement), zone_(zone), places_(statement.summary().places) {}

  [[nodiscard]] std::string html() const {
    if (statement_.members.empty()) {
      return summary() + awards() + "<p>Nothing was charged.</p>\n";
    }
    return summary() + awards() + members() + resources() + categories() + dearest() + failures() + corrections();
  }

 private:
  [[nodiscard]] std::string amount(const Fraction& value) const { return format_amount(value, places_); }
  [[nodiscard]] std::string charge_heading() const { return "Charge in " + unit_; }
  [[nodiscard]] std::string day_of(Instant instant) const { return cctz::format("%Y-%m-%d", instant, zone_); }

  [[nodiscard]] std::string summary() const {
    const UnitStatement& it = statement_;
    if (!it.has_grants) {
      return fmt::format(
          R"(<div class="totals"><div><b>{}</b> {}<small>charged; the account has no valid grant in this unit</small></div></div>)",
          amount(it.charges.value()), html_text(unit_));
    }
    const UnitStatement::Summary shown = it.summary();
    std::vector<Names> rows{{"", unit_}, {"Opening balance", amount(shown.opening)}};
    const auto add_unless_none = [&](const char* name, const Fraction& value) {
      if (value != 0) {
        rows.push_back({name, amount(value)});
      }
    };
    add_unless_none("Adjustment for earlier months", shown.adjusted);
    rows.insert(rows.end(), {{"Grants and transfers", amount(shown.granted)},
                             {"Charges, less refunds", amount(-shown.used)},
                             {it.lapses < 0 ? "Debt that ended with its grant" : "Lapsed", amount(-shown.lapsed)}});
    add_unless_none("Charges that no grant was valid for", shown.uncovered);
    add_unless_none("Rounding", shown.rounding);
    rows.push_back({"Closing balance", amount(shown.closing)});
    return fmt::format(R"(<h2>Balance in {}</h2><div class="sum">{}</div>)", html_text(unit_), html_table(rows, 1));
  }

  [[nodiscard]] std::string awards() const {
    if (statement_.awards.empty()) {
      return "";
    }
    std::vector<Names> rows{{"Grant", "First day", "Last day", "Only for", "Size in " + unit_, "Left"}};
    for (const auto& [grant, from, to, size, left] : statement_.awards) {
      const std::string place = join(grant.partitions, ", ") + (grant.cluster.empty() ? "" : " on " + grant.cluster);
      const std::string end = to == Instant::max() ? "no end" : last_day(to, zone_);
      const std::string renewal = to == grant.to               ? ""
                                  : grant.to == Instant::max() ? ", then renewed"
                                                               : ", renewed through " + last_day(grant.to, zone_);
      rows.push_back({std::to_string(grant.number), day_of(from), end + renewal, place, amount(size), amount(left)});
    }
    return "<h2>Awards</h2>" + html_table(rows, 4) + award_chart(statement_.course, zone_) +
           fmt::format("<small>What has been used, against the size of the awards.{}</small>\n",
                       statement_.course.to == Instant::max() ? "" : " The dashed line is an even pace.");
  }

  /// The largest first, and then their total. `cells` gives those before the amount.
  template <typename Key>
  [[nodiscard]] std::string items(const std::map<Key, UnitStatement::Item>& all, Names heading,
                                  std::size_t first_number, const auto& cells) const {
    std::vector<const std::pair<const Key, UnitStatement::Item>*> sorted;
    Sum total;
    for (const auto& item : all) {
      sorted.push_back(&item);
      total.add(item.second.amount);
    }
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const auto* item) { return drawn_size(item->second.amount.value()); });
    std::vector<Fraction> amounts;
    std::ranges::for_each(sorted, [&](const auto* item) { amounts.push_back(item->second.amount.value()); });
    amounts = rounded_to_add_up(amounts, total.value(), places_);
    heading.push_back(charge_heading());
    std::vector<Names> rows{heading};
    for (std::size_t index = 0; index < sorted.size(); ++index) {
      rows.push_back(cells(sorted[index]->first, sorted[index]->second));
      rows.back().push_back(amount(amounts[index]));
    }
    if (sorted.size() > 1) {
      rows.emplace_back(heading.size());
      rows.back().front() = "Total";
      rows.back().back() = amount(total.value());
    }
    return html_table(rows, first_number, amounts);
  }

  [[nodiscard]] static Names name_and_hours(const std::string& name, const UnitStatement::Item& item) {
    return {name.empty() ? "no member" : name, format_amount(item.runs, 0), format_amount(item.cpu_hours.value(), 1),
            format_amount(item.gpu_hours.value(), 1)};
  }

  [[nodiscard]] std::string members() const {
    return "<h2>Use by member</h2>" +
           items(statement_.members, {"Member", "Runs", "CPU-hours held", "GPU-hours held"}, 1, name_and_hours);
  }

  [[nodiscard]] std::string resources() const {
    const auto cells = [&](const std::pair<std::string, std::string>& key, const UnitStatement::Item& item) -> Names {
      const bool has_gpus = item.gpu_hours.value() > 0;
      const Fraction hours = drawn_size((has_gpus ? item.gpu_hours : item.cpu_hours).value());
      const Fraction rate = hours > 0 ? drawn_size(item.amount.value()) / hours : 0;
      return {key.first, key.second == "none" ? "" : key.second, format_amount(item.cpu_hours.value(), 1),
              format_amount(item.gpu_hours.value(), 1),
              hours > 0 ? fmt::format("{} a {}-hour", rate.decimal(4), has_gpus ? "GPU" : "CPU") : ""};
    };
    return statement_.resources.empty()
               ? ""
               : "<h2>Hours and rates</h2>" +
                     items(statement_.resources, {"Partition", "GPU", "CPU-hours held", "GPU-hours held", "Mean rate"},
                           2, cells);
  }

  [[nodiscard]] std::string categories() const {
    const auto cells = [](const std::string& name, const UnitStatement::Item& /*item*/) { return Names{name}; };
    return statement_.categories.empty()
               ? ""
               : "<h2>Debits and credits with no job</h2>" + items(statement_.categories, {"Category"}, 1, cells);
  }

  [[nodiscard]] std::string dearest() const {
    std::vector<Names> rows{{"Job", "Cluster", "Name", "Member", "Ended", "State", "Hours", charge_heading()}};
    for (const auto& [number, run, posting] : statement_.dearest) {
      std::string name = run.name;
      static const RE2 kLongName("(?s)^(.{60}).+");
      RE2::Replace(&name, kLongName, "\\1...");
      rows.push_back({run.job, run.cluster, name, run.user, day_of(run.end), run.state,
                      format_amount({run.elapsed.count(), 3600}, 1), amount(*posting.amount)});
    }
    return rows.size() == 1 ? "" : "<h2>The dearest runs</h2>" + html_table(rows, 6);
  }

  [[nodiscard]] std::string failures() const {
    return "<h2>Runs that did not complete</h2>" +
           (statement_.failures.empty()
                ? "<p>There were none.</p>\n"
                : items(statement_.failures, {"State", "Runs", "CPU-hours held", "GPU-hours held"}, 1, name_and_hours));
  }

  [[nodiscard]] std::string corrections() const {
    std::vector<Names> rows{{"Entered", "Job", "Cluster", "Reason", charge_heading()}};
    for (const auto& [number, run, posting] : statement_.corrections) {
      rows.push_back({day_of(posting.recorded), run.job, run.cluster, posting.note, amount(*posting.amount)});
    }
    if (const std::size_t more = statement_.correction_count - statement_.corrections.size(); more > 0) {
      rows.push_back({"", "", "", fmt::format("and {} more", more), ""});
    }
    return rows.size() == 1 ? "" : "<h2>Refunds and corrections, included above</h2>" + html_table(rows, 4);
  }

  const std::string& unit_;
  const UnitStatement& statement_;
  TimeZone zone_;
  int places_;
};

std::string changes_section(const std::vector<GrantEntry>& changes, const TimeZone& zone) {
  std::vector<Names> rows{{"Entered", "Grant", "Change", "Reason"}};
  for (const auto& [grant, key, reason, author, recorded] : changes) {
    const std::string terms =
        fmt::format("now {}{} {}, {}", grant.amount.decimal(), grant.is_percentage ? "% of" : "", grant.unit,
                    grant.to == Instant::max() ? "with no end" : "through " + last_day(grant.to, zone));
    rows.push_back({cctz::format("%Y-%m-%d", recorded, zone), std::to_string(grant.refers),
                    grant.kind == Grant::Kind::undo ? "undone" : terms, reason});
  }
  return changes.empty() ? "" : "<h2>Changes to awards</h2>" + html_table(rows, 4);
}

}  // namespace

std::string statement_page(const StatementHeading& heading, const Statement& statement) {
  constexpr std::size_t kDigitsOfAccount = 8;
  const std::string& month = heading.period.name;
  std::string html = fmt::format(
      "<p>{}{}<br>Statement no. {}-{}. It covers the entries of {}, closed on {} ({}).</p>\n",
      html_text(heading.centre), heading.contact.empty() ? "" : "<br>Contact: " + html_text(heading.contact), month,
      content_hash(heading.account).substr(0, kDigitsOfAccount), month,
      cctz::format("%Y-%m-%d", heading.period.closed, heading.zone), html_text(heading.zone.name()));
  for (const bool is_main : {true, false}) {
    for (const auto& [unit, its] : statement.units) {
      if ((unit == heading.main_unit) == is_main) {
        html += statement.units.size() > 1 ? fmt::format("<h1>{}</h1>", html_text(unit)) : "";
        html += UnitPage(unit, its, heading.zone).html();
      }
    }
  }
  html += statement.units.empty() ? "<p>Nothing was granted or charged.</p>\n" : "";
  html += changes_section(statement.changes, heading.zone);
  if (statement.unpriced > 0) {
    html += fmt::format(R"(<p class="warning">Runs with no price yet, which a later statement will charge: {}</p>)",
                        statement.unpriced);
  }
  html += "<p><small>The CSV file of the same name lists every entry.</small></p>\n";
  return html_page(fmt::format("Statement for {}, {}", heading.account, month), html);
}

}  // namespace tollgate::acct
