#include "acct/report/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tollgate::acct {
namespace {

constexpr std::string_view kPageStyle = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2733; max-width: 58rem; margin: 2.5rem auto; padding: 0 1.2rem }
h1 { margin: 0 } h1 ~ h1 { font-size: 1.4rem; margin-top: 2.5rem } h2 { font-size: 1.1rem; margin: 2.2rem 0 .5rem } p, small, th { color: #55626f }
.totals { display: flex; flex-wrap: wrap; gap: 1rem } .totals b { font-size: 1.7rem }
.totals div { background: #eef3f8; border-radius: 8px; padding: .8rem 1.2rem } .totals small { display: block }
.warning { background: #fff4dd; border-left: 4px solid #d98e04; padding: .6rem 1rem; color: inherit }
table { width: 100%; border-collapse: collapse } th { font-weight: 500; text-align: left }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #dde3e9 } .long { overflow-wrap: anywhere }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums } .bar { width: 28% }
.legend span { margin-right: 1.2rem; white-space: nowrap; font-size: 13px } .legend i { font-style: normal } .legend { text-align: center }
svg { display: block; width: 100% } .sum { max-width: 28rem } .sum tbody tr:last-child { font-weight: 700 }
@page { size: A4; margin: 16mm }
@media print { body { font-size: 10pt; margin: 0; padding: 0 } tr, svg { break-inside: avoid } h2 { break-after: avoid } }
)css";

}  // namespace

std::string html_text(std::string_view text) {
  std::string safe;
  for (const char character : printable(text)) {
    const std::size_t special = std::string_view("<>&\"'").find(character);
    constexpr std::array<std::string_view, 5> kEntities{"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"};
    safe += special == std::string_view::npos ? std::string_view(&character, 1) : kEntities.at(special);
  }
  return safe;
}

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(R"html(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style></head><body>
<h1>{0}</h1>
{2}</body></html>
)html",
                     html_text(title), kPageStyle, body);
}

Fraction drawn_size(const Fraction& amount) { return amount.rounded_to(); }

std::int64_t scaled(const Fraction& part, const Fraction& whole, std::int64_t length) {
  return part > 0 && whole > 0
             ? (drawn_size(part) / std::max(drawn_size(whole), Fraction(1, 1'000'000)) * length).round().to_integer()
             : 0;
}

std::string html_table(const std::vector<Names>& rows, std::size_t first_number, const std::vector<Fraction>& bars) {
  const Fraction largest = bars.empty() ? 0 : std::ranges::max(bars, {}, drawn_size);
  std::string html = "<table>";
  for (std::size_t row = 0; row < rows.size(); ++row) {
    html += row == 0 ? "<thead><tr>" : "<tr>";
    for (std::size_t column = 0; column < rows[row].size(); ++column) {
      constexpr std::size_t kLongestUnbroken = 16;
      const std::string_view text_class = rows[row][column].size() > kLongestUnbroken ? R"( class="long")" : "";
      html += fmt::format("<{0}{1}>{2}</{0}>", row == 0 ? "th" : "td",
                          column >= first_number ? R"( class="number")" : text_class, html_text(rows[row][column]));
    }
    if (bars.size() > 1) {
      html += row == 0
                  ? "<th></th>"
                  : fmt::format(R"(<td class="bar"><svg height="12" {}><rect width="{}%" height="12"/></svg></td>)",
                                kChartStyle, row <= bars.size() ? scaled(bars[row - 1], largest, 100) : 0);
    }
    html += row == 0 ? "</tr></thead>\n" : "</tr>\n";
  }
  return html + "</table>\n";
}

}  // namespace tollgate::acct
