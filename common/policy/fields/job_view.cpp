#include "policy/fields/job_view.h"

#include <algorithm>

#include "core/work.h"
#include "model/defaults.h"
#include "policy/fields/fields.h"

namespace tollgate {
namespace {

std::size_t count_choices(const Request::Text& list) {
  return list ? static_cast<std::size_t>(std::ranges::count(*list, ',')) + 1 : 1;
}

/// An empty entry, which Slurm skips, stands for the first name.
std::string_view choice_in(std::string_view list, std::size_t position) {
  std::string_view rest = list;
  for (; position > 0; --position) {
    rest.remove_prefix(rest.find(',') + 1);
  }
  if (rest.empty() || rest.starts_with(',')) {
    rest = list.substr(std::min(list.find_first_not_of(','), list.size()));
  }
  return rest.substr(0, rest.find(','));
}

}  // namespace

const Value& Memo::parsed(Value (*parse)(std::string_view), std::string_view text) {
  for (const Parsed& kept : parsed_) {
    spend(Work::compared_text, text.size());
    if (kept.parse == parse && kept.text == text) {
      return kept.value;
    }
  }
  return parsed_.emplace_front(Parsed{parse, std::string(text), parse(text)}).value;
}

JobView::JobView(const JobContext& context, const Request& request, const std::string& partition, const JobView* old,
                 Choice choice)
    : context_(&context),
      request_(&request),
      partition_(context.cluster.find_partition(partition)),
      old_(old),
      choice_(choice) {
  // A view reads each of these at most once.
  const auto bytes = [](const Request::Text& text) { return text ? text->size() : 0; };
  spend(Work::view, partition.size() + bytes(request.account) + bytes(request.qos) + bytes(request.reservation));
  if (partition_ == nullptr) {
    unknown_partition_ = std::make_shared<const Partition>(Partition{.name = partition});
    partition_ = unknown_partition_.get();
  }
}

Value JobView::read(Slot slot) const {
  const auto [scope, field] = variable_at(slot);
  switch (scope) {
    case Scope::most:
      return field->most(*this);
    case Scope::given:
      return field->stated(context_->given, *this);
    case Scope::old:
      return old_ == nullptr ? Value() : field->value(*old_);
    case Scope::old_most:
      return old_ == nullptr ? Value() : field->most(*old_);
    default:
      break;
  }
  if (!field->is_fixed) {
    return field->value(*this);
  }
  std::optional<Value>& kept = *place_for(field);
  if (!kept) {
    kept = field->value(*this);
  }
  return kept->view();
}

std::optional<Value>* JobView::place_for(const void* key) const { return &context_->memo.fixed[key]; }

Value JobView::read_sign(Slot slot) const {
  const auto [scope, field] = variable_at(slot);
  if (field->quantity == Quantity::gpus && (scope == Scope::job || scope == Scope::most) &&
      !context_->memo.forecaster.is_overruled()) {
    spend(Work::items, count_tres_items(*request_));
    if (const auto any = plainly_has_gpus(*request_, context_->cluster, *partition_)) {
      return Fraction(*any ? 1 : 0);
    }
  }
  return read(slot);
}

const Forecast& JobView::forecast() const {
  if (forecast_ == nullptr) {
    forecast_ = &context_->memo.forecaster.of(*request_).in(*partition_);
  }
  return *forecast_;
}

const std::string& JobView::account() const {
  if (!account_) {
    account_ = effective_account(*request_, context_->cluster, context_->owner);
  }
  return *account_;
}

const std::string& JobView::qos() const {
  if (!qos_) {
    qos_ = choice_in(effective_qos(*request_, context_->cluster, context_->owner, *partition_), choice_.qos);
  }
  return *qos_;
}

std::chrono::minutes JobView::time() const {
  context_->memo.has_read_time = true;
  if (!time_) {
    time_ = effective_time(*request_, context_->cluster, context_->owner, *partition_);
  }
  return *time_;
}

std::string_view JobView::reservation() const {
  if (!reservation_) {
    reservation_ = request_->reservation ? choice_in(*request_->reservation, choice_.reservation) : "";
  }
  return *reservation_;
}

JobViews::JobViews(const JobContext& context, const Request& request, const JobViews* old)
    : old_(old), sizes_{count_choices(request.qos), count_choices(request.reservation)} {
  std::vector<JobView>& views = views_[0];
  // Most jobs have one view, which takes no list to find.
  if (const std::string& name = request.partition ? *request.partition : context.cluster.default_partition;
      old == nullptr && !request.reservation && context.cluster.find_partition(name) != nullptr) {
    views.emplace_back(context, request, name);
    return;
  }
  Names partitions = effective_partitions(request, context.cluster);
  // Slurm refuses a list that names a partition it lacks, so one such name stands for all of them.
  const auto is_unknown = [&](const std::string& name) { return context.cluster.find_partition(name) == nullptr; };
  if (const auto first = std::ranges::find_if(partitions, is_unknown); first != partitions.end()) {
    partitions.erase(std::remove_if(first + 1, partitions.end(), is_unknown), partitions.end());
  }
  if (partitions.empty()) {
    partitions.emplace_back();
  }
  views.reserve(partitions.size());
  for (const std::string& name : partitions) {
    views.emplace_back(context, request, name, old != nullptr ? old->most_like(name, {}, {}) : nullptr);
  }
}

Choice JobViews::sizes_for(Lists lists) const {
  return {lists.qos ? sizes_.qos : 1, lists.reservation ? sizes_.reservation : 1};
}

const std::vector<JobView>& JobViews::of(Lists lists) const {
  const Choice sizes = sizes_for(lists);
  std::vector<JobView>& kept = views_.at((sizes.qos > 1 ? 1 : 0) + (sizes.reservation > 1 ? 2 : 0));
  if (!kept.empty()) {
    return kept;
  }
  // No room is reserved, since the lists may have more combinations than the limit on work allows.
  std::vector<JobView> views;
  for (const JobView& view : views_[0]) {
    for (Choice choice; choice.qos < sizes.qos; ++choice.qos) {
      for (choice.reservation = 0; choice.reservation < sizes.reservation; ++choice.reservation) {
        const std::string& name = view.partition().name;
        views.emplace_back(view.context(), view.request(), name,
                           old_ != nullptr ? old_->most_like(name, choice, lists) : nullptr, choice);
      }
    }
  }
  kept = std::move(views);
  return kept;
}

const JobView* JobViews::most_like(std::string_view partition, Choice choice, Lists lists) const {
  const auto same =
      std::ranges::find_if(views_[0], [&](const JobView& it) { return it.partition().name == partition; });
  const std::size_t position = same == views_[0].end() ? 0 : same - views_[0].begin();
  const Choice sizes = sizes_for(lists);
  if (choice.qos >= sizes.qos || choice.reservation >= sizes.reservation) {
    choice = {};
  }
  return &of(lists)[(((position * sizes.qos) + choice.qos) * sizes.reservation) + choice.reservation];
}

}  // namespace tollgate
