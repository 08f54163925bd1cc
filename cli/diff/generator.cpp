#include "cli/diff/generator.h"

#include <algorithm>
#include <array>
#include <set>

#include "cli/diff/pattern_sample.h"

namespace tollgate::cli::diff {
namespace {

/// Larger numbers are not tried. It is under what Slurm takes for unlimited.
constexpr std::int64_t kLargestNumber = 2'000'000'000;
constexpr auto kNudges = std::to_array<std::int64_t>({0, 0, 1, 1, -1});
/// Any rule may be hidden or reached by these.
constexpr auto kEverydayInputs = std::to_array<std::string_view>(
    {"user", "--time", "--nodes", "--ntasks", "--cpus-per-task", "--gpus", "gpu-type", "--mem", "--qos"});

bool suits(const Constant& constant, const Input& input) {
  switch (input.form) {
    case Input::Form::count:
      return constant.kind == Type::number;
    case Input::Form::minutes:
    case Input::Form::seconds:
      return constant.kind == Type::duration;
    case Input::Form::mebibytes:
      return constant.kind == Type::size || (constant.kind == Type::number && constant.value.number() == 0);
    case Input::Form::instant:
      return constant.value.is_number() && constant.kind != Type::size;
    default:
      return constant.kind == Type::text && input.form == Input::Form::text;
  }
}

std::int64_t bounded(const Fraction& number) {
  return std::clamp<Fraction>(number, -kLargestNumber, kLargestNumber).to_integer();
}

void add_node_names(const NodeGroup& group, std::map<std::string_view, std::set<std::string>>& names) {
  for (const TresItem& item : group.shape.gres) {
    if (!item.is_gpu()) {
      names["--gres"].insert({item.name, item.type.empty() ? item.name : item.name + ":" + item.type});
    } else if (!item.type.empty()) {
      names["gpu-type"].insert(item.type);
    }
  }
  names["--constraint"].insert(group.shape.features.begin(), group.shape.features.end());
  if (!group.names.empty()) {
    names["--nodelist"].insert({group.names.front(), group.names.back()});
    names["--exclude"].insert({group.names.front(), group.names.back()});
  }
}

std::map<std::string_view, std::set<std::string>> names_in(const ClusterFile& facts) {
  std::map<std::string_view, std::set<std::string>> names;
  for (const Partition& partition : facts.cluster.partitions) {
    names["--partition"].insert(partition.name);
    std::ranges::for_each(partition.node_groups, [&](const NodeGroup& group) { add_node_names(group, names); });
  }
  for (const User& user : facts.users) {
    names["user"].insert(user.name);
    names["group"].insert(user.groups.begin(), user.groups.end());
    std::ranges::for_each(user.associations, [&](const Association& it) { names["--account"].insert(it.account); });
  }
  for (const Reservation& reservation : facts.cluster.reservations) {
    names["--reservation"].insert(reservation.name);
  }
  for (const auto& [name, count] : facts.licenses) {
    names["--licenses"].insert(name);
  }
  names["--qos"].insert(facts.qos.begin(), facts.qos.end());
  return names;
}

}  // namespace

Generator::Generator(const ClusterFile& facts, Instant now, TimeZone zone, Dice& dice)
    : facts_(facts), now_(now), zone_(zone), dice_(dice) {
  auto known = names_in(facts);
  for (const Input& input : inputs()) {
    Names& names = names_[input.name] = split(input.stock, ' ');
    names.insert(names.end(), known[input.name].begin(), known[input.name].end());
  }
}

void Generator::fill(Probe& probe, const Part& part) {
  if (const Input& partition = input_named("--partition"); !part.inputs.contains(&partition) && dice_.chance(60)) {
    draw(probe, partition, part);
  }
  while (dice_.chance(35)) {
    draw(probe, input_named(dice_.pick(kEverydayInputs)), part);
  }
  const std::size_t start = dice_.below(2);
  for (const auto& [input, dependence] : part.inputs) {
    // Of a group, the later would always win.
    const bool yields = start == 0 && !input->group.empty() &&
                        std::ranges::any_of(probe.job, [&](const auto& it) { return it.first->group == input->group; });
    if (!yields && dice_.chance(dependence.percent)) {
      draw(probe, *input, part);
    }
  }
}

void Generator::vary(Probe& probe, const Part& part) {
  if (!probe.job.empty() && dice_.chance(25)) {
    probe.job.erase(dice_.pick(probe.job).first);
  } else {
    draw(probe, some_input(part), part);
  }
}

void Generator::add_update(Probe& probe, const Part& part) {
  probe.update.clear();
  for (int tries = 0; tries < 20 && (probe.update.empty() || dice_.chance(20)); ++tries) {
    if (const Input& input = some_input(part); !input.key.empty()) {
      set_input(probe.update, input, value(input, part, probe));
    }
  }
}

const Input& Generator::some_input(const Part& part) {
  if (!part.inputs.empty() && dice_.chance(75)) {
    return *dice_.pick(part.inputs).first;
  }
  if (dice_.chance(20)) {
    return dice_.pick(inputs());
  }
  return input_named(dice_.chance(35) ? "--partition" : dice_.pick(kEverydayInputs));
}

void Generator::draw(Probe& probe, const Input& input, const Part& part) {
  InputValue drawn = value(input, part, probe);
  if (!input.is_number() && drawn.text.empty()) {
    probe.job.erase(&input);
    return;
  }
  const auto run_as = [&](const std::optional<std::string>& user) {
    if (user) {
      set_input(probe.job, input_named("user"), {.text = *user});
    }
  };
  if (input.name == "group") {
    run_as(some_user([&](const User& user) { return contains(user.groups, drawn.text); }).value_or("@" + drawn.text));
    return;
  }
  if (input.name == "--account" && dice_.chance(find_input(probe.job, "user") != nullptr ? 40 : 90)) {
    run_as(some_user([&](const User& user) {
      return std::ranges::count(user.associations, drawn.text, &Association::account) > 0;
    }));
  }
  if (input.name == "gpu-type" && std::ranges::none_of(probe.job, [](auto& it) { return it.first->group == "gpus"; })) {
    set_input(probe.job, input_named("--gpus"), {1});
  }
  set_input(probe.job, input, std::move(drawn));
}

InputValue Generator::value(const Input& input, const Part& part, const Probe& probe) {
  return input.is_number() ? InputValue{number(input, part, probe)} : InputValue{.text = text(input, part, probe)};
}

const Constant* Generator::constant(const Input& input, const Part& part) {
  const auto own = part.inputs.find(&input);
  // Any text of the part would make up users and groups.
  const bool takes_own = input.name == "user" || input.name == "group" || dice_.chance(85);
  if (dice_.chance(input.is_number() ? 35 : 20) || (takes_own && own == part.inputs.end())) {
    return nullptr;
  }
  std::vector<const Constant*> suitable;
  std::vector<const Constant*> edited;
  const auto& constants = takes_own ? own->second.constants : part.constants;
  for (const Constant& it : constants) {
    if (suits(it, input)) {
      (it.is_edited ? edited : suitable).push_back(&it);
    }
  }
  if (!edited.empty() && (suitable.empty() || dice_.chance(50))) {
    return dice_.pick(edited);
  }
  return suitable.empty() ? nullptr : dice_.pick(suitable);
}

std::int64_t Generator::number(const Input& input, const Part& part, const Probe& probe) {
  const Constant* written = constant(input, part);
  std::int64_t amount = 0;
  if (input.form == Input::Form::instant) {
    amount = instant(written);
  } else if (written != nullptr) {
    amount = bounded(written->value.number() / (input.form == Input::Form::minutes ? 60 : 1));
  } else if (dice_.chance(35)) {
    amount = cluster_number(input, probe);
  } else {
    const std::int64_t unit = input.form == Input::Form::mebibytes && dice_.chance(80) ? 1024 : 1;
    return input.least() <= 0 && dice_.chance(4) ? 0 : dice_.size_up_to(input.usual / unit) * unit;
  }
  return std::max(amount + dice_.pick(kNudges), input.least());
}

std::int64_t Generator::cluster_number(const Input& input, const Probe& probe) {
  const Partition* partition = partition_of(probe);
  if (partition == nullptr || partition->node_groups.empty()) {
    return 1;
  }
  const NodeGroup& group = dice_.pick(partition->node_groups);
  const NodeShape& shape = group.shape;
  const std::int64_t gpus = std::max<std::int64_t>(count_gpus(shape.gres), 1);
  if (input.form == Input::Form::minutes) {
    const auto time = dice_.chance(70) ? partition->max_time : partition->default_time.value_or(partition->max_time);
    return time < kUnlimitedTime ? time.count() : input.usual;
  }
  if (input.form == Input::Form::mebibytes) {
    return shape.memory / (input.name == "--mem-per-cpu" ? shape.cpus : input.name == "--mem-per-gpu" ? gpus : 1);
  }
  if (input.name == "--nodes") {
    return dice_.chance(60) ? 2 : std::ssize(group.names);
  }
  const std::int64_t nodes = (input.name == "--ntasks" || input.name == "--gpus") && dice_.chance(50) ? 2 : 1;
  return nodes * (input.group == "gpus" ? gpus : shape.cpus / (input.name == "--cpus-per-gpu" ? gpus : 1));
}

std::int64_t Generator::instant(const Constant* constant) {
  constexpr std::int64_t kHour = 3600;
  const auto& reservations = facts_.cluster.reservations;
  const std::int64_t earlier = dice_.chance(40) ? dice_.size_up_to(14 * 24 * 60) * 60 : 0;
  if (constant != nullptr && constant->kind == Type::timestamp) {
    return bounded(constant->value.number() - now_.time_since_epoch().count()) - earlier;
  }
  if (!reservations.empty() && dice_.chance(40)) {
    const Reservation& reservation = dice_.pick(reservations);
    return ((dice_.chance(70) ? reservation.start : reservation.end) - now_).count() - earlier;
  }
  const cctz::civil_day day = cctz::civil_day(cctz::convert(now_, zone_)) + dice_.below(dice_.chance(70) ? 8 : 366);
  std::int64_t time = dice_.below(24) * kHour;
  if (constant != nullptr) {
    time = bounded(constant->value.number()) * (constant->kind == Type::number ? kHour : 1);
  }
  return (cctz::convert(cctz::civil_second(day) + time, zone_) - now_).count();
}

std::string Generator::text(const Input& input, const Part& part, const Probe& probe) {
  const auto one = [&] {
    const Constant* written = constant(input, part);
    const std::string near = written != nullptr ? text_near(*written, input, part) : "";
    const bool is_unknown = input.name == "--partition" && facts_.cluster.find_partition(near) == nullptr;
    return written == nullptr || is_unknown ? cluster_text(input, probe) : near;
  };
  std::string first = one();
  const bool takes_list = input.name == "--partition" || input.name == "--constraint" || input.name == "--nodelist";
  if (!takes_list || !dice_.chance(20)) {
    return first;
  }
  const std::string second = input.name == "--partition" && dice_.chance(70) ? cluster_text(input, probe) : one();
  return first == second ? first : first + (input.name == "--constraint" ? '&' : ',') + second;
}

std::string Generator::cluster_text(const Input& input, const Probe& probe) {
  const Partition* partition = input.name == "gpu-type" && dice_.chance(70) ? partition_of(probe) : nullptr;
  if (partition != nullptr && !partition->node_groups.empty()) {
    const TresList& gres = dice_.pick(partition->node_groups).shape.gres;
    if (const TresItem* item = gres.empty() ? nullptr : &dice_.pick(gres); item != nullptr && item->is_gpu()) {
      return item->type;
    }
  }
  const Names& names = names_.at(input.name);
  return names.empty() ? "" : dice_.pick(names);
}

std::string Generator::text_near(const Constant& constant, const Input& input, const Part& part) {
  std::string near(constant.value.text());
  if (constant.is_pattern) {
    Names words = dice_.chance(50) ? names_.at(input.name) : Names();
    if (words.empty()) {
      for (int count = 0; count < 8; ++count) {
        if (const Constant& word = dice_.pick(part.constants); word.kind == Type::text && !word.is_pattern) {
          words.emplace_back(word.value.text());
        }
      }
    }
    near = sample_of_pattern(near, words, dice_);
  }
  if (input.name == "user" || input.name == "group" || input.name == "state" || dice_.chance(75)) {
    return near;
  }
  const std::string other = names_.at(input.name).empty() || dice_.chance(50) ? "x" : dice_.pick(names_.at(input.name));
  return dice_.pick(std::array{near + other, other + near, near + "/x", near.substr(0, near.size() - 1)});
}

const Partition* Generator::partition_of(const Probe& probe) {
  const Cluster& cluster = facts_.cluster;
  const InputValue* named = find_input(probe.job, "--partition");
  const Partition* partition = cluster.find_partition(named != nullptr ? named->text.substr(0, named->text.find(','))
                                                                       : cluster.default_partition);
  const bool takes_any = partition == nullptr || (named == nullptr && dice_.chance(50));
  return takes_any && !cluster.partitions.empty() ? &dice_.pick(cluster.partitions) : partition;
}

std::optional<std::string> Generator::some_user(const std::function<bool(const User&)>& fits) {
  const std::size_t count = facts_.users.size();
  const std::size_t start = count == 0 ? 0 : dice_.below(count);
  for (std::size_t index = 0; index < count; ++index) {
    if (const User& user = facts_.users[(start + index) % count]; fits(user)) {
      return user.name;
    }
  }
  return std::nullopt;
}

}  // namespace tollgate::cli::diff
