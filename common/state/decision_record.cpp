#include "state/decision_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

namespace tollgate {
namespace {

constexpr std::uint64_t kDecisionLogVersion = 1;

/// Builds a line as text, which takes a fraction of the time that a JSON tree does.
class LineWriter {
 public:
  std::string line;

  void text(const std::string& value) {
    const auto is_plain = [](char it) { return it >= ' ' && it <= '~' && it != '"' && it != '\\'; };
    if (std::ranges::all_of(value, is_plain)) {
      line.append(1, '"').append(value).append(1, '"');
    } else {
      line += nlohmann::json(value).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    }
  }
  void key(std::string_view name) { line.append(line.ends_with('{') ? "\"" : ",\"").append(name).append("\":"); }
  void raw(std::string_view name, std::string_view value) {
    key(name);
    line += value;
  }
  void text_or_null(std::string_view name, const std::string& value) {
    raw(name, value.empty() ? "null" : "");
    if (!value.empty()) {
      text(value);
    }
  }
  template <typename Item, typename Write>
  void list(std::string_view name, const std::vector<Item>& items, Write write) {
    raw(name, "[");
    for (const Item& item : items) {
      line += line.ends_with('[') ? "" : ",";
      write(item);
    }
    line += ']';
  }
  void words(std::string_view name, const Names& items) {
    list(name, items, [&](const std::string& word) { text(word); });
  }
  void notes(std::string_view name, const std::vector<RecordedNote>& items) {
    list(name, items, [&](const RecordedNote& note) {
      line += '{';
      if (!note.kind.empty()) {
        text_or_null("kind", note.kind);
      }
      text_or_null("rule", note.rule);
      key(note.kind.empty() ? "text" : "message");
      text(note.text);
      line += '}';
    });
  }
};

void write_request(const DecisionRecord& record, LineWriter& out) {
  if (record.id != 0) {
    out.raw("id", fmt::to_string(record.id));
  }
  if (record.component) {
    out.raw("component", fmt::to_string(*record.component));
  }
  if (record.whole_job_id != 0) {
    out.raw("whole_job_id", fmt::to_string(record.whole_job_id));
  }
  if (!record.accepted_job_ids.empty() || !record.refused_job_ids.empty()) {
    out.text_or_null("accepted_job_ids", record.accepted_job_ids);
    out.text_or_null("refused_job_ids", record.refused_job_ids);
  }
  out.words("command", record.command);
  if (!record.job.empty()) {
    out.words("job", record.job);
  }
  out.text_or_null("host", record.host);
  out.text_or_null("work_dir", record.work_dir);
  if (record.shortened) {
    out.raw("shortened", "true");
  }
}

/// Reads "2027-03-01T08:00:00+00:00", the only form that the log has, ten times as fast as parse_instant.
std::optional<Instant> read_logged_time(std::string_view text) {
  if (text.size() != 25 || !text.ends_with("+00:00")) {
    return std::nullopt;
  }
  const auto part = [&](std::size_t at, std::size_t length) {
    unsigned number = 0;
    std::from_chars(&text[at], &text[at + length], number);
    return number;
  };
  namespace time = std::chrono;
  const time::year_month_day day{time::year(part(0, 4)), time::month(part(5, 2)), time::day(part(8, 2))};
  if (!day.ok()) {
    return std::nullopt;
  }
  return time::sys_days(day) + time::seconds((part(11, 2) * 3600) + (part(14, 2) * 60) + part(17, 2));
}

template <typename Member, std::size_t size>
Member* member_named(DecisionRecord& record, std::string_view key,
                     const std::array<std::pair<std::string_view, Member DecisionRecord::*>, size>& members) {
  const auto found = std::ranges::find(members, key, [](const auto& member) { return member.first; });
  return found != members.end() ? &(record.*found->second) : nullptr;
}

/// Takes a line's values as nlohmann's parser meets them. Keys that it does not know are passed over.
class LineReader {
 public:
  using R = DecisionRecord;

  DecisionRecord record;

  [[nodiscard]] bool is_complete() const { return version_ == kDecisionLogVersion && has_time_ && has_verdict_; }

