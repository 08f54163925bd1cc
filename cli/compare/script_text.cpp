#include "cli/compare/script_text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "cli/diff/part_reader.h"
#include "cli/diff/pattern_sample.h"

namespace tollgate::cli::compare {
namespace {

constexpr std::int64_t kLargestConstant = 2'000'000'000;
/// So many lines of a definition or of a condition's body are read, and so many names are followed in a row.
constexpr std::size_t kLongestBlock = 200;
constexpr int kDeepestName = 4;
constexpr std::size_t kMostConditions = 2000;
constexpr std::size_t kMostConstantsOfLine = 100;
/// A smaller number is more likely GiB than MiB.
constexpr std::int64_t kLeastMebibytes = 1000;
constexpr int kSamplesOfPattern = 4;

/// Our fields for each name in `job_desc`, or of the hook's arguments.
const std::map<std::string_view, std::string_view>& fields_by_lua_name() {
  static const std::map<std::string_view, std::string_view> kFields{
      {"account", "account"},
      {"array_inx", "array_size"},
      {"begin_time", "begin"},
      {"comment", "comment"},
      {"contiguous", "contiguous"},
      {"core_spec", "core_spec"},
      {"cpus_per_task", "cpus_per_task"},
      {"cpus_per_tres", "cpus_per_gpu"},
      {"default_account", "user.default_account"},
      {"default_qos", "user.name"},
      {"dependency", "dependency"},
      {"exc_nodes", "excluded_nodes"},
      {"features", "constraints"},
      {"gres", "gpus_per_node gpu_type gres"},
      {"group_id", "user.group"},
      {"licenses", "licenses"},
      {"mail_type", "mail_types"},
      {"mail_user", "mail_user"},
      {"max_nodes", "max_nodes"},
      {"mem_per_tres", "memory_per_gpu"},
      {"min_cpus", "cpus cpus_per_task"},
      {"min_mem_per_cpu", "memory_per_cpu"},
      {"min_mem_per_node", "memory_per_node"},
      {"min_nodes", "nodes"},
      {"name", "name"},
      {"nice", "nice"},
      {"ntasks_per_gpu", "tasks_per_gpu"},
      {"ntasks_per_node", "tasks_per_node"},
      {"ntasks_per_socket", "tasks_per_socket"},
      {"ntasks_per_tres", "tasks_per_gpu"},
      {"num_tasks", "tasks"},
      {"oversubscribe", "sharing"},
      {"partition", "partition"},
      {"pn_min_cpus", "min_cpus_per_node cpus_per_task tasks_per_node"},
      {"pn_min_memory", "memory_per_node memory_per_cpu"},
      {"pn_min_tmp_disk", "tmp_disk"},
      {"priority", "hold"},
      {"qos", "qos"},
      {"reboot", "reboot"},
      {"req_nodes", "required_nodes"},
      {"req_switch", "switches"},
      {"requeue", "requeue"},
      {"reservation", "reservation"},
      {"script", "interactive script"},
      {"shared", "sharing"},
      {"std_err", "error_file"},
      {"std_out", "output_file"},
      {"submit_uid", "user.name"},
      {"threads_per_core", "threads_per_core"},
      {"time_limit", "time"},
      {"time_min", "time_min"},
      {"tres_per_job", "gpus gpu_type"},
      {"tres_per_node", "gpus_per_node gpu_type gres"},
      {"tres_per_socket", "gpus gpu_type"},
      {"tres_per_task", "gpus gpu_type tasks"},
      {"user_id", "user.name"},
      {"user_name", "user.name"},
      {"wckey", "wckey"},
      {"work_dir", "work_dir"}};
  return kFields;
}

/// The words of one line, or of several together.
struct Words {
  std::set<std::string> fields;
  std::set<std::int64_t> numbers;
  std::set<std::string> texts;
  std::set<std::string> names;

