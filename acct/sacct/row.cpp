#include "acct/sacct/row.h"

#include <fmt/format.h>

#include <algorithm>

#include "acct/sacct/times.h"
#include "core/text.h"
#include "core/units.h"
#include "model/run.h"

namespace tollgate::acct {
namespace {

constexpr auto kUnfinishedStates = std::to_array<std::string_view>(
    {"pending", "running", "suspended", "completing", "configuring", "signaling", "stage_out", "stopped", "expediting",
     "requeue_hold", "requeue_fed", "resv_del_hold", "special_exit"});

constexpr auto kStrayCharacters =
    std::to_array<std::string_view>({"\"", "\t", "\u00a0", "\u200b", "\ufeff", "\u201c", "\u201d"});

/// Slurm's own columns differ by a second or two, and a spreadsheet may drop a time's seconds.
constexpr std::chrono::seconds kColumnsMayDiffer{60};

/// "15", "12_3", "12+1" or "12_[4-9%2]", which sacct may cut short.
bool is_job_id(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string_view rest = text.substr(digits);
  return digits > 0 && (rest.empty() || rest.starts_with("_[") ||
                        ((rest.front() == '_' || rest.front() == '+') && parse_sacct_count(rest.substr(1))));
}

bool is_step_id(std::string_view text) {
  const std::size_t dot = text.find('.');
  return dot != std::string_view::npos && is_job_id(text.substr(0, dot)) && text.find('[') == std::string_view::npos;
}

/// Reads a row's cells. The first that is wrong is kept as the row's error, and reads as absent.
class RowReader {
  using enum SacctColumn;

 public:
  RowReader(const SacctHeader& header, const Cells& cells, const TimeZone& zone)
      : header_(&header), cells_(&cells), zone_(&zone) {}

  Result<SacctRow> read() {
    if (is_step_id(text(job)) || is_step_id(text(raw_id))) {
      return read_step();
    }
    SacctRow row{.kind = SacctRow::Kind::finished};
    read_names(row.run);
    const bool ended = read_state(row.run);
    const SacctTime began = time(start);
    const SacctTime finished = time(end);
    row.run.local_times = began.local || finished.local;
    if (ended && (finished.known || !header_->has(end))) {
      read_times(began, finished, row.run);
      row.has_gap = has_gap_;
    } else {
      row = {.kind = SacctRow::Kind::unfinished};
    }
    return error_ ? Result<SacctRow>(std::move(*error_)) : std::move(row);
  }

 private:
  [[nodiscard]] std::string_view text(SacctColumn column) const { return header_->cell(*cells_, column); }

  [[nodiscard]] SacctRow read_step() const {
    SacctRow row{.kind = SacctRow::Kind::step};
    const std::string_view id = text(job).empty() ? text(raw_id) : text(job);
    if (const auto ended = id.ends_with(".batch") ? parse_sacct_time(text(end), *zone_) : std::nullopt;
        ended && ended->known && ended->earlier == ended->later) {
      row.run.job = id.substr(0, id.find('.'));
      row.run.state = final_state(text(state).substr(0, text(state).find(' '))).value_or("");
      row.run.end = ended->earlier;
    }
    return row;
  }

  /// A name with one of these in it would be a second account or user, which looks like the first.
  std::string_view name_in(SacctColumn column) {
    const std::string_view written = text(column);
    const auto is_plain = [](char character) { return character >= ' ' && character <= '~' && character != '"'; };
    const auto holds = [&](std::string_view it) { return written.find(it) != std::string_view::npos; };
    if (!std::ranges::all_of(written, is_plain) && std::ranges::any_of(kStrayCharacters, holds)) {
      fail(column, "holds a quote or an invisible character");
    }
    return written;
  }

  void fail(SacctColumn column, std::string_view fault, std::string_view hint = {}) {
    if (!error_) {
      constexpr std::size_t kShown = 80;
      error_ = {fmt::format("{} `{}` {}", column_name(column), printable(text(column).substr(0, kShown)), fault),
                std::string(hint)};
    }
  }

