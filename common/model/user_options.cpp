#include "model/user_options.h"

#include <fmt/format.h>

#include "core/text.h"
#include "core/units.h"

namespace tollgate {
namespace {

constexpr std::size_t kLongestOptionValue = 64;

Result<Fraction> parse_max_cost(std::string_view text) {
  auto amount = parse_fraction(text);
  if (!amount || amount->numerator() < 0) {
    return Error{fmt::format("`{}` is not an amount", printable(text)),
                 "write a number in the site's unit, such as `500`, `2.5` or `1/7`"};
  }
  return amount;
}

Result<Fraction> parse_gpu_memory(std::string_view text) {
  auto size = parse_size(text);
  if (size && size->numerator() <= 0) {
    return Error{"the size must be more than 0", "write it like `10G`"};
  }
  return size;
}

}  // namespace

Result<> UserOptions::set(std::string_view name, std::string_view value) {
  quote = quote || name == kQuoteOption;
  const bool is_cost = name == kMaxCostOption;
  if (!is_cost && name != kGpuMemOption) {
    return {};
  }
  if (value.size() > kLongestOptionValue) {
    return Error{fmt::format("--{}: the value is longer than {} characters", name, kLongestOptionValue)};
  }
  const Result<Fraction> amount = is_cost ? parse_max_cost(value) : parse_gpu_memory(value);
  if (!amount) {
    return Error{fmt::format("--{}: {}", name, amount.error().message), amount.error().hint};
  }
  (is_cost ? max_cost : gpu_memory) = *amount;
  return {};
}

}  // namespace tollgate
