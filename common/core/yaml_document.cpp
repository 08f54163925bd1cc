#include "core/yaml_document.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/file.h"
#include "core/text.h"

namespace tollgate {
namespace {

constexpr std::string_view kQuoteTheBang = "YAML reads `!` here as a tag; put the whole value in quotes";

/// Ends the parse at a fault after which nothing can be read.
struct StopParsing : std::exception {};

/// How much a node holds with its aliases expanded.
struct ExpandedSize {
  std::size_t nodes = 1;
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

ExpandedSize extent_of(const YamlNode& node) {
  ExpandedSize extent{.bytes = node.text.size()};
  const auto include = [&extent](const YamlNode& child) {
    const ExpandedSize inner = extent_of(child);
    extent = {extent.nodes + inner.nodes, extent.bytes + inner.bytes, std::max(extent.depth, inner.depth + 1)};
  };
  std::ranges::for_each(node.items, include);
  for (const YamlEntry& entry : node.entries) {
    include(entry.key);
    include(entry.value);
  }
  return extent;
}

/// Whether a line reads as a key or a list's item.
bool opens_entry(std::string_view line) {
  const std::size_t end = line.find_first_of(": \"'");
  const std::string_view rest = line.substr(std::min(end, line.size()));
  return line.starts_with("- ") || (end > 0 && (rest == ":" || rest.starts_with(": ")));
}

/// yaml-cpp lets quoted text run to the end of the file, and over lines that are not indented as its continuation.
/// The scalar, with any anchor, starts at `start`.
bool lacks_closing_quote(std::string_view text, std::size_t start) {
  if (text[start] == '&') {
    start = text.find_first_not_of(" \n", text.find_first_of(" \n", start));
  }
  if (start >= text.size() || (text[start] != '"' && text[start] != '\'')) {
    return false;
  }
  const char quote = text[start];
  std::optional<std::size_t> indent;
  for (std::size_t at = start + 1; at < text.size(); ++at) {
    if (quote == '"' ? text[at] == '\\' && text.substr(at + 1, 1) != "\n" : text.substr(at, 2) == "''") {
      ++at;
    } else if (text[at] == quote) {
      return false;
    } else if (text[at] == '\n') {
      if (!indent) {
        indent = text.substr(text.substr(0, start).rfind('\n') + 1).find_first_not_of(" -");
      }
      const std::string_view line = text.substr(at + 1, text.find('\n', at + 1) - at - 1);
      if (const auto depth = line.find_first_not_of(' '); depth <= *indent && opens_entry(line.substr(depth))) {
        return true;
      }
    }
  }
  return true;
}

/// YAML's `<<: *base`: the map also has those keys of the base, or of a list of bases, that it lacks.
void apply_merge_key(YamlNode& map) {
  const auto is_map = [](const YamlNode& node) { return node.kind == YamlNode::Kind::map; };
  const auto merge = std::ranges::find_if(map.entries, [&](const YamlEntry& it) {
    return it.key.text == "<<" && !it.key.quoted &&
           (is_map(it.value) || (!it.value.items.empty() && std::ranges::all_of(it.value.items, is_map)));
  });
  if (merge == map.entries.end()) {
    return;
  }
  const std::vector<YamlNode> bases = is_map(merge->value) ? std::vector{merge->value} : merge->value.items;
  const auto place = map.entries.erase(merge);
  std::unordered_set<std::string> keys;
  std::ranges::for_each(map.entries, [&](const YamlEntry& it) { keys.insert(it.key.text); });
  std::vector<YamlEntry> added;
  for (const YamlNode& base : bases) {
    std::ranges::copy_if(base.entries, std::back_inserter(added),
                         [&](const YamlEntry& it) { return keys.insert(it.key.text).second; });
  }
  map.entries.insert(place, added.begin(), added.end());
}

/// Builds the tree from yaml-cpp's events, which show the repeated keys and tags that its own tree hides.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const Source> source, Diagnostics& diagnostics)
      : source_(std::move(source)), diagnostics_(&diagnostics) {
    root_.span = {source_};
  }

  YamlNode take_root() { return std::move(root_); }

