#include "runs/line.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "model/run.h"

namespace tollgate {
namespace {

using LineJson = nlohmann::ordered_json;

constexpr std::size_t kMaxJobName = 1024;
/// A line is one flat object. More brackets than a name can hold are nesting, which is not worth parsing.
constexpr std::ptrdiff_t kMaxBrackets = kMaxJobName + 100;

std::int64_t count_in(const LineJson& object, const char* key) {
  const LineJson& value = object.at(key);
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > static_cast<std::uint64_t>(kMaxSeconds)) {
    throw std::out_of_range(fmt::format("`{}` is not a whole number that Slurm can hold", key));
  }
  return value;
}

JournalLine read_line_fields(const LineJson& json) {
  const auto instant = [&json](const char* key) { return instant_of(count_in(json, key)); };
  // Not nested in the line's own braces, where GCC destroys it twice if a later member throws.
  FinishedRun run{.cluster = json.at("cluster"),
                  .job = json.at("job"),
                  .raw_id = count_in(json, "raw_id"),
                  .name = json.at("name"),
                  .user = json.at("user"),
                  .account = json.at("account"),
                  .partition = json.at("partition"),
                  .qos = json.at("qos"),
                  .state = json.at("state"),
                  .tres = json.at("tres"),
                  .started = json.at("started"),
                  .start = instant("start"),
                  .end = instant("end"),
                  .elapsed = std::chrono::seconds(count_in(json, "elapsed"))};
  if (json.contains("submit")) {
    run.submit = instant("submit");
  }
  if (json.contains("time_limit")) {
    run.time_limit = std::chrono::minutes(count_in(json, "time_limit"));
  }
  if (json.contains("forgiven")) {
    run.forgiven = std::min(std::chrono::seconds(count_in(json, "forgiven")), run.elapsed);
  }
  if (json.contains("before_resize")) {
    run.before_resize = std::chrono::seconds(count_in(json, "before_resize"));
  }
  run.reservation = json.value("reservation", "");
  const auto uid = static_cast<std::uint32_t>(count_in(json, "uid"));
  return {std::move(run), uid};
}

}  // namespace

std::string format_journal_line(const JournalLine& line) {
  const FinishedRun& run = line.run;
  LineJson json = {{"version", kJournalVersion},
                   {"cluster", run.cluster},
                   {"job", run.job},
                   {"raw_id", run.raw_id},
                   {"uid", line.uid},
                   {"user", run.user},
                   {"account", run.account},
                   {"partition", run.partition},
                   {"qos", run.qos},
                   {"state", run.state},
                   {"tres", run.tres},
                   {"started", run.started},
                   {"start", run.start.time_since_epoch().count()},
                   {"end", run.end.time_since_epoch().count()},
                   {"elapsed", run.elapsed.count()},
                   {"name", run.name.substr(0, kMaxJobName)}};
  if (run.submit) {
    json["submit"] = run.submit->time_since_epoch().count();
  }
  if (run.time_limit) {
    json["time_limit"] = run.time_limit->count();
  }
  if (run.forgiven.count() > 0) {
    json["forgiven"] = run.forgiven.count();
  }
  if (run.before_resize.count() > 0) {
    json["before_resize"] = run.before_resize.count();
  }
  if (!run.reservation.empty()) {
    json["reservation"] = run.reservation;
  }
  return json.dump(-1, ' ', false, LineJson::error_handler_t::replace) + '\n';
}

std::optional<std::int64_t> journal_line_version(std::string_view text) {
  constexpr std::string_view kOpening = R"({"version":)";
  if (!text.starts_with(kOpening)) {
    return std::nullopt;
  }
  return parse_integer(trim(text.substr(0, text.find_first_of(",}")).substr(kOpening.size())));
}

Result<JournalLine> parse_journal_line(std::string_view text) {
  if (journal_line_version(text) != kJournalVersion) {
    return Error{fmt::format("it is not a journal line of version {}", kJournalVersion)};
  }
  if (text.size() > kMaxJournalLine || std::ranges::count(text, '[') + std::ranges::count(text, '{') > kMaxBrackets) {
    return Error{"it is longer, or nested deeper, than a journal line can be"};
  }
  try {
    JournalLine line = read_line_fields(LineJson::parse(text));
    if (final_state(line.run.state) != line.run.state) {
      return Error{fmt::format("`{}` is not a state in which a run ends", printable(line.run.state))};
    }
    const auto tres = parse_tres_counts(line.run.tres);
    return tres ? Result(std::move(line)) : tres.error();
  } catch (const std::exception& error) {
    return Error{printable(error.what())};
  }
}

}  // namespace tollgate
