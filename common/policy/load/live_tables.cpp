#include "policy/load/live_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

#include "core/units.h"
#include "policy/load/load.h"
#include "policy/load/load_tables.h"

namespace tollgate {
namespace {

std::string first_error_in(const Diagnostics& diagnostics) {
  const Diagnostic& error = *std::ranges::find(diagnostics, Severity::error, &Diagnostic::severity);
  return fmt::format("{}:{}: {}", error.span.source->name, error.span.line(), error.message);
}

/// A text that a live table may get.
struct TableOffer {
  const LiveTable* table;
  std::string text;
  TypedValue content;
};

Result<TableOffer> parse_offer(const LiveTable& table, Result<std::string> text, const TimeZone& zone) {
  if (!text) {
    return text.error();
  }
  Diagnostics diagnostics;
  TypedValue content;
  try {
    content = parse_table_file({table.file, *text}, zone, diagnostics);
  } catch (const std::exception& error) {
    return Error{fmt::format("{}: {}", table.file, error.what())};
  }
  if (has_errors(diagnostics)) {
    return Error{first_error_in(diagnostics)};
  }
  if (content.value.is_null()) {
    return Error{table.file + " is empty"};
  }
  // Rows come and go, so a rule may name one that is not there now.
  if (content.type.is(Type::map) && content.type.element() != nullptr) {
    content.type = Type::map_of(*content.type.element());
  }
  return TableOffer{&table, std::move(*text), std::move(content)};
}

class TableFiller {
 public:
  TableFiller(const std::shared_ptr<const Policy>& bare, const ReadNamedFile& read_named_file)
      : source_(bare->source), read_(&read_named_file), filled_{bare, {}, {}} {}

  /// Takes all the offers, or none if the rules do not compile with them.
  Result<> take(const std::vector<TableOffer>& offers) {
    if (offers.empty()) {
      return {};
    }
    LiveContent content = content_;
    for (const TableOffer& offer : offers) {
      content[offer.table->name] = offer.content;
    }
    Diagnostics diagnostics;
    std::shared_ptr<const Policy> policy;
    try {
      policy = load_policy({source_->name, source_->text}, *read_, diagnostics, content);
    } catch (const std::exception& error) {
      return Error{fmt::format("{}: {}", offers.front().table->file, error.what())};
    }
    if (!policy) {
      return Error{fmt::format("{} does not fit {}", offers.front().table->file, first_error_in(diagnostics))};
    }
    content_ = std::move(content);
    filled_.policy = std::move(policy);
    for (const TableOffer& offer : offers) {
      filled_.texts[offer.table->file] = offer.text;
    }
    return {};
  }

  void take_last_good(const LiveTable& table, const LiveTexts& last_good, const TimeZone& zone) {
    if (const auto text = last_good.find(table.file); text != last_good.end()) {
      if (const auto offer = parse_offer(table, text->second, zone)) {
        static_cast<void>(take({*offer}));  // after an edit to the rules it may fit no longer
      }
    }
  }

  void note_fault(const LiveTable& table, const Error& cause) {
    filled_.faults[table.file] =
        printable(fmt::format("live table `{}`: {}; {}", table.name, cause.text(),
                              content_.contains(table.name) ? "the last good one stands"
                                                            : "until it is good, rules that need it are skipped"));
  }

  FilledPolicy result() && { return std::move(filled_); }

 private:
  std::shared_ptr<const Source> source_;
  const ReadNamedFile* read_;
  LiveContent content_;
  FilledPolicy filled_;
};

}  // namespace

FilledPolicy fill_live_tables(const std::shared_ptr<const Policy>& bare, const ReadNamedFile& read_named_file,
                              const ReadLiveTable& read_live_table, const LiveTexts& last_good) {
  std::vector<TableOffer> offers;
  std::vector<std::pair<const LiveTable*, Error>> faults;
  for (const LiveTable& table : bare->live_tables) {
    if (auto offer = parse_offer(table, read_live_table(table), bare->zone)) {
      offers.push_back(std::move(*offer));
    } else {
      faults.emplace_back(&table, offer.error());
    }
  }
  TableFiller filler(bare, read_named_file);
  if (faults.empty() && filler.take(offers)) {
    return std::move(filler).result();
  }
  // The last good ones go first, so that a clash between two tables is blamed on the one that has changed.
  for (const LiveTable& table : bare->live_tables) {
    filler.take_last_good(table, last_good, bare->zone);
  }
  for (const TableOffer& offer : offers) {
    if (const Result<> taken = filler.take({offer}); !taken) {
      faults.emplace_back(offer.table, taken.error());
    }
  }
  for (const auto& [table, cause] : faults) {
    filler.note_fault(*table, cause);
  }
  return std::move(filler).result();
}

Result<> check_age(const LiveTable& table, Instant written, Instant now) {
  if (table.max_age && now - written > *table.max_age) {
    return Error{fmt::format("{} is older than its `max_age` of {}: it was written at {}", table.file,
                             format_duration(*table.max_age), format_instant(written))};
  }
  return {};
}

}  // namespace tollgate