  /// At a stray comma yaml-cpp starts one empty document after another.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      stop({span_at(mark, 1), "a value cannot start with this character", "remove it, or put the value in quotes"});
    }
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({.span = span_at(mark, 0)}, anchor); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      stop({span_at(mark, 1), "an alias refers to the value that holds it"});
    }
    grow(span_at(mark, 1), extent_of(found->second));
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    reject_tag(mark, tag);
    const bool quoted = tag == "!";
    if (const Span quote = span_at(mark, 1); quoted && lacks_closing_quote(source_->text, quote.offset)) {
      stop({quote, "this quote is not closed, so the lines after it would be taken for its text",
            "close it; if the text does go on, indent its lines further than its key"});
    }
    add({.kind = YamlNode::Kind::scalar,
         .span = span_at(mark, value.size() + (quoted ? 2 : 0)),
         .text = value,
         .quoted = quoted},
        anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::list, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::map, mark, tag, anchor);
  }
  void OnMapEnd() override { close(); }

  [[nodiscard]] Span span_at(const YAML::Mark& mark, std::size_t length) const {
    return {source_, std::min(static_cast<std::size_t>(std::max(mark.pos, 0)), source_->text.size()), length};
  }

 private:
  struct OpenNode {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> key = {};
    std::unordered_map<std::string, std::size_t> entry_of_key = {};
  };

  [[noreturn]] void stop(Diagnostic diagnostic) {
    diagnostics_->push_back(std::move(diagnostic));
    throw StopParsing();
  }

  void reject_tag(const YAML::Mark& mark, const std::string& tag) {
    const Span span = span_at(mark, tag.size());
    if (tag.starts_with("!inc") || tag == "!import") {
      stop({span, fmt::format("there is no tag `{}`", tag),
            "a policy brings in rules with `include: [FILE]` at its top, and a table with `{file: FILE}`"});
    }
    if ((tag != "?" && tag != "!") || source_->text[span.offset] == '!') {
      stop({span, "a value starts with an unquoted `!`", std::string(kQuoteTheBang)});
    }
  }

  void grow(const Span& span, const ExpandedSize& extent) {
    nodes_ += extent.nodes;
    bytes_ += extent.bytes;
    if (open_.size() + extent.depth > kMaxYamlDepth) {
      stop({span, fmt::format("nested deeper than the limit of {} levels", kMaxYamlDepth)});
    }
    if (nodes_ > kMaxYamlNodes || bytes_ > 4 * kMaxFileSize) {
      stop({span, fmt::format("past the limit of {} values or {} MiB of text, with aliases expanded", kMaxYamlNodes,
                              (4 * kMaxFileSize) >> 20U)});
    }
  }

  void open(YamlNode::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    reject_tag(mark, tag);
    grow(span_at(mark, 1), {.nodes = 0, .depth = 1});
    open_.push_back({{.kind = kind, .span = span_at(mark, 1)}, anchor});
  }

  void close() {
    OpenNode closed = std::move(open_.back());
    open_.pop_back();
    apply_merge_key(closed.node);
    add(std::move(closed.node), closed.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    grow(node.span, anchor == YAML::NullAnchor ? ExpandedSize{} : extent_of(node));
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      set_root(std::move(node));
    } else if (open_.back().node.kind == YamlNode::Kind::list) {
      open_.back().node.items.push_back(std::move(node));
    } else {
      add_to_map(open_.back(), std::move(node));
    }
  }

  void set_root(YamlNode node) {
    if (node.kind == YamlNode::Kind::null) {
      return;
    }
    if (root_.kind != YamlNode::Kind::null) {
      stop({node.span, "a second YAML document starts here", "remove the `---` above it"});
    }
    root_ = std::move(node);
  }

  void add_to_map(OpenNode& map, YamlNode node) {
    if (!map.key) {
      map.key = std::move(node);
      return;
    }
    YamlNode key = *std::exchange(map.key, std::nullopt);
    if (node.kind == YamlNode::Kind::null) {
      node.span = key.span;  // yaml-cpp marks a missing value at whatever follows it
    }
    if (key.kind != YamlNode::Kind::scalar) {
      diagnostics_->push_back({key.span, "a key must be a single word", "if this is a value, put it in quotes"});
    } else if (const auto [earlier, is_new] = map.entry_of_key.emplace(key.text, map.node.entries.size()); !is_new) {
      const auto line = map.node.entries[earlier->second].key.span.line();
      diagnostics_->push_back({key.span, fmt::format("repeated key `{}`", key.text),
                               fmt::format("it is also on line {}; merge the two", line)});
    } else {
      map.node.entries.push_back({std::move(key), std::move(node)});
    }
    if (diagnostics_->size() >= kMaxDiagnostics) {
      throw StopParsing();
    }
  }

  std::shared_ptr<const Source> source_;
  Diagnostics* diagnostics_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  int document_start_ = -1;
  YamlNode root_;
  std::size_t nodes_ = 0;
  std::size_t bytes_ = 0;
};

