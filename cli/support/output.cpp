#include "cli/support/output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

namespace tollgate::cli {

void print_json(const Json& json) { fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace)); }

void print_document(bool as_json, const std::string& format, const std::string& text) {
  if (as_json) {
    print_json({{format, text}});
  } else {
    fmt::print("{}", text);
  }
}

void print_diagnostics(const Diagnostics& diagnostics) {
  std::fflush(stdout);
  fmt::print(stderr, "{}", render(diagnostics));
}

void print_note(std::string_view text) {
  std::fflush(stdout);
  fmt::print(stderr, "tollgate: note: {}\n", text);
}

void print_table(const std::vector<Names>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const Names& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const Names& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += fmt::format("{:{}}  ", printable(row[column]), widths[column]);
    }
    fmt::print("{}{}\n", indent, line.erase(line.find_last_not_of(' ') + 1));
  }
}

std::string requests_by_user(const std::map<std::string, std::size_t>& counts) {
  constexpr std::size_t kMostUsersNamed = 10;
  std::vector<std::pair<std::string, std::size_t>> users(counts.begin(), counts.end());
  std::ranges::stable_sort(users, std::greater(), [](const auto& user) { return user.second; });
  std::size_t total = 0;
  Names named;
  for (const auto& [user, count] : users) {
    total += count;
    if (named.size() <= kMostUsersNamed) {
      named.push_back(named.size() < kMostUsersNamed ? fmt::format("{} {}", printable(user), count) : "...");
    }
  }
  return fmt::format("{} of {}: {}", counted(total, "request"), counted(users.size(), "user"), join(named, ", "));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Json number_json(const Fraction& number) { return Json::parse(number.decimal()); }

Json value_json(const Value& value, const Type& type, const TimeZone& zone) {
  if (value.is_null()) {
    return nullptr;
  }
  if (value.is_list()) {
    Json items = Json::array();
    for (const Value& item : value.list()) {
      items.push_back(value_json(item, type.element() != nullptr ? *type.element() : Type(), zone));
    }
    return items;
  }
  if (value.is_map()) {
    Json entries = Json::object();
    for (const auto& [key, entry] : value.map()) {
      const Type* entry_type = type.members() != nullptr ? type.member(key) : type.element();
      entries[key] = value_json(entry, entry_type != nullptr ? *entry_type : Type(), zone);
    }
    return entries;
  }
  if (type.is(Type::timestamp)) {
    return format_instant(instant_of(value.number().to_integer()), zone);
  }
  if (value.is_number()) {
    return type.is(Type::duration) ? Json(format_value(value, type)) : number_json(value.number());
  }
  return value.is_text() ? Json(value.text()) : Json(value.truth());
}

Json diagnostics_json(const Diagnostics& diagnostics) {
  Json list = Json::array();
  for (const Diagnostic& diagnostic : diagnostics) {
    Json entry = {{"severity", diagnostic.severity() == Severity::error ? "error" : "warning"},
                  {"id", diagnostic.id ? Json(diagnostic.id->text()) : Json()},
                  {"message", diagnostic.message},
                  {"hint", diagnostic.hint}};
    if (const Span& span = diagnostic.span; span.source) {
      entry.update({{"file", span.source->name}, {"line", span.line()}, {"column", span.column()}});
    }
    list.push_back(std::move(entry));
  }
  return list;
}

}  // namespace tollgate::cli