  SacctTime time(SacctColumn column) {
    const auto parsed = header_->has(column) ? parse_sacct_time(text(column), *zone_) : SacctTime{};
    if (!parsed) {
      fail(column, "is not a time", "run sacct with SLURM_TIME_FORMAT=%s");
    }
    return parsed.value_or(SacctTime{});
  }

  std::optional<std::chrono::seconds> duration(SacctColumn column) {
    const auto parsed = parse_sacct_duration(text(column));
    if (!parsed && !text(column).empty()) {
      fail(column, "is not a length of time such as 1-02:03:04");
    }
    return parsed;
  }

  std::optional<std::int64_t> count(SacctColumn column) {
    const auto parsed = parse_sacct_count(text(column));
    if (!parsed && !text(column).empty()) {
      fail(column, "is not a whole number that Slurm can hold");
    }
    return parsed;
  }

  void read_names(FinishedRun& run) {
    run.job = text(job);
    run.raw_id = count(raw_id).value_or(0);
    if (run.job.empty() ? run.raw_id == 0 : !is_job_id(run.job)) {
      fail(header_->has(job) ? job : raw_id, "is not a job id");
    }
    // The components of a heterogeneous job have consecutive ids.
    if (const std::size_t plus = run.job.find('+'); run.raw_id == 0 && plus != std::string::npos) {
      run.raw_id = parse_sacct_count(text(job).substr(0, plus)).value_or(0) +
                   parse_sacct_count(text(job).substr(plus + 1)).value_or(0);
    }
    run.cluster = to_lower(name_in(cluster));
    run.name = header_->has(name) ? cell_text((*cells_)[*header_->position(name)]) : "";
    run.user = name_in(user);
    run.account = to_lower(name_in(account));
    run.partition = name_in(partition);
    run.qos = to_lower(name_in(qos));
    run.reservation = name_in(reservation);
    if (const auto minutes = parse_sacct_count(text(time_limit_raw))) {
      run.time_limit = std::chrono::minutes(*minutes);
    } else if (const auto limit = parse_sacct_duration(text(time_limit))) {
      run.time_limit = std::chrono::ceil<std::chrono::minutes>(*limit);
    } else if (text(time_limit_raw) == "UNLIMITED" || text(time_limit) == "UNLIMITED") {
      run.time_limit = kUnlimitedTime;
    }
  }

  /// Whether the state is a final one.
  bool read_state(FinishedRun& run) {
    const std::string_view word = header_->has(state) ? text(state).substr(0, text(state).find(' ')) : "COMPLETED";
    run.state = final_state(word).value_or("");
    if (run.state.empty() && std::ranges::count(kUnfinishedStates, to_lower(word)) == 0) {
      fail(state, "is not a job's state");
    }
    return !run.state.empty();
  }

  std::optional<std::chrono::seconds> read_elapsed() {
    const auto raw = count(elapsed_raw);
    const auto length = raw ? std::chrono::seconds(*raw) : duration(elapsed);
    if (!length && !(header_->has(start) && header_->has(end))) {
      fail(header_->has(elapsed) ? elapsed : elapsed_raw, "is empty");
    }
    return length;
  }

  /// Of a repeated hour's readings, takes those that fit the run's length best.
  static void place(const SacctTime& began, const SacctTime& finished, std::chrono::seconds span, FinishedRun& run) {
    const auto misfit = [&](Instant from, Instant to) { return abs(to - from - span); };
    const auto best_end = [&](Instant from) {
      if (!finished.known) {
        return from + span;
      }
      return misfit(from, finished.earlier) <= misfit(from, finished.later) ? finished.earlier : finished.later;
    };
    const auto if_earlier = misfit(began.earlier, best_end(began.earlier));
    const auto if_later = misfit(began.later, best_end(began.later));
    run.start = if_earlier <= if_later ? began.earlier : began.later;
    run.end = best_end(run.start);
    if (began.earlier != began.later && if_earlier == if_later) {
      run.other_start = began.later;
    }
  }