/// Lines and columns stay as they are. YAML would keep trailing blanks in a block, and so put them in messages.
std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const std::size_t left = text.size();
    const std::string_view line = take_line(text);
    plain.append(line.substr(0, line.find_last_not_of(" \t") + 1)).append(line.size() < left ? "\n" : "");
  }
  return plain;
}

std::vector<std::size_t> line_starts_in(std::string_view text) {
  std::vector<std::size_t> starts;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1)) {
    starts.push_back(end + 1);
  }
  return starts;
}

/// Faults that yaml-cpp would report obscurely, or not at all.
std::optional<Diagnostic> check_characters(const std::shared_ptr<const Source>& source) {
  const std::string_view text = source->text;
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) {
    return Diagnostic{{source, nul, 1}, "the file holds a NUL byte, as UTF-16 does", "save it as UTF-8"};
  }
  for (std::size_t start = 0; start < text.size();) {
    const auto line = text.substr(start, text.find('\n', start) - start);
    const auto content = line.find_first_not_of(" \t");
    const auto tab = line.substr(0, content).find('\t');
    if (tab != std::string_view::npos && content != std::string_view::npos && line[content] != '#') {
      return Diagnostic{{source, start + tab, 1}, "a tab is used for indentation", "YAML indents with spaces only"};
    }
    start += line.size() + 1;
  }
  return std::nullopt;
}

Diagnostic explain_syntax_error(const Span& span, const std::string& cause) {
  const std::string_view text = span.source->text;
  const auto start = text.substr(0, span.offset).rfind('\n') + 1;
  const auto line = text.substr(start, text.find('\n', start) - start);
  const auto value = line.find(": ");
  if (const auto bang = line.find(": !"); bang != std::string_view::npos) {
    return {{span.source, start + bang + 2, 1}, "a value starts with an unquoted `!`", std::string(kQuoteTheBang)};
  }
  // YAML takes it for a letter, so the fault may show only on a later line.
  for (const std::string_view pasted : {":\u00a0", "-\u00a0", "\n\u00a0"}) {
    if (const auto found = text.substr(0, start + line.size()).rfind(pasted); found != std::string_view::npos) {
      return {{span.source, found + 1, 2},
              "a no-break space, as in text from a web page",
              "type a plain space in its place"};
    }
  }
  std::string hint = "check the indentation, brackets and quotes here and just above";
  if (line.starts_with("```")) {
    hint = "remove the lines of backticks, which are Markdown";
  } else if (line.find("${") != std::string_view::npos && line.find('{') < line.find("${")) {
    hint = "inside braces, put a value that holds `${...}` in quotes";
  } else if (value != std::string_view::npos && start + value < span.offset &&
             text.substr(span.offset).starts_with(':')) {
    hint = "a value that holds `: ` must be in quotes";
  }
  return {span, "not valid YAML: " + cause, hint};
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view key) const {
  const auto found = std::ranges::find_if(entries, [key](const YamlEntry& entry) { return entry.key.text == key; });
  return found == entries.end() ? nullptr : &found->value;
}

Span YamlNode::span_within(std::size_t offset, std::size_t length) const {
  const std::string_view file = span.source->text;
  std::size_t place = span.offset;
  if (quoted && place < file.size()) {
    const bool block = file[place] == '|' || file[place] == '>';
    place = block ? std::min(file.find('\n', place), file.size()) : place + 1;
  }
  // Quoting and folding only add characters or change white space, so the others appear in the file in order.
  for (std::size_t i = 0; i <= offset && i < text.size(); ++i) {
    if (text[i] != ' ' && text[i] != '\n' && text[i] != '\t') {
      place = file.find(text[i], place);
      if (place == std::string_view::npos) {
        return span;
      }
      place += i < offset ? 1 : 0;
    }
  }
  return {span.source, place, length};
}

std::optional<YamlNode> parse_yaml(Source source, Diagnostics& diagnostics) {
  source.text = with_plain_line_ends(without_byte_order_mark(source.text));
  source.line_starts = line_starts_in(source.text);
  const auto shared = std::make_shared<const Source>(std::move(source));
  if (auto fault = check_characters(shared)) {
    diagnostics.push_back(std::move(*fault));
    return std::nullopt;
  }
  TreeBuilder builder(shared, diagnostics);
  try {
    std::istringstream stream(shared->text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
    return builder.take_root();
  } catch (const YAML::Exception& error) {
    diagnostics.push_back(explain_syntax_error(builder.span_at(error.mark, 1), error.msg));
    return std::nullopt;
  } catch (const StopParsing&) {
    return std::nullopt;
  }
}

}  // namespace tollgate
