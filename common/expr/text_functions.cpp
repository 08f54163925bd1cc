// CEL's functions on text and lists. Positions and lengths count characters, not bytes.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/work.h"
#include "expr/functions.h"

namespace tollgate {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

std::int64_t count_characters(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::size_t byte_of_character(std::string_view text, const Fraction& position) {
  std::int64_t left = position.to_integer();
  for (std::size_t at = 0; at <= text.size() && left >= 0; ++at) {
    if ((at == text.size() || starts_character(text[at])) && left-- == 0) {
      return at;
    }
  }
  throw EvaluationError(fmt::format("position {} is outside the text", position.exact()));
}

/// In linear time, since a script can be megabytes.
std::size_t find_piece(std::string_view text, std::string_view piece, std::size_t from = 0) {
  if (piece.empty() || text.empty()) {
    return piece.empty() ? from : kNowhere;
  }
  const void* found = ::memmem(text.data() + from, text.size() - from, piece.data(), piece.size());
  return found == nullptr ? kNowhere : static_cast<const char*>(found) - text.data();
}

/// Unlike rfind, it takes linear time.
std::size_t find_last_piece(std::string_view text, std::string_view piece) {
  const std::size_t from_end =
      find_piece(std::string(text.rbegin(), text.rend()), std::string(piece.rbegin(), piece.rend()));
  return from_end == kNowhere ? kNowhere : text.size() - from_end - piece.size();
}

Value position_found(std::string_view text, std::size_t byte) {
  return byte == kNowhere ? std::int64_t{-1} : count_characters(text.substr(0, byte));
}

Value substring_of(const Call& call) {
  const std::string_view text = call[0].text();
  const std::size_t start = byte_of_character(text, call[1].number());
  const std::size_t end = call.arguments.size() > 2 ? byte_of_character(text, call[2].number()) : text.size();
  return std::string(text.substr(start, std::max(start, end) - start));
}

Value character_of(const Call& call) {
  const std::string_view rest = call[0].text().substr(byte_of_character(call[0].text(), call[1].number()));
  return std::string(rest.substr(0, rest.empty() ? 0 : byte_of_character(rest, 1)));
}

Names pieces_between(std::string_view text, std::string_view separator) {
  if (separator.empty()) {
    throw EvaluationError("the text to look for is empty");
  }
  Names pieces;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = find_piece(text, separator, start)) != kNowhere; start = end + separator.size()) {
    spend(Work::piece);
    pieces.emplace_back(text.substr(start, end - start));
  }
  pieces.emplace_back(text.substr(start));
  return pieces;
}

Value joined_by(const Names& pieces, std::string_view separator) {
  spend(Work::copied_text, pieces.size() * separator.size());
  return join(pieces, separator);
}

Value nearest_item(const Call& call) {
  const std::string_view word = call[0].text();
  const Names items = call[1].names();
  for (const std::string& item : items) {
    // A word of twice the length is ruled out unread.
    spend(Work::spelling, std::min(word.size(), 2 * item.size()) * item.size());
  }
  return nearest(word, items).value_or("");
}

Value upper_ascii(const Call& call) {
  std::string text(call[0].text());
  std::ranges::transform(text, text.begin(),
                         [](char byte) { return byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte; });
  return text;
}

Value size_of(const Call& call) {
  return count_characters(call[0].text()) + std::ssize(call[0].list()) + std::ssize(call[0].map());
}

Value both_lists(const Call& call) {
  Value::List items = call[0].list();
  items.insert(items.end(), call[1].list().begin(), call[1].list().end());
  return items;
}

}  // namespace

void add_text_functions(std::vector<Function>& functions) {
  const Type text = Type::text;
  const Type texts = Type::list_of(text);
  const Type any_list = Type::list_of(Type::any);
  const auto add = [&](std::string_view name, std::vector<Type> parameters, const Type& result,
                       Value (*run)(const Call&), std::string_view help = {}) {
    functions.push_back({name, std::move(parameters), result, run, help});
  };
  add("+", {text, text}, text,
      [](const Call& call) -> Value { return std::string(call[0].text()).append(call[1].text()); });
  add("+", {any_list, any_list}, any_list, both_lists);
  add("size", {text}, Type::number, size_of, "`size(x)`: the characters of text, or the items of a list or map");
  add("size", {any_list}, Type::number, size_of);
  add("size", {Type::map_of(Type::any)}, Type::number, size_of);
  add(
      "contains", {text, text}, Type::boolean,
      [](const Call& call) -> Value { return find_piece(call[0].text(), call[1].text()) != kNowhere; },
      "`text.contains(piece)`");
  add(
      "startsWith", {text, text}, Type::boolean,
      [](const Call& call) -> Value { return call[0].text().starts_with(call[1].text()); }, "`text.startsWith(piece)`");
  add(
      "endsWith", {text, text}, Type::boolean,
      [](const Call& call) -> Value { return call[0].text().ends_with(call[1].text()); }, "`text.endsWith(piece)`");
  add(
      "indexOf", {text, text}, Type::number,
      [](const Call& call) { return position_found(call[0].text(), find_piece(call[0].text(), call[1].text())); },
      "`text.indexOf(piece)`: from 0, or -1");
  add(
      "lastIndexOf", {text, text}, Type::number,
      [](const Call& call) { return position_found(call[0].text(), find_last_piece(call[0].text(), call[1].text())); },
      "`text.lastIndexOf(piece)`");
  add("charAt", {text, Type::number}, text, character_of, "`text.charAt(position)`");
  add("substring", {text, Type::number}, text, substring_of, "`text.substring(start)`, `text.substring(start, end)`");
  add("substring", {text, Type::number, Type::number}, text, substring_of);
  add(
      "lowerAscii", {text}, text, [](const Call& call) -> Value { return to_lower(call[0].text()); },
      "`text.lowerAscii()`");
  add("upperAscii", {text}, text, upper_ascii, "`text.upperAscii()`");
  add(
      "trim", {text}, text, [](const Call& call) -> Value { return std::string(trim(call[0].text())); },
      "`text.trim()`");
  add(
      "replace", {text, text, text}, text,
      [](const Call& call) { return joined_by(pieces_between(call[0].text(), call[1].text()), call[2].text()); },
      "`text.replace(piece, replacement)`: every one");
  add(
      "split", {text, text}, texts,
      [](const Call& call) -> Value { return pieces_between(call[0].text(), call[1].text()); },
      "`text.split(separator)`");
  add("join", {texts}, text, [](const Call& call) -> Value { return join(call[0].names(), ""); });
  add(
      "join", {texts, text}, text, [](const Call& call) { return joined_by(call[0].names(), call[1].text()); },
      "`list.join(separator)`");
  add("nearest", {text, texts}, text, nearest_item,
      "`nearest(word, list)`: the item that the word most likely misspells; empty if none is close");
}

}  // namespace tollgate
