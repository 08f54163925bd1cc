#include "acct/report/totals.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <unordered_map>

#include "acct/ledger/identity.h"
#include "acct/report/amounts.h"
#include "acct/report/exported.h"

namespace tollgate::acct {
namespace {

/// Adds up the rows of a scan.
class Tally {
 public:
  enum Column : std::uint8_t {
    numerator,
    denominator,
    unit,
    is_run,
    job,
    cluster,
    id,
    revision,
    elapsed,
    end,
    card,
    tres,
    first_key
  };

  Tally(Ledger& ledger, Grouping grouping)
      : ledger_(&ledger), uses_(ledger), grouping_(std::move(grouping)), report_{.by = grouping_.dimensions()} {}

  [[nodiscard]] std::string columns() const {
    Names first_prices;
    for (const EntryKindFacts& facts : kEntryKinds) {
      if (facts.is_first_price) {
        first_prices.push_back(fmt::format("'{}'", facts.word));
      }
    }
    return fmt::format(
        R"(numerator, denominator, unit, started = 1 AND kind IN ({}), job, cluster, id, revision, elapsed, "end", card, tres{})",
        join(first_prices, ","), grouping_.columns());
  }

  void add(const SqlStatement& entry) {
    if (entry.is_null(unit)) {
      return;
    }
    const std::uint32_t index = row_of(entry);
    ReportRow& row = report_.rows[index];
    add_amount(entry, numerator, row.amount);
    add_hours(entry, row);
    if (entry.integer(is_run) != 0) {
      ++row.runs;
      const std::hash<std::string_view> hash;
      runs_.push_back({hash(entry.text(job)) + (31 * hash(entry.text(cluster))),
                       static_cast<std::uint32_t>(entry.integer(id)), index});
    }
  }

  Report finish() {
    for (const ReportRow& row : report_.rows) {
      require_in_range(*ledger_, row.amount);
      ReportRow& total = totals_[row.unit];
      total.unit = row.unit;
      total.add(row);
    }
    std::ranges::sort(runs_, {}, &CountedRun::id_hash);
    for (auto first = runs_.begin(); first != runs_.end();) {
      const auto last = std::find_if(first, runs_.end(), [&](const auto& it) { return it.id_hash != first->id_hash; });
      count_jobs({std::exchange(first, last), last});
    }
    std::ranges::for_each(totals_, [&](const auto& total) { report_.totals.push_back(total.second); });
    drop_empty_rows(report_.rows);
    drop_empty_rows(report_.totals);
    std::ranges::sort(report_.rows, {}, [](const ReportRow& row) { return std::tie(row.keys, row.unit); });
    std::vector<Fraction> amounts;
    std::ranges::for_each(report_.rows, [&](const ReportRow& row) { amounts.push_back(row.amount.value()); });
    report_.places = decimals_for(amounts);
    return std::move(report_);
  }

 private:
  struct CountedRun {
    std::size_t id_hash;
    std::uint32_t entry;
    std::uint32_t row;
  };

  /// A run's hours count once it has a price.
  void add_hours(const SqlStatement& entry, ReportRow& row) {
    constexpr std::int64_t kHour = 3600;
    const Fraction::Integer seconds = entry.integer(elapsed);
    if (seconds == 0) {
      return;
    }
    const std::int64_t number = entry.integer(id);
    if (entry.integer(revision) == 0) {
      const auto [cpus, gpus] = uses_.held_by(entry.text(tres), entry.integer(card), number, entry.instant(end));
      if (gpus) {
        row.cpu_hours.add(cpus * seconds, kHour);
        if (gpus->numerator() != 0) {
          row.gpu_hours.add(gpus->numerator() * seconds, gpus->denominator() * kHour);
        }
        return;
      }
    }
    Entry whole = ledger_->entry(number);
    if (whole.posting.is_first_price()) {
      whole.posting.revision = 0;
    }
    const EntryUse use = uses_.of(whole);
    row.cpu_hours.add(use.cpu_hours);
    row.gpu_hours.add(use.gpu_hours.value_or(0));
    row.knows_gpu_hours = row.knows_gpu_hours && use.gpu_hours;
  }

