#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/conditions.h"
#include "admission/rules/rule_run.h"
#include "admission/rules/wording.h"
#include "core/work.h"

namespace tollgate {
namespace {

constexpr auto kRewriting = TraceStep::Phase::rewrite;

/// What one rule did to the job, in words.
struct Changes {
  Names parts;
  /// One of them alters what the user typed.
  bool overrides_user = false;
};

std::string show_stated(const Field& field, const Value& value, const Request& request) {
  return field.typed_as != nullptr ? (request.*field.typed_as).value_or("") : format_value(value, field.type);
}

JobChange change_to(const Rule& rule, const Field& field, const Value& value, const Request& result) {
  JobChange change{.rule = rule.id, .field = &field};
  if (value.is_number() && field.typed_as == nullptr) {
    change.amount = value.number();
  } else if (value.is_present()) {
    change.text = show_stated(field, value, result);
  }
  return change;
}

/// Whether all that the user put in a list is still there.
bool keeps_entries(const Value& typed, const Value& after) {
  return std::ranges::all_of(typed.map(), [&](const auto& entry) {
    const auto found = after.map().find(entry.first);
    return found != after.map().end() && found->second == entry.second;
  });
}

void note_change(const Field& field, Rewrite::Kind kind, const JobView& before, const JobView& after,
                 Changes& changes) {
  const Value was = field.stated(before.request(), before);
  const Value is = field.stated(after.request(), after);
  const std::string shown = show_stated(field, is, after.request());
  if (was == is && shown == show_stated(field, was, before.request())) {
    return;
  }
  const Value typed = field.stated(before.context().given, before);
  const bool overrides = typed.is_present() && (kind == Rewrite::Kind::set || !keeps_entries(typed, is));
  changes.overrides_user = changes.overrides_user || overrides;
  if (!is.is_present()) {
    add_once(changes.parts, fmt::format("{} is removed", field.name));
  } else if (overrides) {
    add_once(changes.parts,
             fmt::format("{} is changed from {} to {}", field.name, show_stated(field, was, before.request()), shown));
  } else {
    add_once(changes.parts, fmt::format("{} is set to {}", field.name, shown));
  }
}

/// Writing one field can change others that the user typed, as --mem-per-cpu does --mem, and --ntasks does --nodes.
void note_displaced(const Rule& rule, const JobView& before, const JobView& after, Changes& changes) {
  for (const Field& field : job_fields()) {
    if (field.write == nullptr || !field.type.is_measure() ||
        !field.stated(before.context().given, before).is_present()) {
      continue;
    }
    const Value was = field.stated(before.request(), before);
    const Value is = field.stated(after.request(), after);
    // A total follows from other fields, which are told.
    const bool is_total = field.is_derived || field.quantity == Quantity::gpus;
    if (was.is_present() && !is.is_present()) {
      add_once(changes.parts, fmt::format("{} is removed", field.name));
      changes.overrides_user = true;
    } else if (was != is && !is_total && std::ranges::count(rule.rewrites, &field, &Rewrite::field) == 0) {
      note_change(field, Rewrite::Kind::set, before, after, changes);
    }
  }
  const auto& typed = before.context().given.sharing;
  if (typed && typed != Sharing::exclusive && typed == before.request().sharing && typed != after.request().sharing) {
    note_change(*find_field(job_fields(), "sharing"), Rewrite::Kind::set, before, after, changes);
  }
}

/// srun and salloc give their steps these options as they were typed, whatever the job was given.
bool breaks_steps(const Request& typed, const Request& before, const Request& after) {
  const auto changes = [&](auto... members) { return ((typed.*members && before.*members != after.*members) || ...); };
  using R = Request;
  return typed.interactive && changes(&R::tasks, &R::cpus_per_task, &R::cpus_per_gpu, &R::tasks_per_node,
                                      &R::tasks_per_socket, &R::tasks_per_core, &R::threads_per_core, &R::tres_per_job,
                                      &R::tres_per_node, &R::tres_per_socket, &R::tres_per_task, &R::memory_per_gpu);
}

/// Whether the rule is that entry of a group, or inside it.
bool stands_at(const Rule& rule, const Place& wanted) {
  const Place* place = &rule.place;
  while (place->group && place->group != wanted.group) {
    place = &place->group->place;
  }
  return place->group && place->entry == wanted.entry;
}

class Rewriter {
 public:
  Rewriter(RuleRun& run, const Rule& rule) : run_(run), rule_(rule) {}