  void take_in(const Words& other) {
    fields.insert(other.fields.begin(), other.fields.end());
    numbers.insert(other.numbers.begin(), other.numbers.end());
    texts.insert(other.texts.begin(), other.texts.end());
    names.insert(other.names.begin(), other.names.end());
  }
};

struct Line {
  std::size_t indent;
  Words words;
  /// The variables, the keys or the function that it defines.
  Names defines;
};

void add_lua_name(std::string_view name, Words& words) {
  if (const auto found = fields_by_lua_name().find(name); found != fields_by_lua_name().end()) {
    const Names fields = split(found->second, ' ');
    words.fields.insert(fields.begin(), fields.end());
  }
}

/// Near enough to take samples of.
std::string as_regular_expression(std::string lua_pattern) {
  static const RE2 kClassOrEscape("%(.)");
  static const RE2 kLetters(R"(\\[alu])");
  RE2::GlobalReplace(&lua_pattern, kClassOrEscape, R"(\\\1)");
  RE2::GlobalReplace(&lua_pattern, kLetters, "x");
  return lua_pattern;
}

/// A pattern stands for some texts that match it, and a list or a GRES also for its items. A message is left out.
void add_text(const std::string& text, Words& words) {
  static const RE2 kSeparators("[:,]");
  add_lua_name(text, words);
  if (text.find(' ') != std::string::npos) {
    return;
  }
  std::set<std::string> samples;
  if (text.find_first_of("^$%(*+") == std::string::npos) {
    samples.insert(text);
  } else {
    diff::Dice dice;
    for (int count = 0; count < kSamplesOfPattern; ++count) {
      samples.insert(diff::sample_of_pattern(as_regular_expression(text), {}, dice));
    }
  }
  for (std::string sample : samples) {
    if (!sample.empty()) {
      words.texts.insert(sample);
    }
    RE2::GlobalReplace(&sample, kSeparators, ",");
    const Names items = split(sample, ',');
    words.texts.insert(items.begin(), items.end());
  }
}

/// `product` is such as "6 * 24 * 60".
void add_number(const std::string& product, Words& words) {
  Fraction number = 1;
  for (const std::string& factor : split(product, '*')) {
    number = std::min<Fraction>(number * parse_integer(factor).value_or(kLargestConstant), kLargestConstant);
  }
  if (number < kLargestConstant) {
    words.numbers.insert(number.to_integer());
  }
}

Line read_line(std::string_view text) {
  static const RE2 kToken(
      R"re((?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|(--)|([A-Za-z_]\w*)|(\d+(?:\s*\*\s*\d+)*)))re");
  static const RE2 kDefinition(
      R"(^\s*(?:local\s+)?(?:function\s+(?:\w+[.:])*(\w+)|(?:for\s+)?([\w, ]+?)\s*(?:=[^=]|\bin\b)))");
  static const RE2 kKey(R"([{,]\s*(\w+)\s*=[^=])");
  const re2::StringPiece whole(text.data(), text.size());
  Line line{text.find_first_not_of(" \t")};
  std::string function;
  std::string variables;
  if (RE2::PartialMatch(whole, kDefinition, &function, &variables)) {
    line.defines = split(function + variables, ',');
  }
  // A table's key is a text too. One that starts its line is known by the comma that ends the line.
  const std::string entries = (trim(text).ends_with(',') ? "," : "") + std::string(text);
  std::string key;
  for (re2::StringPiece rest(entries); RE2::FindAndConsume(&rest, kKey, &key);) {
    line.words.texts.insert(key);
    add_once(line.defines, key);
  }
  std::string quoted;
  std::string apostrophed;
  std::string comment;
  std::string name;
  std::string product;
  re2::StringPiece rest = whole;
  while (RE2::FindAndConsume(&rest, kToken, &quoted, &apostrophed, &comment, &name, &product)) {
    if (!comment.empty()) {
      break;
    }
    if (!product.empty()) {
      add_number(product, line.words);
    } else if (name.empty()) {
      add_text(quoted + apostrophed, line.words);
    } else {
      add_lua_name(name, line.words);
      // Of `site.limits.time` only the last is followed, since the others stand for whole tables.
      if (rest.empty() || rest[0] != '.') {
        line.words.names.insert(name);
      }
    }
  }
  return line;
}

class ScriptReader {
 public:
  explicit ScriptReader(std::string_view lua) {
    while (!lua.empty()) {
      const std::string_view text = take_line(lua);
      if (!trim(text).empty() && !trim(text).starts_with("--")) {
        lines_.push_back(read_line(text));
      }
    }
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      for (const std::string& name : lines_[index].defines) {
        if (name != "_" && !name.starts_with("slurm_job_")) {
          std::ranges::for_each(block_at(index), [&](const Line& line) { definitions_[name].take_in(line.words); });
        }
      }
    }
  }

