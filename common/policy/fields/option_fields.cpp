#include "policy/fields/option_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/work.h"
#include "model/mail.h"
#include "policy/fields/readers.h"
#include "policy/fields/writers.h"

namespace tollgate {
namespace {

/// In the order of Sharing's enumerators.
constexpr auto kSharingWords = std::to_array<std::string_view>({"exclusive", "oversubscribe", "user", "mcs", "topo"});

/// Reads the same whether as `job.NAME` or as `given.NAME`.
template <Value (*value_in)(const Request&)>
Field option_field(std::string_view name, const Type& type, std::string_view description, Field::Writer write = nullptr,
                   std::string_view phrase = {}) {
  return {.name = name,
          .type = type,
          .description = description,
          .read = [](const JobView& view) { return value_in(view.request()); },
          .stated = [](const Request& typed, const JobView&) { return value_in(typed); },
          .write = write,
          .phrase = phrase};
}

template <auto member>
Value optional_in(const Request& request) {
  return request.*member ? Value(*(request.*member)) : Value();
}

template <Request::Text Request::* member>
Value text_in(const Request& request) {
  return readers::text_of(request.*member);
}

template <bool Request::* member>
Value flag_in(const Request& request) {
  return request.*member;
}

template <bool Request::* member>
void write_option_flag(Request& request, const Value& value, const JobView& /*view*/) {
  request.*member = value.truth();
}

template <Request::Count Request::* member>
void write_option_count(Request& request, const Value& value, const JobView& /*view*/) {
  request.*member = writers::count_from(value);
}

Value time_min_in(const Request& request) {
  return request.time_min ? Value(std::chrono::seconds(*request.time_min)) : Value();
}

/// Slurm refuses a --time-min that is over the time limit.
void write_time_min(Request& request, const Value& value, const JobView& view) {
  Request rounded;
  writers::time(rounded, value, view);
  request.time_min = std::min(rounded.time_limit, std::optional(request.time_limit.value_or(kUnlimitedTime)));
}

Value sharing_in(const Request& request) {
  return Value::borrowing(request.sharing ? kSharingWords.at(static_cast<std::size_t>(*request.sharing)) : "");
}

void write_sharing(Request& request, const Value& value, const JobView& /*view*/) {
  const auto* word = std::ranges::find(kSharingWords, value.text());
  if (word == kSharingWords.end() && value.is_present()) {
    throw EvaluationError(fmt::format("`{}` is none of exclusive, oversubscribe, user, mcs and topo", value.text()));
  }
  request.sharing =
      value.is_present() ? std::optional(static_cast<Sharing>(word - kSharingWords.begin())) : std::nullopt;
}

Value throttle_in(const Request& request) {
  const std::string_view array = request.array ? std::string_view(*request.array) : "";
  spend(Work::compared_text, array.size());
  const auto mark = array.find('%');
  const auto throttle = mark == std::string_view::npos ? std::nullopt : parse_integer(array.substr(mark + 1));
  return throttle > 0 ? Value(*throttle) : Value();
}

Value running_tasks(const JobView& view) {
  const Fraction tasks = readers::array_size(view.request(), view.context().memo);
  const Value throttle = throttle_in(view.request());
  return throttle.is_null() ? tasks : std::min(tasks, throttle.number());
}

void write_throttle(Request& request, const Value& value, const JobView& /*view*/) {
  if (request.array) {
    const auto throttle = writers::count_from(value);
    request.array =
        request.array->substr(0, request.array->find('%')) + (throttle ? fmt::format("%{}", *throttle) : "");
  }
}

Value requeue_in(const Request& request) {
  return request.requeue ? Value::borrowing(*request.requeue ? "yes" : "no") : Value();
}

void write_requeue(Request& request, const Value& value, const JobView& /*view*/) {
  if (!contains({"", "yes", "no", "true", "false"}, value.text())) {
    throw EvaluationError(fmt::format("`{}` is neither yes nor no", value.text()));
  }
  request.requeue = value.is_present() ? std::optional(contains({"yes", "true"}, value.text())) : std::nullopt;
}

/// Slurm fails a user's update that carries one.
void write_admin_comment(Request& request, const Value& value, const JobView& view) {
  if (view.old() == nullptr) {
    request.admin_comment = writers::text_from(value);
  }
}

void write_hold(Request& request, const Value& value, const JobView& view) {
  request.hold = view.old() == nullptr && value.truth();
}

void write_begin(Request& request, const Value& value, const JobView& /*view*/) {
  request.begin = value.is_null() ? std::nullopt : std::optional(instant_of(value.number().to_integer()));
}

Value mail_types_in(const Request& request) { return mail_event_names(request.mail_events.value_or(0)); }

void write_mail_types(Request& request, const Value& value, const JobView& /*view*/) {
  const std::string list = writers::text_from(value).value_or("none");
  for (const std::string& word : entries_of(list)) {
    if (!parse_mail_events(word)) {
      throw EvaluationError(fmt::format("`{}` is not an event of --mail-type", word));
    }
  }
  request.mail_events = parse_mail_events(list);
}

void add_scheduling_options(std::vector<Field>& fields) {
  using R = Request;
  fields.push_back(option_field<time_min_in>("time_min", Type::duration, "`--time-min`, if given", write_time_min,
                                             "a --time-min of {}"));
  fields.back().option = "--time-min";
  fields.push_back(option_field<optional_in<&R::begin>>("begin", Type::timestamp, "`--begin`, if given", write_begin,
                                                        "a --begin of {}"));
  fields.push_back(option_field<optional_in<&R::deadline>>("deadline", Type::timestamp, "`--deadline`, if given",
                                                           nullptr, "a --deadline of {}"));
  fields.push_back(option_field<flag_in<&R::hold>>(
      "hold", Type::boolean, "`--hold`, at submission. The owner can release a job that a rule holds", write_hold));
  fields.push_back(option_field<mail_types_in>("mail_types", Type::list_of(Type::text),
                                               "The events of `--mail-type`, in lower case and with `ALL` spelt out",
                                               write_mail_types));
  fields.back().content = Field::Content::lower_case;
  fields.push_back(option_field<text_in<&R::dependency>>("dependency", Type::text, "`--dependency`"));
  fields.push_back(option_field<optional_in<&R::nice>>("nice", Type::number, "`--nice`, else 0",
                                                       write_option_count<&R::nice>, "a nice value of {}"));
  fields.back().read = [](const JobView& view) -> Value { return view.request().nice.value_or(0); };
  fields.back().option = "--nice";
  fields.push_back(option_field<requeue_in>(
      "requeue", Type::text, "`yes` for `--requeue`, `no` for `--no-requeue`, else empty", write_requeue));
  fields.push_back(option_field<throttle_in>("array_throttle", Type::number,
                                             "How many of its array tasks may run at once; written as `%N`",
                                             write_throttle, "{} array tasks at once"));
  fields.back().read = running_tasks;
  fields.back().option = "--array";
  fields.back().content = Field::Content::array_throttle;
  fields.push_back(option_field<text_in<&R::admin_comment>>(
      "admin_comment", Type::text, "AdminComment, which a rule can write at submission", write_admin_comment));
}

void add_layout_options(std::vector<Field>& fields) {
  using R = Request;
  fields.push_back(option_field<optional_in<&R::max_nodes>>(
      "max_nodes", Type::number, "The upper end of `--nodes`, if given", nullptr, "up to {} nodes"));
  fields.back().is_derived = true;
  fields.push_back(
      option_field<optional_in<&R::tasks_per_core>>("tasks_per_core", Type::number, "`--ntasks-per-core`, if given",
                                                    write_option_count<&R::tasks_per_core>, "{} tasks on a core"));
  fields.back().option = "--ntasks-per-core";
  fields.push_back(option_field<optional_in<&R::tasks_per_socket>>(
      "tasks_per_socket", Type::number, "`--ntasks-per-socket`, if given", write_option_count<&R::tasks_per_socket>,
      "{} tasks on a socket"));
  fields.back().option = "--ntasks-per-socket";
  fields.push_back(option_field<optional_in<&R::tasks_per_gpu>>(
      "tasks_per_gpu", Type::number, "`--ntasks-per-gpu`, if given", nullptr, "{} tasks a GPU"));
  fields.push_back(option_field<optional_in<&R::threads_per_core>>(
      "threads_per_core", Type::number, "`--threads-per-core`, if given; 1 for `--hint=nomultithread`",
      write_option_count<&R::threads_per_core>, "{} threads of a core"));
  fields.back().option = "--threads-per-core";
  fields.push_back(option_field<optional_in<&R::spec_cores>>("core_spec", Type::number, "`--core-spec`, if given",
                                                             write_option_count<&R::spec_cores>, "{} cores set aside"));
  fields.back().option = "--core-spec";
  fields.push_back(option_field<optional_in<&R::tmp_disk>>("tmp_disk", Type::size, "`--tmp`, if given",
                                                           write_option_count<&R::tmp_disk>, "{} of temporary disk"));
  fields.back().option = "--tmp";
  fields.push_back(option_field<sharing_in>(
      "sharing", Type::text,
      "`exclusive`, `oversubscribe`, or the `user`, `mcs` or `topo` of `--exclusive=`; else empty", write_sharing));
  fields.back().reported_by = "exclusive";
  fields.push_back(option_field<flag_in<&R::overcommit>>("overcommit", Type::boolean, "`--overcommit`"));
  fields.push_back(option_field<flag_in<&R::contiguous>>("contiguous", Type::boolean, "`--contiguous`",
                                                         write_option_flag<&R::contiguous>));
  fields.push_back(
      option_field<flag_in<&R::spread>>("spread", Type::boolean, "`--spread-job`", write_option_flag<&R::spread>));
  fields.push_back(
      option_field<flag_in<&R::reboot>>("reboot", Type::boolean, "`--reboot`", write_option_flag<&R::reboot>));
}

}  // namespace

void add_option_fields(std::vector<Field>& fields) {
  add_scheduling_options(fields);
  add_layout_options(fields);
}

}  // namespace tollgate