  void run() {
    spend(Work::rule, views().size());
    if (!rule_.rewrites.empty()) {
      write_fields();
    }
    if (!rule_.caps || rule_.mode == Mode::warn) {
      return;
    }
    for (std::size_t i = 0; i < views().size(); ++i) {
      try {
        cap_limits(i);
      } catch (const std::runtime_error& error) {
        run_.report_error(rule_, kRewriting, views()[i], error);
      }
    }
  }

 private:
  [[nodiscard]] const std::vector<JobView>& views() const { return run_.views(rule_.lists); }

  /// An update is rewritten only by the rules that it touches: a running job cannot take most changes.
  bool applies(const JobView& view) {
    const bool matched = run_.concerns(rule_) && (!run_.is_update() || update_touches(rule_, view)) &&
                         run_.applies(rule_, view, kRewriting);
    if (!matched) {
      run_.trace(rule_, kRewriting, view, TraceStep::Outcome::not_matched);
    }
    return matched;
  }

  /// Such a rule's condition does not matter, and is often the costliest part of judging.
  [[nodiscard]] bool has_nothing_to_fill(const JobView& view) const {
    return rule_.condition.when && std::ranges::all_of(rule_.rewrites, [&](const Rewrite& it) {
             return it.kind == Rewrite::Kind::fill && it.field->stated(view.request(), view).is_present();
           });
  }

  void trace_unneeded(const JobView& view) {
    try {
      if (run_.submission.trace && applies(view)) {
        run_.trace(rule_, kRewriting, view, TraceStep::Outcome::passed, "nothing to change");
      }
    } catch (const std::runtime_error&) {
      run_.trace(rule_, kRewriting, view, TraceStep::Outcome::not_matched);
    }
  }

  /// Every value is of the job as it was before the rule, whichever partition it is for.
  void write_fields() {
    std::optional<Request> result;
    const JobView* first = nullptr;
    const JobView* current = nullptr;
    try {
      for (const JobView& view : views()) {
        current = &view;
        if (has_nothing_to_fill(view)) {
          trace_unneeded(view);
        } else if (applies(view)) {
          if (first == nullptr) {
            first = &view;
          }
          write_for(view, result);
        }
      }
      if (result && *result != run_.decision.job) {
        adopt(std::move(*result), *first);
      } else if (first != nullptr) {
        run_.trace(rule_, kRewriting, *first, TraceStep::Outcome::passed, "nothing to change");
      }
    } catch (const std::runtime_error& error) {
      run_.report_error(rule_, kRewriting, *current, error);
    }
  }

  /// Each of a job's partitions has its own branch, but the job has each field once, and the first branch wins it.
  [[nodiscard]] bool is_set_by_earlier_branch(const Field& field) const {
    const std::vector<Rule>& rules = run_.policy.rules;
    for (const Place* place = &rule_.place; place->group; place = &place->group->place) {
      if (!place->is_branch()) {
        continue;
      }
      for (const auto& [earlier, written] : run_.written_in_groups) {
        if (written == &field && earlier >= &rules[place->group->begin] && !stands_at(*earlier, *place)) {
          return true;
        }
      }
    }
    return false;
  }

  void write_for(const JobView& view, std::optional<Request>& result) {
    for (const Rewrite& rewrite : rule_.rewrites) {
      const Field& field = *rewrite.field;
      const bool fills = rewrite.kind == Rewrite::Kind::fill;
      if (fills && (run_.is_update() || field.stated(result ? *result : view.request(), view).is_present())) {
        continue;
      }
      if (rewrite.kind == Rewrite::Kind::set && is_set_by_earlier_branch(field)) {
        continue;
      }
      const Value value = rewrite.value.evaluate(view);
      if (rewrite.kind != Rewrite::Kind::set && !value.is_present()) {
        continue;
      }
      if (!result) {
        result = view.request();
      }
      spend_on(*result);
      const Field::Writer special = fills ? field.fill : field.add;
      (rewrite.kind != Rewrite::Kind::set && special != nullptr ? special : field.write)(*result, value, view);
    }
  }

