#include "acct/report/amounts.h"

#include <algorithm>
#include <numeric>

namespace tollgate::acct {

std::string format_amount(const Fraction& amount, int places) {
  std::string text = places == 0 ? amount.round().exact() : amount.decimal(places);
  const std::size_t point = std::min(text.find('.'), text.size());
  if (places > 0) {
    text.resize(point + 1 + places, '0');
    text[point] = '.';
  }
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  for (std::size_t group_end = point; group_end > sign + 3; group_end -= 3) {
    text.insert(group_end - 3, ",");
  }
  return text;
}

int decimals_for(const std::vector<Fraction>& amounts) {
  const auto any_reaches = [&amounts](const Fraction& least) {
    return std::ranges::any_of(amounts, [&](const Fraction& amount) {
      const Fraction near = amount.rounded_to();
      return near >= least || -near >= least;
    });
  };
  if (any_reaches(1) || !any_reaches({1, 1'000'000})) {
    return 2;
  }
  return any_reaches({1, 100}) ? 4 : 6;
}

std::vector<Fraction> rounded_to_add_up(const std::vector<Fraction>& amounts, const Fraction& total, int places) {
  // As many as any sum can be printed with.
  constexpr int kFinePlaces = 7;
  const Fraction step = *parse_fraction("1e-" + std::to_string(places));
  std::vector<Fraction> rounded;
  std::vector<Fraction> cut_off;
  Fraction missing = total.rounded_to(places);
  for (const Fraction& amount : amounts) {
    const Fraction fine = amount.rounded_to(kFinePlaces);
    rounded.push_back((fine / step).floor() * step);
    cut_off.push_back(fine - rounded.back());
    missing += -rounded.back();
  }
  std::vector<std::size_t> order(amounts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return cut_off[index]; });
  for (auto index = order.begin(); index != order.end() && missing > 0; ++index, missing += -step) {
    rounded[*index] += step;
  }
  return rounded;
}

}  // namespace tollgate::acct
