#include "acct/ledger/corrections.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "acct/ledger/identity.h"
#include "acct/ledger/run_history.h"
#include "core/result.h"
#include "pricing/charge.h"

namespace tollgate::acct {
namespace {

constexpr std::int64_t kMaxTypedDenominator = 1'000'000'000'000;
constexpr std::size_t kMaxListedChoices = 20;

/// Makes the next entries of one run.
class RunAmendment {
 public:
  RunAmendment(const RunHistory& so_far, const Correction& correction, std::vector<Entry>& added)
      : history(so_far), next_(so_far.latest()), added_(&added) {
    next_.posting.note = correction.reason;
    next_.posting.source = correction.author;
    next_.posting.card.reset();
    next_.posting.key.clear();
    next_.posting.billed_in.clear();
    next_.posting.recorded = current_instant();
  }

  [[nodiscard]] const FinishedRun& run() const { return next_.run; }
  [[nodiscard]] std::string unit() const { return history.latest().posting.unit; }
  void set_prices(std::int64_t card, const Policy& policy) {
    next_.posting.card = card;
    next_.posting.gpu_share = gpu_share_of(policy, run_to_price(run()).tres);
  }
  void set_key(std::string key) { next_.posting.key = std::move(key); }
  void set_account(const std::string& account) { next_.run.account = account; }

  void post(EntryKind kind, const Fraction& amount, const std::string& in_unit) {
    next_.posting.kind = kind;
    next_.posting.amount = amount;
    next_.posting.unit = in_unit;
    ++next_.posting.revision;
    added_->push_back(next_);
  }

  void bring_to(const Fraction& total, const std::string& in_unit) {
    if (in_unit != unit() && history.owed() != 0) {
      post(EntryKind::correction, -history.owed(), unit());
    }
    if (!history.is_priced()) {
      post(EntryKind::charge, total, in_unit);
    } else if (const Fraction change = total - history.owed(in_unit); change != 0) {
      post(EntryKind::correction, change, in_unit);
    }
  }

  const RunHistory& history;

 private:
  Entry next_;
  std::vector<Entry>* added_;
};

std::string listed(Names lines) {
  if (const std::size_t count = lines.size(); count > kMaxListedChoices) {
    lines.resize(kMaxListedChoices);
    lines.push_back(fmt::format("and {} more", count - kMaxListedChoices));
  }
  return "\n  " + join(lines, "\n  ");
}

void require_one_job(const std::vector<Entry>& runs, const std::string& id, const TimeZone& zone) {
  const auto jobs = group_into_jobs(runs);
  Names lines;
  for (const std::vector<Entry>& job : jobs) {
    const FinishedRun& first = job.front().run;
    lines.push_back(printable(fmt::format("{}--from {} --to {}  ({} for {}, {} run{})",
                                          first.cluster.empty() ? "" : "--cluster-name " + first.cluster + ' ',
                                          format_instant(first.start, zone),
                                          format_instant(job.back().run.start + std::chrono::seconds(1), zone),
                                          first.user, first.account, job.size(), job.size() == 1 ? "" : "s")));
  }
  if (jobs.size() > 1) {
    throw in_lines(bad_input(fmt::format("{} jobs have had the id {}; add the options of the one that you mean:{}",
                                         jobs.size(), printable(id), listed(lines))));
  }
}

void require_one_run(const std::vector<Entry>& runs, const TimeZone& zone) {
  Names lines;
  for (const auto& [number, run, posting] : runs) {
    lines.push_back(
        printable(fmt::format("--job {} --start {}  ({})", run.job, format_instant(run.start, zone), run.state)));
  }
  if (runs.size() > 1) {
    throw in_lines(
        bad_input(fmt::format("an amount is for one run, and there are several; give one of these:{}", listed(lines))));
  }
}

/// Visits each selected run that started, with the entry that charged it.
void for_each_run(Ledger& ledger, const Selection& selection,
                  const std::function<void(const Entry&, const RunHistory&)>& visit) {
  Selection candidates = selection;
  candidates.amended_in_any_account = true;
  const AccountTree& tree = ledger.tree(selection.through);
  ledger.for_each(candidates, [&](const Entry& entry) {
    if (!entry.run.started || !entry.posting.is_first_price()) {
      return;
    }
    const std::vector<Entry> entries = ledger.entries_of_run(entry);
    const std::string& account = entries.back().run.account;
    const auto is_above = [&](const std::string& ancestor) {
      return tree.is_under(account, entry.run.start, ancestor);
    };
    if ((entry.posting.amount || entries.size() == 1) &&
        (selection.accounts.empty() || contains(selection.accounts, account)) &&
        (selection.under.empty() || std::ranges::any_of(selection.under, is_above))) {
      visit(entry, RunHistory(entries));
    }
  });
}

/// A part of a run, and the share of its price that is given back. A refund's key keeps it.
struct Stretch {
  std::int64_t from;
  std::int64_t to;
  Fraction share;