  void compare_length(std::chrono::seconds length, std::chrono::seconds paused, std::chrono::seconds span) {
    const SacctColumn column = text(elapsed_raw).empty() ? elapsed : elapsed_raw;
    // sacct prints hours, minutes and seconds; a spreadsheet may leave the first two.
    const bool has_two_parts = column == elapsed && std::ranges::count(text(elapsed), ':') == 1;
    if (!header_->has(start) || !header_->has(end)) {
      if (has_two_parts && length.count() > 0) {
        fail(elapsed, "may be hours and minutes, or minutes and seconds", "add ElapsedRaw to sacct's --format");
      }
      return;
    }
    has_gap_ = length + paused + kColumnsMayDiffer < span;
    const bool is_in_minutes = span >= 10 * kColumnsMayDiffer && abs((60 * length) - span) <= kColumnsMayDiffer;
    if (length > span + kColumnsMayDiffer ||
        (has_gap_ && (header_->has(suspended) || has_two_parts || is_in_minutes))) {
      const bool may_be_zone = abs(span - length - paused) == std::chrono::hours(1);
      fail(column, fmt::format("disagrees with Start and End, which are {} apart", format_duration(span)),
           may_be_zone ? fmt::format("if they are not in {}, name their zone with --timezone", zone_->name())
                       : "import the output of sacct as it is; for a job that was suspended, add Suspended");
    }
  }

  void read_times(SacctTime began, const SacctTime& finished, FinishedRun& run) {
    using namespace std::chrono_literals;
    if (const SacctTime submitted = time(submit); submitted.known) {
      run.submit = submitted.earlier;
    }
    const auto length = read_elapsed();
    const auto paused = duration(suspended).value_or(0s);
    const auto span = length.value_or(0s) + paused;
    if (!header_->has(start)) {
      began = {true, finished.local, finished.earlier - span, finished.later - span};
    }
    if (!began.known && length > 0s) {
      fail(start, "is missing from a job that ran");
    }
    const bool held_nothing = text(node_list) == "None assigned" || text(tres).empty();
    const bool took_time = length ? length > 0s : finished.earlier > began.earlier;
    run.started = began.known && !(held_nothing && (!took_time || run.state == "REVOKED"));
    if (!run.started) {
      if (finished.known) {
        began = finished;
      }
      run.start = run.end = began.known ? began.earlier : run.submit.value_or(Instant());
      run.other_start = began.earlier != began.later ? std::optional(began.later) : std::nullopt;
      return;
    }
    if (!length && (began.earlier != began.later || finished.earlier != finished.later)) {
      fail(began.earlier != began.later ? start : end, "is in the hour that the end of summer time repeats",
           "add ElapsedRaw to sacct's --format, or run it with SLURM_TIME_FORMAT=%s");
    }
    place(began, finished, span, run);
    if (run.end < run.start) {
      fail(end, "is before Start");
    }
    if (length) {
      compare_length(*length, paused, run.end - run.start);
    }
    run.elapsed = length.value_or(std::max(run.end - run.start - paused, 0s));
    run.tres = text(tres);
    if (run.submit > run.start && run.submit <= run.end) {
      start_at_resize(run, *run.submit);
    }
  }

  const SacctHeader* header_;
  const Cells* cells_;
  const TimeZone* zone_;
  std::optional<Error> error_;
  bool has_gap_ = false;
};

}  // namespace

void start_at_resize(FinishedRun& run, Instant resize) {
  const std::chrono::seconds before = std::min(resize - run.start, run.elapsed);
  run.before_resize += before;
  run.elapsed -= before;
  run.start = resize;
  run.other_start.reset();
}

Result<SacctRow> parse_sacct_row(const SacctHeader& header, const Cells& cells, const TimeZone& zone) {
  return RowReader(header, cells, zone).read();
}

}  // namespace tollgate::acct
