#include "model/hostlist.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "core/work.h"

namespace tollgate {
namespace {

constexpr std::string_view kHostDigits = "0123456789";
constexpr std::string_view kHostSeparators = ", \t\r\n";
constexpr std::size_t kMaxHostDigits = 18;
constexpr std::size_t kMaxHostPattern = 255;

struct HostSpan {
  std::int64_t first;
  std::int64_t last;
  std::size_t width;
};

/// Text and the bracket after it, if there is one: "rack[1-2]n[01-10]" has two.
struct HostPiece {
  std::string_view text;
  std::vector<HostSpan> spans;
};

struct HostPattern {
  std::vector<HostPiece> pieces;
  std::size_t hosts = 1;
};

std::optional<std::int64_t> host_number(std::string_view text) {
  if (text.size() > kMaxHostDigits || text.find_first_not_of(kHostDigits) != std::string_view::npos) {
    return std::nullopt;
  }
  return parse_integer(text);
}

Result<std::vector<HostSpan>> read_host_spans(std::string_view text) {
  std::vector<HostSpan> spans;
  for (const std::string& span : split(text, ',')) {
    const std::size_t dash = span.find('-');
    const std::string low = span.substr(0, dash);
    const auto first = host_number(low);
    const auto last = dash == std::string::npos ? first : host_number(span.substr(dash + 1));
    if (!first || !last || *last < *first) {
      return Error{fmt::format("`{}` is neither a number nor a rising range", printable(span))};
    }
    spans.push_back({*first, *last, low.size()});
  }
  if (spans.empty()) {
    return Error{"a bracket is empty"};
  }
  return spans;
}

/// Takes one name, with its brackets, off the front of `text`.
Result<HostPattern> take_host_pattern(std::string_view& text) {
  HostPattern pattern;
  std::size_t length = 0;
  while (!text.empty() && kHostSeparators.find(text.front()) == std::string_view::npos) {
    HostPiece piece{text.substr(0, text.find_first_of("[], \t\r\n")), {}};
    text.remove_prefix(piece.text.size());
    length += piece.text.size() + 1;
    if (length > kMaxHostPattern) {
      return Error{fmt::format("a name is longer than {} characters", kMaxHostPattern)};
    }
    if (text.starts_with('[') || text.starts_with(']')) {
      const std::size_t close = text.find(']');
      if (close == 0 || close == std::string_view::npos) {
        return Error{"its brackets do not pair up"};
      }
      auto spans = read_host_spans(text.substr(1, close - 1));
      if (!spans) {
        return spans.error();
      }
      piece.spans = std::move(*spans);
      text.remove_prefix(close + 1);

      std::size_t choices = 0;
      for (const HostSpan& span : piece.spans) {
        choices = std::min(choices + static_cast<std::size_t>(span.last - span.first) + 1, kMaxHosts + 1);
      }
      pattern.hosts = std::min(pattern.hosts * choices, kMaxHosts + 1);
    }
    pattern.pieces.push_back(std::move(piece));
  }
  return pattern;
}

Names expand_host_pattern(const HostPattern& pattern) {
  Names names{""};
  for (const HostPiece& piece : pattern.pieces) {
    Names longer;
    const auto add = [&](std::string name) {
      spend(Work::host, name.size());
      longer.push_back(std::move(name));
    };
    for (const std::string& start : names) {
      if (piece.spans.empty()) {
        add(start + std::string(piece.text));
      }
      for (const HostSpan& span : piece.spans) {
        for (std::int64_t number = span.first; number <= span.last; ++number) {
          add(fmt::format("{}{}{:0{}}", start, piece.text, number, span.width));
        }
      }
    }
    names = std::move(longer);
  }
  return names;
}

Result<Names> expand_hosts(std::string_view text) {
  spend(Work::host_list, text.size());
  std::vector<HostPattern> patterns;
  std::size_t hosts = 0;
  for (std::size_t start = 0; (start = text.find_first_not_of(kHostSeparators)) != std::string_view::npos;) {
    text.remove_prefix(start);
    auto pattern = take_host_pattern(text);
    if (!pattern) {
      return pattern.error();
    }
    hosts += pattern->hosts;
    if (hosts > kMaxHosts) {
      return Error{fmt::format("it names more than {} nodes", kMaxHosts)};
    }
    patterns.push_back(std::move(*pattern));
  }
  Names names;
  names.reserve(hosts);
  for (const HostPattern& pattern : patterns) {
    std::ranges::move(expand_host_pattern(pattern), std::back_inserter(names));
  }
  return names;
}

/// A name split before its trailing digits, of which it may have none.
struct NumberedHost {
  std::string_view prefix;
  std::string_view digits;

  explicit NumberedHost(std::string_view name) {
    const std::size_t start = name.find_last_not_of(kHostDigits) + 1;
    prefix = name.size() - start > kMaxHostDigits ? name : name.substr(0, start);
    digits = name.substr(prefix.size());
  }
  [[nodiscard]] auto order() const { return std::tuple(prefix, digits.size(), digits); }
  [[nodiscard]] bool shares_bracket_with(const NumberedHost& other) const {
    return prefix == other.prefix && !digits.empty() && !other.digits.empty();
  }
};

}  // namespace

Result<Names> expand_hostlist(std::string_view text) {
  auto names = expand_hosts(text);
  if (!names) {
    constexpr std::size_t kShown = 80;
    return Error{fmt::format("cannot read the node list `{}{}`: {}", printable(text.substr(0, kShown)),
                             text.size() > kShown ? "..." : "", names.error().message),
                 "write it like c[01-04,07],m1"};
  }
  return names;
}

void spend_on_hosts(const Names& names) {
  for (const std::string& name : names) {
    spend(Work::sorted_host, name.size());
  }
}

std::string compress_hostlist(const Names& names) {
  spend_on_hosts(names);
  std::vector<NumberedHost> hosts(names.begin(), names.end());
  std::ranges::sort(hosts, {}, &NumberedHost::order);
  hosts.erase(std::ranges::unique(hosts, {}, &NumberedHost::order).begin(), hosts.end());

  Names patterns;
  for (std::size_t begin = 0, end = 0; begin < hosts.size(); begin = end) {
    end = begin + 1;
    while (end < hosts.size() && hosts[end].shares_bracket_with(hosts[begin])) {
      ++end;
    }
    if (end == begin + 1) {
      patterns.push_back(fmt::format("{}{}", hosts[begin].prefix, hosts[begin].digits));
      continue;
    }
    Names spans;
    for (std::size_t first = begin, last = begin; first < end; first = ++last) {
      const std::string_view low = hosts[first].digits;
      while (last + 1 < end &&
             hosts[last + 1].digits == fmt::format("{:0{}}", *host_number(hosts[last].digits) + 1, low.size())) {
        ++last;
      }
      spans.push_back(first == last ? std::string(low) : fmt::format("{}-{}", low, hosts[last].digits));
    }
    patterns.push_back(fmt::format("{}[{}]", hosts[begin].prefix, join(spans, ",")));
  }
  return join(patterns, ",");
}

}  // namespace tollgate