  std::uint32_t row_of(const SqlStatement& entry) {
    key_ = entry.text(unit);
    for (std::size_t index = 0; index < report_.by.size(); ++index) {
      key_.append(1, '\0').append(grouping_.key(index, entry, first_key));
    }
    const auto [place, is_new] = indexes_.try_emplace(key_, report_.rows.size());
    if (is_new) {
      ReportRow& row = report_.rows.emplace_back(ReportRow{.unit = std::string(entry.text(unit))});
      for (std::size_t index = 0; index < report_.by.size(); ++index) {
        row.keys.emplace_back(grouping_.key(index, entry, first_key));
      }
    }
    return place->second;
  }

  /// Of runs with one id. Only where there are several does it take their entries to tell jobs apart.
  void count_jobs(std::span<const CountedRun> runs) {
    if (runs.size() == 1) {
      ReportRow& row = report_.rows[runs.front().row];
      ++row.jobs;
      ++totals_[row.unit].jobs;
      return;
    }
    std::vector<Entry> entries;
    for (const CountedRun& run : runs) {
      entries.push_back(ledger_->entry(run.entry));
      entries.back().number = run.row;
    }
    for (const std::vector<Entry>& runs_of_job : group_into_jobs(std::move(entries))) {
      std::set<ReportRow*> rows;
      for (const Entry& entry : runs_of_job) {
        rows.insert({&report_.rows[entry.number], &totals_[entry.posting.unit]});
      }
      std::ranges::for_each(rows, [](ReportRow* row) { ++row->jobs; });
    }
  }

  /// Jobs that never started are entered under the default unit, which is no reason for a second row.
  static void drop_empty_rows(std::vector<ReportRow>& rows) {
    const auto is_empty = [](const ReportRow& row) { return row.runs == 0 && row.amount.value() == 0; };
    std::set<Names> charged;
    for (const ReportRow& row : rows) {
      if (!is_empty(row)) {
        charged.insert(row.keys);
      }
    }
    std::erase_if(rows, [&](const ReportRow& row) { return is_empty(row) && charged.contains(row.keys); });
  }

  Ledger* ledger_;
  EntryUses uses_;
  Grouping grouping_;
  Report report_;
  std::map<std::string, ReportRow> totals_;
  std::string key_;
  std::unordered_map<std::string, std::uint32_t> indexes_;
  std::vector<CountedRun> runs_;
};

}  // namespace

void ReportRow::add(const ReportRow& other) {
  runs += other.runs;
  amount.add(other.amount);
  cpu_hours.add(other.cpu_hours);
  gpu_hours.add(other.gpu_hours);
  knows_gpu_hours = knows_gpu_hours && other.knows_gpu_hours;
}

Fraction Report::rounding_in(const ReportRow& total) const {
  Fraction rest = total.amount.value().rounded_to(places);
  for (const ReportRow& row : rows) {
    rest += row.unit == total.unit ? -row.amount.value().rounded_to(places) : 0;
  }
  return rest;
}

Report make_report(Ledger& ledger, const Selection& selection, const GroupBy& by, const TimeZone& zone) {
  Tally tally(ledger, Grouping(ledger, by, selection, zone));
  ledger.scan(tally.columns(), selection, [&](const SqlStatement& row) { tally.add(row); });
  Report report = tally.finish();
  Selection unpriced = selection;
  unpriced.unpriced = true;
  ledger.for_each(unpriced, [&](const Entry& entry) { count_remark(report.unpriced, entry.posting.note); });
  return report;
}

std::int64_t count_runs(const Remarks& remarks) {
  return std::accumulate(remarks.begin(), remarks.end(), std::int64_t{0},
                         [](std::int64_t sum, const auto& remark) { return sum + remark.second; });
}

}  // namespace tollgate::acct