  ScriptText read() {
    ScriptText script;
    std::vector<std::size_t> enclosing;
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      const Line& line = lines_[index];
      script.fields.insert(line.words.fields.begin(), line.words.fields.end());
      script.texts.insert(line.words.texts.begin(), line.words.texts.end());
      std::erase_if(enclosing, [&](std::size_t outer) { return lines_[outer].indent >= line.indent; });
      if (!line.words.names.contains("if") && !line.words.names.contains("elseif")) {
        continue;
      }
      enclosing.push_back(index);
      if (diff::Part part = part_of(enclosing); !part.inputs.empty() && script.parts.size() < kMostConditions) {
        script.parts.push_back(std::move(part));
      }
    }
    return script;
  }

 private:
  /// The line, and those below it that are indented further.
  [[nodiscard]] std::span<const Line> block_at(std::size_t index) const {
    std::size_t end = index + 1;
    while (end < lines_.size() && end < index + kLongestBlock && lines_[end].indent > lines_[index].indent) {
      ++end;
    }
    return std::span(lines_).subspan(index, end - index);
  }

  /// With the words of what its names stand for.
  [[nodiscard]] Words resolved(Words words) const {
    std::set<std::string> followed;
    for (int depth = 0; depth < kDeepestName; ++depth) {
      for (const std::string& name : std::exchange(words.names, {})) {
        if (const auto found = definitions_.find(name); found != definitions_.end() && followed.insert(name).second) {
          words.take_in(found->second);
        }
      }
    }
    return words;
  }

  /// The script's numbers have no unit, so each may be a count, minutes or a size.
  static void read_constants(diff::PartReader& reader, const std::string& field, const Words& words) {
    std::size_t left = kMostConstantsOfLine;
    for (auto number = words.numbers.rbegin(); number != words.numbers.rend() && left > 0; ++number, --left) {
      reader.field(field, 0, *number, Type::number);
      reader.field(field, 0, *number * 60, Type::duration);
      reader.field(field, 0, *number < kLeastMebibytes ? *number * 1024 : *number, Type::size);
    }
    for (auto text = words.texts.begin(); text != words.texts.end() && left > 0; ++text, --left) {
      reader.field(field, 0, *text, Type::text);
    }
  }

  /// A field that a line names itself gets the line's own constants twice, so they are tried more often.
  void read_words(diff::PartReader& reader, const Words& own, int percent) const {
    const Words all = resolved(own);
    for (const std::string& field : all.fields) {
      reader.field(field, own.fields.contains(field) ? percent : percent * 3 / 4);
      read_constants(reader, field, all);
      read_constants(reader, field, own);
    }
  }

  [[nodiscard]] diff::Part part_of(const std::vector<std::size_t>& conditions) const {
    diff::PartReader reader(fmt::format("the script's condition {}", conditions.back()), nullptr);
    for (const std::size_t index : conditions) {
      read_words(reader, lines_[index].words, diff::kIfMatched - 15);
    }
    // A condition may go on below its `if`, and a body may work with further fields.
    for (const Line& line : block_at(conditions.back()).subspan(1) | std::views::take(3)) {
      read_words(reader, line.words, diff::kIfMentioned);
    }
    return std::move(reader).finish({});
  }

  std::vector<Line> lines_;
  std::map<std::string, Words> definitions_;
};

}  // namespace

bool ScriptText::may_read(const std::string& option) const {
  const auto is_it = [&](const diff::Input& it) {
    return it.name == option || it.key == option + '=' ||
           (it.form == diff::Input::Form::word && contains(split(it.stock, ' '), option));
  };
  const auto input = std::ranges::find_if(diff::inputs(), is_it);
  return input == diff::inputs().end() ||
         std::ranges::any_of(fields, [&](const std::string& field) { return input->bears_on(field); });
}

ScriptText read_script_text(std::string_view lua) { return ScriptReader(lua).read(); }

}  // namespace tollgate::cli::compare