  bool key(std::string& name) {
    (depth_ == 1 ? key_ : inner_key_) = name;
    return true;
  }
  bool start_array(std::size_t /*size*/) {
    static constexpr auto kWords =
        std::to_array<std::pair<std::string_view, Names R::*>>({{"command", &R::command}, {"job", &R::job}});
    static constexpr auto kNotes = std::to_array<std::pair<std::string_view, std::vector<RecordedNote> R::*>>(
        {{"findings", &R::findings}, {"rewrites", &R::rewrites}, {"exceptions", &R::exceptions}});
    if (++depth_ == 2) {
      words_ = member_named(record, key_, kWords);
      notes_ = member_named(record, key_, kNotes);
    }
    return true;
  }
  bool end_array() {
    if (--depth_ == 1) {
      words_ = nullptr;
      notes_ = nullptr;
    }
    return true;
  }
  bool start_object(std::size_t /*size*/) {
    if (++depth_ == 3 && notes_ != nullptr) {
      notes_->emplace_back();
    }
    return true;
  }
  bool end_object() {
    --depth_;
    return true;
  }
  bool string(std::string& text) {
    if (depth_ == 1) {
      take_text(text);
    } else if (depth_ == 2 && words_ != nullptr) {
      words_->push_back(text);
    } else if (depth_ == 3 && notes_ != nullptr && !notes_->empty()) {
      take_note_text(notes_->back(), text);
    }
    return true;
  }
  bool number_unsigned(std::uint64_t number) {
    static constexpr auto kNumbers = std::to_array<std::pair<std::string_view, std::uint32_t R::*>>(
        {{"uid", &R::uid}, {"caller_uid", &R::caller_uid}, {"job_id", &R::job_id}, {"whole_job_id", &R::whole_job_id}});
    const std::string_view name = depth_ == 1 ? std::string_view(key_) : "";
    if (std::uint32_t* member = member_named(record, name, kNumbers)) {
      *member = static_cast<std::uint32_t>(number);
    } else if (name == "component") {
      record.component = static_cast<std::uint32_t>(number);
    } else if (name == "id" || name == "version") {
      (name == "id" ? record.id : version_) = number;
    }
    return true;
  }
  bool boolean(bool truth) {
    record.shortened = record.shortened || (truth && key_ == "shortened");
    return true;
  }
  static bool null() { return true; }
  static bool number_integer(std::int64_t /*number*/) { return true; }
  static bool number_float(double /*number*/, const std::string& /*text*/) { return true; }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return true; }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return false;
  }

 private:
  void take_text(const std::string& text) {
    static constexpr auto kTexts =
        std::to_array<std::pair<std::string_view, std::string R::*>>({{"hook", &R::hook},
                                                                      {"user", &R::user},
                                                                      {"job_name", &R::job_name},
                                                                      {"partition", &R::partition},
                                                                      {"account", &R::account},
                                                                      {"policy", &R::policy},
                                                                      {"host", &R::host},
                                                                      {"accepted_job_ids", &R::accepted_job_ids},
                                                                      {"refused_job_ids", &R::refused_job_ids},
                                                                      {"work_dir", &R::work_dir}});
    if (std::string* member = member_named(record, key_, kTexts)) {
      *member = text;
    } else if (key_ == "verdict") {
      has_verdict_ = true;
      record.accepted = text == "accept";
    } else if (const auto at = key_ == "time" ? read_logged_time(text) : std::nullopt) {
      has_time_ = true;
      record.at = *at;
    }
  }
  void take_note_text(RecordedNote& note, const std::string& text) const {
    if (inner_key_ == "kind") {
      note.kind = text;
    } else if (inner_key_ == "rule") {
      note.rule = text;
    } else if (inner_key_ == "message" || inner_key_ == "text") {
      note.text = text;
    }
  }

  int depth_ = 0;
  std::string key_;
  std::string inner_key_;
  Names* words_ = nullptr;
  std::vector<RecordedNote>* notes_ = nullptr;
  std::uint64_t version_ = 0;
  bool has_time_ = false;
  bool has_verdict_ = false;
};

/// A key with its quotes cannot occur inside a text, where a quote is escaped.
std::string_view text_after_key(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  return at == std::string_view::npos ? "" : line.substr(at + key.size());
}

}  // namespace

std::string format_decision(const DecisionRecord& record) {
  LineWriter out{"{"};
  out.raw("version", fmt::to_string(kDecisionLogVersion));
  out.text_or_null("time", format_instant(record.at));
  out.text_or_null("hook", record.hook);
  out.text_or_null("verdict", record.accepted ? "accept" : "refuse");
  out.text_or_null("user", record.user);
  out.raw("uid", fmt::to_string(record.uid));
  out.raw("caller_uid", fmt::to_string(record.caller_uid));
  out.raw("job_id", record.job_id == 0 ? "null" : fmt::to_string(record.job_id));
  out.text_or_null("job_name", record.job_name);
  out.text_or_null("partition", record.partition);
  out.text_or_null("account", record.account);
  out.text_or_null("policy", record.policy);
  out.notes("findings", record.findings);
  write_request(record, out);
  out.notes("rewrites", record.rewrites);
  out.notes("exceptions", record.exceptions);
  out.line += '}';
  return std::move(out.line);
}

std::optional<DecisionRecord> parse_decision(std::string_view line) {
  LineReader reader;
  if (!nlohmann::json::sax_parse(line.begin(), line.end(), &reader) || !reader.is_complete()) {
    return std::nullopt;
  }
  return std::move(reader.record);
}

std::string as_logged(std::string_view key, const std::string& text) {
  LineWriter out{"{"};
  out.text_or_null(key, text);
  return out.line.substr(1);
}

std::optional<Instant> time_of_line(std::string_view line) {
  return read_logged_time(text_after_key(line, R"(,"time":")").substr(0, 25));
}

std::optional<std::uint32_t> uid_of_line(std::string_view line) {
  const std::string_view digits = text_after_key(line, R"(,"uid":)");
  std::uint32_t uid = 0;
  const bool found = std::from_chars(digits.data(), digits.data() + digits.size(), uid).ec == std::errc();
  return found ? std::optional(uid) : std::nullopt;
}

}  // namespace tollgate
