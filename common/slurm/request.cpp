#include "slurm/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <limits>
#include <stdexcept>

namespace tollgate::slurm {
namespace {

using Message = tg_request;

std::string_view gres_prefix() { return release() >= SlurmRelease{23, 11} ? "gres/" : "gres:"; }

/// A count of that width that was not given.
template <typename Number>
constexpr Number kUnset = std::numeric_limits<Number>::max() - 1;

/// Calls `pair` with each field of a Request and Slurm's field for it.
template <typename Pair>
void for_each_field(Pair pair) {
#define TG_MEMBER(type, name, slurms, stored) pair(&Request::name, &Message::name);
#include "slurm/boundary/members.inc"
#undef TG_MEMBER
}

template <typename Field>
struct TresField {
  Field Request::* ours;
  char* Message::* slurms;
  const char* option;
};

constexpr std::array<TresField<std::optional<TresList>>, 4> kTresLists{{
    {&Request::tres_per_job, &Message::tres_per_job, "--gpus"},
    {&Request::tres_per_node, &Message::tres_per_node, "--gres"},
    {&Request::tres_per_socket, &Message::tres_per_socket, "--gpus-per-socket"},
    {&Request::tres_per_task, &Message::tres_per_task, "--tres-per-task"},
}};
constexpr std::array<TresField<Request::Count>, 2> kPerGpuCounts{{
    {&Request::cpus_per_gpu, &Message::cpus_per_tres, "--cpus-per-gpu"},
    {&Request::memory_per_gpu, &Message::mem_per_tres, "--mem-per-gpu"},
}};

void read_field(Request::Text& field, const char* text) {
  if (text != nullptr) {
    field.emplace(text);
  }
}

template <std::unsigned_integral Number>
void read_field(Request::Count& field, Number number) {
  if (number < kUnset<Number>) {
    field = number;
  }
}

void read_field(std::optional<std::chrono::minutes>& field, std::uint32_t minutes) {
  if (minutes != TG_UNSET32) {
    field.emplace(minutes);
  }
}

void read_field(std::optional<Instant>& field, std::time_t time) {
  if (time != 0) {
    field = instant_of(time);
  }
}

void read_field(std::optional<bool>& field, std::uint16_t flag) {
  if (flag != TG_UNSET16) {
    field = flag != 0;
  }
}

/// Sharing's enumerators are in the order of Slurm's numbers.
void read_field(std::optional<Sharing>& field, std::uint16_t shared) {
  if (shared <= static_cast<std::uint16_t>(Sharing::topology)) {
    field = static_cast<Sharing>(shared);
  }
}

void read_field(std::optional<MemoryRequest>& field, std::uint64_t memory) {
  if (memory != TG_UNSET64) {
    field = {static_cast<Mebibytes>(memory & ~TG_PER_CPU), (memory & TG_PER_CPU) != 0};
  }
}

template <std::unsigned_integral Number>
Number fitted(std::int64_t value, std::uint64_t limit = kUnset<Number>) {
  if (value < 0 || static_cast<std::uint64_t>(value) >= limit) {
    throw std::range_error(fmt::format("the policy sets a value of {}, which Slurm cannot hold", value));
  }
  return static_cast<Number>(value);
}

void write_field(char*& field, const Request::Text& text) { plugin.assign(&field, text ? text->c_str() : nullptr); }

template <std::unsigned_integral Number>
void write_field(Number& field, const Request::Count& count) {
  field = count ? fitted<Number>(*count) : kUnset<Number>;
}

void write_field(std::uint32_t& field, const std::optional<std::chrono::minutes>& time) {
  field = !time ? TG_UNSET32 : *time >= kUnlimitedTime ? TG_UNLIMITED : fitted<std::uint32_t>(time->count());
}

void write_field(std::time_t& field, const std::optional<Instant>& time) {
  field = time ? time->time_since_epoch().count() : 0;
}

void write_field(std::uint16_t& field, const std::optional<bool>& flag) {
  field = flag ? static_cast<std::uint16_t>(*flag) : TG_UNSET16;
}

void write_field(std::uint16_t& field, const std::optional<Sharing>& sharing) {
  field = sharing ? static_cast<std::uint16_t>(*sharing) : TG_UNSET16;
}

void write_field(std::uint64_t& field, const std::optional<MemoryRequest>& memory) {
  field = memory ? fitted<std::uint64_t>(memory->amount) | (memory->per_cpu ? TG_PER_CPU : 0) : TG_UNSET64;
}

Result<TresList> read_tres(const char* text, const char* option) {
  auto list = parse_tres_list(text);
  if (!list) {
    return Error{fmt::format("cannot read {}: {}", option, list.error().message), list.error().hint};
  }
  return list;
}

Result<> read_tres_fields(Request& request, const Message& message) {
  for (const auto& [ours, slurms, option] : kTresLists) {
    if (message.*slurms != nullptr) {
      auto list = read_tres(message.*slurms, option);
      if (!list) {
        return list.error();
      }
      request.*ours = std::move(*list);
    }
  }
  for (const auto& [ours, slurms, option] : kPerGpuCounts) {
    if (message.*slurms != nullptr) {
      const auto list = read_tres(message.*slurms, option);
      if (!list) {
        return list.error();
      }
      request.*ours = list->empty() ? 0 : std::ranges::max(*list, {}, &TresItem::count).count;
    }
  }
  return {};
}

void write_tres_fields(Message& message, const Request& before, const Request& after) {
  for (const auto& [ours, slurms, option] : kTresLists) {
    if (const auto& list = after.*ours; list != before.*ours) {
      write_field(message.*slurms, list ? Request::Text(format_tres_list(*list, gres_prefix())) : std::nullopt);
    }
  }
  for (const auto& [ours, slurms, option] : kPerGpuCounts) {
    if (const auto& count = after.*ours; count != before.*ours) {
      write_field(message.*slurms,
                  count ? Request::Text(fmt::format("{}gpu:{}", gres_prefix(), *count)) : std::nullopt);
    }
  }
}

}  // namespace

Result<Request> read_request(const Message& message) {
  Result<Request> result(std::in_place);
  Request& request = *result;
  for_each_field([&](auto ours, auto slurms) { read_field(request.*ours, message.*slurms); });
  if (const Result<> read = read_tres_fields(request, message); !read) {
    result = read.error();
    return result;
  }
  if (message.core_spec < TG_UNSET16) {
    const bool threads = (message.core_spec & TG_SPEC_THREADS) != 0;
    (threads ? request.spec_threads : request.spec_cores) = message.core_spec & ~TG_SPEC_THREADS;
  }
  if (message.nice != TG_UNSET32) {
    request.nice = std::int64_t{message.nice} - TG_NICE_OFFSET;
  }
  request.reboot = message.reboot != 0 && message.reboot != TG_UNSET16;
  request.overcommit = message.overcommit != 0 && message.overcommit != TG_UNSET8;
  request.contiguous = message.contiguous != 0 && message.contiguous != TG_UNSET16;
  request.use_min_nodes = message.flags.use_min_nodes;
  request.binds_gres = message.binds_gres;
  request.lists_node_counts = message.lists_node_counts;
  request.spread = message.flags.spread;
  request.arbitrary_layout = message.arbitrary_layout;
  if (message.has_plane_layout) {
    request.plane_size = message.plane_size;
  }
  request.hold = message.priority == 0 && !message.names_job;
  if (message.script != nullptr) {
    request.script = message.script;
  }
  return result;
}

void write_changes(Message& message, const Request& before, const Request& after) {
  for_each_field([&](auto ours, auto slurms) {
    if (after.*ours != before.*ours) {
      write_field(message.*slurms, after.*ours);
    }
  });
  write_tres_fields(message, before, after);
  if (after.tasks != before.tasks) {
    message.flags.has_tasks = after.tasks.has_value();
  }
  if (after.cpus_per_task != before.cpus_per_task) {
    message.flags.has_cpus_per_task = after.cpus_per_task.has_value();
  }
  if (after.use_min_nodes != before.use_min_nodes) {
    message.flags.use_min_nodes = after.use_min_nodes;
  }
  if (after.spread != before.spread) {
    message.flags.spread = after.spread;
  }
  if (after.spec_cores != before.spec_cores || after.spec_threads != before.spec_threads) {
    const Request::Count count = after.spec_threads ? after.spec_threads : after.spec_cores;
    const std::uint16_t kind = after.spec_threads ? TG_SPEC_THREADS : 0;
    message.core_spec = count ? fitted<std::uint16_t>(*count, TG_SPEC_THREADS) | kind : TG_UNSET16;
  }
  if (after.nice != before.nice) {
    message.nice = after.nice ? fitted<std::uint32_t>(*after.nice + TG_NICE_OFFSET) : TG_UNSET32;
  }
  if (after.reboot != before.reboot) {
    message.reboot = after.reboot ? 1 : 0;
  }
  if (after.overcommit != before.overcommit) {
    message.overcommit = after.overcommit ? 1 : TG_UNSET8;
  }
  if (after.contiguous != before.contiguous) {
    message.contiguous = after.contiguous ? 1 : 0;
  }
  if (after.arbitrary_layout != before.arbitrary_layout) {
    message.arbitrary_layout = after.arbitrary_layout;
  }
  if (after.hold != before.hold) {
    message.priority = after.hold ? 0 : TG_UNSET32;
  }
}

}  // namespace tollgate::slurm
