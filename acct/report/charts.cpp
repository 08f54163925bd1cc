#include "acct/report/charts.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "acct/report/amounts.h"
#include "acct/report/html.h"

namespace tollgate::acct {
namespace {

constexpr std::int64_t kPlotLeft = 90;
constexpr std::int64_t kPlotWidth = 770;
constexpr std::int64_t kPlotHeight = 160;
constexpr std::int64_t kPlotBottom = kPlotHeight + 14;
/// They can be told apart with the common kinds of colour blindness. The last is for the rest.
constexpr std::array<std::string_view, 7> kColours{"#2f6fad", "#e69f00", "#009e73", "#cc79a7",
                                                   "#56b4e9", "#d55e00", "#a9b3bd"};

std::string svg_of(const std::string& title, std::int64_t height, const std::string& marks) {
  return fmt::format(R"(<svg viewBox="0 0 900 {}" role="img" aria-label="{}" {}>{}</svg>)"
                     "\n",
                     height, html_text(title), kChartStyle, marks);
}

std::string label_at(std::int64_t x, std::int64_t y, std::string text, std::string_view anchor = "middle") {
  static const RE2 kLongLabel("(?s)^(.{22}).{3,}");
  if (anchor != "start") {
    RE2::Replace(&text, kLongLabel, "\\1...");
  }
  return fmt::format(R"(<text x="{}" y="{}" text-anchor="{}" fill="#55626f">{}</text>)", x, y, anchor, html_text(text));
}

std::string box_at(std::int64_t x, std::int64_t y, std::int64_t width, std::int64_t height, std::string_view colour) {
  return fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)", x, y, width, height, colour);
}

std::string short_amount(const Fraction& amount, const Fraction& largest) {
  return format_amount(amount, largest >= 100 ? 0 : decimals_for({largest}));
}

/// A line across the plot, which goes up to `top`.
std::string level_line(const Fraction& level, const Fraction& top) {
  const std::int64_t y = kPlotBottom - scaled(level, top, kPlotHeight);
  return box_at(kPlotLeft, y, kPlotWidth, 1, "#dde3e9") +
         label_at(kPlotLeft - 8, y + 4, short_amount(level, top), "end");
}

using Series = std::pair<std::string, std::map<std::string, Fraction>>;

/// The largest first.
std::vector<Series> series_to_draw(const std::map<std::string, std::map<std::string, Fraction>>& amounts) {
  std::vector<Series> all(amounts.begin(), amounts.end());
  const auto total_of = [](const Series& it) {
    Fraction total;
    std::ranges::for_each(it.second, [&](const auto& amount) { total += amount.second; });
    return total;
  };
  std::erase_if(all, [&](const Series& it) { return total_of(it) == 0; });
  std::ranges::stable_sort(all, std::greater(), total_of);
  if (all.size() > kColours.size()) {
    Series rest{fmt::format("{} others", all.size() - kColours.size() + 1), {}};
    for (; all.size() >= kColours.size(); all.pop_back()) {
      std::ranges::for_each(all.back().second, [&](const auto& amount) { rest.second[amount.first] += amount.second; });
    }
    all.push_back(std::move(rest));
  }
  return all;
}

}  // namespace

std::string stacked_columns(const std::string& title, const Names& times,
                            const std::map<std::string, std::map<std::string, Fraction>>& amounts) {
  constexpr std::int64_t kMostLabels = 9;
  const std::vector<Series> all = series_to_draw(amounts);
  std::vector<std::vector<Fraction>> heights;
  Fraction top;
  for (const std::string& time : times) {
    std::vector<Fraction>& stack = heights.emplace_back(1);
    for (const auto& [name, by_time] : all) {
      stack.push_back(stack.back() + std::max<Fraction>(by_time.contains(time) ? by_time.at(time) : 0, 0));
    }
    top = std::max(top, stack.back());
  }
  if (top == 0) {
    return "";
  }
  std::string marks = level_line(0, top) + level_line(top / 2, top) + level_line(top, top);
  const std::int64_t count = std::ssize(times);
  const std::int64_t width = std::clamp<std::int64_t>(kPlotWidth * 3 / (4 * count), 1, 80);
  for (std::int64_t index = 0; index < count; ++index) {
    const std::int64_t middle = kPlotLeft + ((2 * index + 1) * kPlotWidth / (2 * count));
    for (std::size_t part = 0; part < all.size(); ++part) {
      const std::int64_t low = scaled(heights[index][part], top, kPlotHeight);
      const std::int64_t high = scaled(heights[index][part + 1], top, kPlotHeight);
      marks +=
          high == low ? "" : box_at(middle - (width / 2), kPlotBottom - high, width, high - low, kColours.at(part));
    }
    marks +=
        index % ((count + kMostLabels - 1) / kMostLabels) == 0 ? label_at(middle, kPlotBottom + 18, times[index]) : "";
  }
  std::string legend;
  for (std::size_t part = 0; part < all.size(); ++part) {
    legend += fmt::format(R"(<span><i style="color:{}">&#9632;</i> {}</span> )", kColours.at(part),
                          html_text(all[part].first));
  }
  return fmt::format(R"(<h2>{}</h2>{}<div class="legend">{}</div>)", html_text(title),
                     svg_of(title, kPlotBottom + 24, marks), legend);
}

std::string meters(const std::string& title, const std::vector<Meter>& all) {
  constexpr std::int64_t kRow = 22;
  constexpr std::int64_t kLeft = 180;
  constexpr std::int64_t kWidth = 470;
  std::string marks;
  std::int64_t y = 4;
  for (const auto& [name, used, granted, time_passed] : all) {
    const bool is_out = used >= granted;
    marks += label_at(kLeft - 8, y + 12, name, "end") + box_at(kLeft, y, kWidth, 15, "#e6ebf0");
    marks +=
        box_at(kLeft, y, is_out ? kWidth : scaled(used, granted, kWidth), 15, is_out ? "#d55e00" : kColours.front());
    marks += time_passed >= 0 ? box_at(kLeft + scaled(time_passed, 1, kWidth) - 1, y - 2, 2, 19, "#1c2733") : "";
    marks += label_at(kLeft + kWidth + 8, y + 12,
                      fmt::format("{}{} of {}", granted > 0 ? fmt::format("{}%: ", scaled(used, granted, 100)) : "",
                                  short_amount(used, granted), short_amount(granted, granted)),
                      "start");
    y += kRow;
  }
  return all.empty() ? "" : fmt::format("<h2>{}</h2>{}", html_text(title), svg_of(title, y, marks));
}

std::string award_chart(const AwardCourse& course, const TimeZone& zone) {
  constexpr std::int64_t kLabels = 4;
  const Instant last = course.to == Instant::max() ? course.used.back().first : course.to;
  const std::int64_t span = std::max<std::int64_t>((last - course.from).count(), 1);
  Fraction top = drawn_size(course.size);
  std::string points;
  for (const auto& [time, used] : course.used) {
    top = std::max(top, drawn_size(used));
  }
  for (const auto& [time, used] : course.used) {
    points += fmt::format("{},{} ", kPlotLeft + scaled((time - course.from).count(), span, kPlotWidth),
                          kPlotBottom - scaled(used, top, kPlotHeight));
  }
  std::string marks = level_line(0, top) + (course.size > 0 ? level_line(course.size, top) : "");
  for (std::int64_t index = 0; index <= kLabels; ++index) {
    const Instant time = course.from + std::chrono::seconds((span - 1) * index / kLabels);
    marks +=
        label_at(kPlotLeft + (kPlotWidth * index / kLabels), kPlotBottom + 18, cctz::format("%Y-%m-%d", time, zone));
  }
  if (course.to != Instant::max()) {
    marks += fmt::format(R"(<path d="M{} {}l{} {}" stroke="#8a96a3" stroke-width="1.5" stroke-dasharray="5 4"/>)",
                         kPlotLeft, kPlotBottom, kPlotWidth, -scaled(course.size, top, kPlotHeight));
  }
  marks += fmt::format(R"(<polyline points="{}" fill="none" stroke="#2f6fad" stroke-width="2.5"/>)", points);
  return svg_of("Use over the award's time", kPlotBottom + 24, marks);
}

}  // namespace tollgate::acct