  void adopt(Request&& result, const JobView& before) {
    const bool may_override =
        std::ranges::any_of(rule_.rewrites, [](const Rewrite& it) { return it.kind != Rewrite::Kind::fill; });
    if (may_override || rule_.hint || rule_.mode == Mode::audit || run_.submission.trace) {
      const JobView after(run_.context, result, before.partition().name, before.old());
      Changes changes;
      for (const Rewrite& rewrite : rule_.rewrites) {
        note_change(*rewrite.field, rewrite.kind, before, after, changes);
      }
      note_displaced(rule_, before, after, changes);
      tell(changes, after);
    }
    for (const Rewrite& rewrite : rule_.rewrites) {
      const Field& field = *rewrite.field;
      const Value value = field.stated(result, before);
      if (value != field.stated(before.request(), before) ||
          (field.typed_as != nullptr && result.*field.typed_as != before.request().*field.typed_as)) {
        run_.note_rewrite(change_to(rule_, field, value, result));
        if (rule_.place.group) {
          run_.written_in_groups.emplace_back(&rule_, &field);
        }
      }
    }
    run_.replace_job(std::move(result), rule_, before);
  }

  void tell(const Changes& changes, const JobView& view) {
    const std::string text = changes.parts.empty() ? "" : fmt::format("The job's {}.", join(changes.parts, "; "));
    if (rule_.mode == Mode::audit) {
      run_.report(Finding::Kind::audit, rule_, "would rewrite: " + text);
    } else if (changes.overrides_user || rule_.hint) {
      run_.report(Finding::Kind::notice, rule_, sentences({text, hint_of(rule_, view)}));
    }
    run_.trace(rule_, kRewriting, view, TraceStep::Outcome::rewrote, text);
  }

  /// What cannot be lowered is left for the checks, which refuse it or close its range.
  void cap_limits(std::size_t position) {
    for (const Limit& limit : rule_.limits) {
      const JobView& view = views().at(position);
      if (!run_.concerns(rule_) || !run_.applies(rule_, view, TraceStep::Phase::check) ||
          find_exemption(rule_, view) != nullptr) {
        return;
      }
      const auto breach = find_breach(rule_, limit, view);
      if (!breach || !breach->is_maximum || !needs_capping(limit, *breach, view)) {
        continue;
      }
      std::vector<Fix> fixes = fixes_for(*breach, view);
      std::erase_if(fixes,
                    [&](const Fix& fix) { return breaks_steps(run_.context.given, view.request(), fix.result); });
      if (!fixes.empty()) {
        tell(describe_cap(*breach, fixes.front(), view), view);
        run_.note_rewrite({.rule = rule_.id, .field = limit.field, .amount = breach->bound});
        run_.replace_job(std::move(fixes.front().result), rule_, view);
      }
    }
  }

  bool needs_capping(const Limit& limit, const Breach& breach, const JobView& view) {
    if (run_.inherits(rule_, limit, breach, view)) {
      return false;
    }
    return breach.is_certain || (rule_.unsure == Unsure::refuse && !closing_node_count(breach, view, run_.views()));
  }

  static Changes describe_cap(const Breach& breach, const Fix& fix, const JobView& view) {
    const Field& field = *breach.field;
    std::string text = fmt::format("{} is lowered from {} to {}", field.name, format_value(breach.amount, field.type),
                                   format_value(breach.bound, field.type));
    if (field.has_range()) {
      text += fix.add.empty() ? "" : ", as by " + join(fix.add, " ");
      text += fix.drop.empty() ? "" : ", without " + join(fix.drop, " ");
    }
    return {{text}, field.has_range() || field.stated(view.context().given, view).is_present()};
  }

  RuleRun& run_;
  const Rule& rule_;
};

}  // namespace

void rewrite_job(RuleRun& run) {
  // A rewrite can change which of the later rules are candidates, so the place in them is found anew each time.
  for (std::uint32_t next = 0;;) {
    const auto found = std::ranges::lower_bound(run.candidates(), next);
    if (found == run.candidates().end()) {
      return;
    }
    next = *found + 1;
    if (const Rule& rule = run.policy.rules[*found]; rule.rewrites_job() && run.takes(rule)) {
      Rewriter(run, rule).run();
    }
  }
}

}  // namespace tollgate
