#include "runs/card_record.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "core/file.h"
#include "core/text.h"
#include "core/yaml_document.h"
#include "policy/load/document.h"
#include "state/content_hash.h"

namespace tollgate {
namespace {

constexpr std::string_view kCardExtension = ".policy";

void append_content(const YamlNode* node, std::string& text) {
  if (node != nullptr) {
    text += fmt::format("{}{:d}{}:{}", static_cast<int>(node->kind), node->quoted, node->text.size(), node->text);
    for (const YamlNode& item : node->items) {
      append_content(&item, text);
    }
    for (const YamlEntry& entry : node->entries) {
      append_content(&entry.key, text);
      append_content(&entry.value, text);
    }
  }
  text += ';';
}

}  // namespace

std::string price_fingerprint(const PolicyFiles& files) {
  Diagnostics ignored;
  const auto top = parse_policy({"", files.policy}, files.reader(), ignored);
  std::string billing;
  append_content(top ? top->find("billing") : nullptr, billing);
  if (!top || top->find("billing") == nullptr) {
    return content_hash(billing);
  }
  std::string content = billing;
  append_content(top->find("timezone"), content);
  append_content(top->find("gpu_types"), content);
  if (const YamlNode* tables = top->find("tables"); tables != nullptr && billing.find("tables") != std::string::npos) {
    for (const auto& [name, table] : tables->entries) {
      if (billing.find(name.text) == std::string::npos) {
        continue;
      }
      append_content(&name, content);
      append_content(&table, content);
      if (const YamlNode* file = table.find("file"); file != nullptr && files.named.contains(file->text)) {
        content += files.named.at(file->text);
      }
    }
  }
  return content_hash(content);
}

Result<std::vector<RecordedCard>> list_recorded_cards(const StateFolder& folder) {
  std::vector<RecordedCard> cards;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder.cards(), error), end; file != end; file.increment(error)) {
    const auto second = parse_integer(file->path().stem().string());
    if (second && file->path().extension() == kCardExtension) {
      cards.push_back({instant_of(*second), file->path()});
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return Error{fmt::format("cannot read {}: {}", printable(folder.cards().string()), error.message())};
  }
  std::ranges::sort(cards, {}, &RecordedCard::from);
  return cards;
}

Result<> record_card(const StateFolder& folder, const PolicyFiles& files, Instant from, Instant now) {
  auto cards = list_recorded_cards(folder);
  if (!cards) {
    return cards.error();
  }
  from = std::min(from, now);
  for (; !cards->empty() && cards->back().from > now + kClockTolerance; cards->pop_back()) {
    const std::filesystem::path& path = cards->back().path;
    if (::rename(path.c_str(), std::filesystem::path(path).replace_extension(kAheadExtension).c_str()) != 0) {
      return file_error("rename", path);
    }
  }
  if (!cards->empty()) {
    const auto newest = read_packed_policy(cards->back().path);
    if (newest && price_fingerprint(*newest) == price_fingerprint(files)) {
      return {};
    }
    from = std::max(from, cards->back().from + std::chrono::seconds(1));
  }
  ::mkdir(folder.cards().c_str(), 0700);
  return replace_file(folder.cards() / fmt::format("{}{}", from.time_since_epoch().count(), kCardExtension),
                      pack_policy_files(files), std::filesystem::perms{0600});
}

}  // namespace tollgate
