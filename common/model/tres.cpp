#include "model/tres.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

#include "core/text.h"

namespace tollgate {
namespace {

constexpr std::ptrdiff_t kMaxTresItems = 256;
constexpr std::size_t kMaxTresBytes = 16384;

/// What a count's suffix multiplies it by: 1024 for "k" and "kib", 1000 for "kb", and so on up to "p".
std::optional<std::int64_t> suffix_multiplier(std::string_view suffix) {
  if (suffix.empty()) {
    return 1;
  }
  const std::string lower = to_lower(suffix);
  const std::size_t power = std::string_view("kmgtp").find(lower.front());
  const std::string_view rest = std::string_view(lower).substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "ib" || rest == "b")) {
    return std::nullopt;
  }
  std::int64_t multiplier = 1;
  for (std::size_t step = 0; step <= power; ++step) {
    multiplier *= rest == "b" ? 1000 : 1024;
  }
  return multiplier;
}

/// Nothing for text that is no count, such as the type "2g.10gb".
Result<std::optional<std::int64_t>> read_tres_count(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto multiplier = digits == 0 ? std::nullopt : suffix_multiplier(text.substr(digits));
  if (!multiplier) {
    return std::optional<std::int64_t>();
  }
  std::int64_t count = 0;
  if (std::from_chars(text.data(), text.data() + digits, count).ec != std::errc() ||
      __builtin_mul_overflow(count, *multiplier, &count)) {
    return Error{"its count is too large"};
  }
  return std::optional(count);
}

/// Takes `kind` and the separator after it off the front of `text`, if they are there.
bool take_kind(std::string_view& text, std::string_view kind) {
  if (!text.starts_with(kind) || text.find_first_of("/:", kind.size()) != kind.size()) {
    return false;
  }
  text.remove_prefix(kind.size() + 1);
  return true;
}

Result<TresItem> read_tres_item(std::string_view text) {
  TresItem item;
  if (!take_kind(text, "gres")) {
    // Slurm searches for its prefix anywhere in the text, not only where an entry starts.
    if (text.find("gres") != std::string_view::npos) {
      return Error{"Slurm would read what follows `gres` as a generic resource"};
    }
    if (take_kind(text, "license")) {
      item.kind = "license";
    } else if (text.starts_with("cpu=") || text.starts_with("cpu:")) {
      item.kind = "cpu";
    }
  }

  const std::size_t equals = text.rfind('=');
  const std::size_t last = equals != std::string_view::npos ? equals : text.rfind(':');
  if (last != std::string_view::npos) {
    const auto count = read_tres_count(text.substr(last + 1));
    if (!count) {
      return count.error();
    }
    if (*count) {
      item.count = **count;
      text = text.substr(0, last);
    } else if (last == equals || item.kind != "gres" || text.find(':') != last || last + 1 == text.size()) {
      return Error{"it does not end in a count"};
    }
  }

  const std::size_t colon = text.find(':');
  item.name = text.substr(0, colon);
  if (colon != std::string_view::npos) {
    item.type = text.substr(colon + 1);
    if (item.kind != "gres" || item.type.empty()) {
      return Error{"it has a `:` too many"};
    }
    if (item.type.find('=') != std::string::npos) {
      return Error{"it has a `=` too many"};
    }
  }
  if (item.name.empty() || item.name.find_first_of("/= \t\r\n") != std::string::npos ||
      item.name.find_first_not_of("0123456789") == std::string::npos) {
    return Error{"it does not start with a resource's name"};
  }
  if (item.kind == "cpu") {
    item.name.clear();
  }
  return item;
}

}  // namespace

Result<TresList> parse_tres_list(std::string_view text) {
  if (text.size() > kMaxTresBytes || std::ranges::count(text, ',') >= kMaxTresItems) {
    return Error{fmt::format("a list may name at most {} resources, in {} characters", kMaxTresItems, kMaxTresBytes)};
  }
  TresList list;
  while (!text.empty()) {
    const std::string_view entry = take_until(text, ',');
    if (entry.empty() || entry == "gres/" || entry == "gres:") {
      continue;
    }
    auto item = read_tres_item(entry);
    if (!item) {
      return Error{fmt::format("cannot read the resource `{}`: {}", printable(entry), item.error().message),
                   "write NAME[:TYPE][:COUNT], such as gpu:a100:2"};
    }
    if (item->count == 0) {
      continue;
    }
    const auto same = std::ranges::find_if(list, [&](const TresItem& other) {
      return other.kind == item->kind && other.name == item->name && other.type == item->type;
    });
    if (same != list.end()) {
      same->count = item->count;
    } else {
      list.push_back(std::move(*item));
    }
  }
  return list;
}

std::string format_tres_list(const TresList& list, std::string_view gres_prefix) {
  std::string text;
  for (const TresItem& item : list) {
    if (!text.empty()) {
      text += ',';
    }
    if (item.kind == "cpu") {
      text += "cpu=";
    } else if (item.kind != "gres") {
      text.append(item.kind).append("/").append(item.name).append(":");
    } else if (item.type.empty()) {
      text.append(gres_prefix).append(item.name).append(":");
    } else {
      text.append(gres_prefix).append(item.name).append(":").append(item.type).append(":");
    }
    text += std::to_string(item.count);
  }
  return text;
}

std::int64_t count_gpus(const TresList& list) {
  std::int64_t total = 0;
  for (const TresItem& item : list) {
    if (item.is_gpu() && __builtin_add_overflow(total, item.count, &total)) {
      return std::numeric_limits<std::int64_t>::max();
    }
  }
  return total;
}

}  // namespace tollgate