  static Stretch of_key(const std::string& key) {
    const Names parts = split(key, ':');
    return {parse_integer(parts.at(1)).value_or(0), parse_integer(parts.at(2)).value_or(0),
            or_throw(parse_fraction(parts.at(3)))};
  }
  [[nodiscard]] std::string key(const std::string& run) const {
    return fmt::format("refund:{}:{}:{}:{}", from, to, share.exact(), run);
  }
};

/// The seconds that `wanted` gives back beyond what the `earlier` ones have.
Fraction seconds_beyond(const Stretch& wanted, const std::vector<Stretch>& earlier) {
  std::set<std::int64_t> ends{wanted.to};
  for (const Stretch& it : earlier) {
    ends.insert({std::clamp(it.from, wanted.from, wanted.to), std::clamp(it.to, wanted.from, wanted.to)});
  }
  Fraction seconds;
  std::int64_t from = wanted.from;
  for (const std::int64_t to : ends) {
    Fraction given;
    for (const Stretch& it : earlier) {
      given = it.from <= from && to <= it.to ? std::max(given, it.share) : given;
    }
    seconds += std::max<Fraction>(wanted.share - given, 0) * (to - from);
    from = to;
  }
  return seconds;
}

enum class Reach : std::uint8_t { one_run, any_runs };

std::vector<Entry> append_all(Ledger& ledger, bool dry_run, const std::function<std::vector<Entry>()>& make) {
  if (dry_run) {
    return make();
  }
  Transaction transaction(ledger.database());
  std::vector<Entry> added = make();
  for (const Entry& entry : added) {
    ledger.append(entry.run, entry.posting);
  }
  transaction.commit();
  return added;
}

std::vector<Entry> amend(Ledger& ledger, const Correction& correction, Reach reach, std::string_view if_nothing,
                         const std::function<void(RunAmendment&)>& change) {
  require_reason(correction.reason);
  return append_all(ledger, correction.dry_run, [&] {
    if (!correction.runs.job.empty() || reach == Reach::one_run) {
      std::vector<Entry> runs;
      for_each_run(ledger, correction.runs, [&](const Entry& entry, const RunHistory&) { runs.push_back(entry); });
      if (!correction.runs.job.empty()) {
        require_one_job(runs, correction.runs.job, ledger.zone());
      }
      if (reach == Reach::one_run) {
        require_one_run(runs, ledger.zone());
      }
    }
    std::vector<Entry> added;
    bool has_runs = false;
    for_each_run(ledger, correction.runs, [&](const Entry&, const RunHistory& history) {
      has_runs = true;
      RunAmendment amendment(history, correction, added);
      change(amendment);
    });
    if (added.empty()) {
      throw bad_input(has_runs ? std::string(if_nothing) : "the ledger has no such run");
    }
    return added;
  });
}

}  // namespace

void require_sane_amount(const Fraction& amount, std::string_view what) {
  if (amount.floor() > kMaxAmount || amount.floor() < -kMaxAmount) {
    throw bad_input(fmt::format("{} is over the limit of 10^15", what));
  }
  if (amount.denominator() > kMaxTypedDenominator) {
    throw bad_input(fmt::format("{} has more than 12 decimals", what));
  }
}

void require_reason(const std::string& reason) {
  if (trim(reason).empty()) {
    throw bad_input("the reason is empty; say why, for whoever reads the ledger later");
  }
}

std::vector<Entry> refund(Ledger& ledger, const Correction& correction, const std::optional<Fraction>& amount) {
  if (amount && *amount <= 0) {
    throw bad_input("--amount is what is given back, so it is more than 0");
  }
  const auto give_back = [&](RunAmendment& run) {
    const Fraction owed = run.history.owed();
    if (amount && *amount > owed) {
      throw bad_input(fmt::format("the run is charged only {} {}", owed.decimal(), run.unit()));
    }
    if (owed > 0) {
      run.post(EntryKind::refund, -amount.value_or(owed), run.unit());
    }
  };
  return amend(ledger, correction, amount ? Reach::one_run : Reach::any_runs, "nothing is left to refund", give_back);
}

std::vector<Entry> refund_part(Ledger& ledger, const Correction& correction, const RefundPart& part) {
  const auto& during = correction.runs.during;
  return amend(ledger, correction, Reach::any_runs, "nothing is left to refund", [&](RunAmendment& amendment) {
    const FinishedRun& run = amendment.run();
    const auto second = [](Instant it) { return it.time_since_epoch().count(); };
    Stretch wanted{second(run.start), std::max(second(run.end), second(run.start) + 1), part.share};
    const std::int64_t length = wanted.to - wanted.from;
    if (during && !part.is_of_whole_run) {
      wanted.from = std::max(wanted.from, second(during->first));
      wanted.to = std::clamp(second(during->second), wanted.from, std::max(wanted.from, wanted.to));
    }
    std::vector<Stretch> earlier;
    std::ranges::transform(amendment.history.refund_keys(), std::back_inserter(earlier), Stretch::of_key);
    const Fraction amount =
        std::min(amendment.history.price() * seconds_beyond(wanted, earlier) / length, amendment.history.owed());
    amendment.set_key(wanted.key(Entry{.run = run}.id()));
    if (amount > 0) {
      amendment.post(EntryKind::refund, -amount, amendment.unit());
    }
  });
}

std::vector<Entry> correct_to(Ledger& ledger, const Correction& correction, const Fraction& amount,
                              const std::string& unit) {
  if (amount < 0) {
    throw bad_input("--amount is what the run is to cost in all, so it is not negative");
  }
  return amend(ledger, correction, Reach::one_run, "the run costs that already", [&](RunAmendment& run) {
    if (unit.empty() && !run.history.is_priced()) {
      throw bad_input("the run is unpriced, so it has no unit yet; give --unit");
    }
    run.bring_to(amount, unit.empty() ? run.unit() : unit);
  });
}

std::vector<Entry> reprice(Ledger& ledger, const Correction& correction, const PolicySnapshot& prices, bool even_agreed,
                           Remarks& left_alone, Remarks& caveats) {
  std::int64_t card = 0;
  return amend(ledger, correction, Reach::any_runs, "the policy changes no run's charge", [&](RunAmendment& run) {
    const auto charge = run.run().tres.empty() ? Error{"Slurm has no record of what the run held"}
                                               : price_run(*prices.policy, run_to_price(run.run()), Working::omitted);
    if (!charge || charge->amount.floor() > kMaxAmount) {
      count_remark(left_alone, charge ? "the charge would be over the limit of 10^15" : charge.error().text());
    } else if (run.history.latest().posting.doubt() == Doubt::gpus_hidden) {
      count_remark(left_alone, std::string(note_for(Doubt::gpus_hidden)) + "; give --job and --amount");
    } else if (run.history.is_agreed() && !even_agreed) {
      count_remark(left_alone, "a refund or an agreed amount stands, unless you give --even-agreed");
    } else {
      if (card == 0 && !correction.dry_run) {
        card = ledger.keep_card(prices.fingerprint, prices.files);
      }
      run.set_prices(card, *prices.policy);
      run.bring_to(charge->amount, charge->unit);
      if (!charge->caveat.empty()) {
        count_remark(caveats, charge->caveat);
      }
    }
  });
}

std::vector<Entry> move_to(Ledger& ledger, const Correction& correction, const std::string& account) {
  return amend(ledger, correction, Reach::any_runs, "that account pays for it already", [&](RunAmendment& run) {
    if (!run.history.is_priced()) {
      throw bad_input(fmt::format("job {} is unpriced; `tollgate correct` gives it a price", run.run().job));
    }
    if (run.run().account != account) {
      run.post(EntryKind::correction, -run.history.owed(), run.unit());
      run.set_account(account);
      run.post(EntryKind::correction, run.history.owed(), run.unit());
    }
  });
}

Debited enter_debits(Ledger& ledger, const std::vector<Debit>& debits, const std::string& author, bool dry_run) {
  Debited result;
  SqlStatement last_revision =
      ledger.database().prepare("SELECT max(revision) FROM entries WHERE job = '' AND start = ? AND cluster = ''");
  std::map<Instant, std::int64_t> revisions;
  const auto take = [&](const Debit& debit, std::vector<Entry>& added) {
    require_reason(debit.reason);
    if (const auto known = debit.key.empty() ? std::nullopt : ledger.entry_with_key(debit.key)) {
      ++result.known;
      if (known->run.account != debit.account || known->posting.amount != debit.amount ||
          known->posting.unit != debit.unit) {
        result.differing.push_back(debit.key);
      }
      return;
    }
    if (!revisions.contains(debit.at)) {
      revisions[debit.at] = last_revision.with(debit.at).scalar();
    }
    Entry& entry = added.emplace_back();
    entry.run = {.user = debit.user, .account = debit.account, .started = false, .start = debit.at, .end = debit.at};
    entry.posting = {.kind = EntryKind::correction,
                     .revision = ++revisions[debit.at],
                     .amount = debit.amount,
                     .unit = debit.unit,
                     .note = debit.reason,
                     .gpu_type = "none",
                     .source = author,
                     .recorded = current_instant(),
                     .category = debit.category,
                     .key = debit.key};
  };
  result.added = append_all(ledger, dry_run, [&] {
    std::vector<Entry> added;
    std::ranges::for_each(debits, [&](const Debit& debit) { take(debit, added); });
    return added;
  });
  return result;
}

}  // namespace tollgate::acct
