#include "budget/balances_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace tollgate {
namespace {

using FileJson = nlohmann::ordered_json;

std::string as_line(const FileJson& json) {
  return json.dump(-1, ' ', false, FileJson::error_handler_t::replace) + '\n';
}

std::int64_t second_of(Instant instant) { return instant.time_since_epoch().count(); }

Instant instant_in(const FileJson& json) { return instant_of(json.get<std::int64_t>()); }

template <typename T>
T checked(Result<T> result) {
  if (!result) {
    throw std::invalid_argument(result.error().message);
  }
  return std::move(*result);
}

Fraction exact_in(const FileJson& json) { return checked(parse_fraction(json.get_ref<const std::string&>())); }

}  // namespace

std::string format_balances_header(const BalancesHeader& header, std::size_t further_lines) {
  return as_line(
      {{"version", kBalancesVersion}, {"lines", further_lines}, {"journal", header.place}, {"token", header.token}});
}

BalancesHeader parse_balances_header(std::string_view line, std::size_t further_lines) {
  const auto json = FileJson::parse(line);
  if (json.at("version") < 1 || json.at("version") > kBalancesVersion) {
    throw std::invalid_argument(fmt::format("it is not of a version up to {}", kBalancesVersion));
  }
  if (json.at("lines") != further_lines) {
    throw std::invalid_argument("it is cut short");
  }
  return {json.at("journal").get<JournalPlace>(), json.value("token", std::int64_t{0})};
}

std::string format_account_line(const std::string& account, std::string_view parent, const Book& book,
                                Instant members_from) {
  FileJson grants = FileJson::array();
  for (const Grant& it : book.grants()) {
    grants.push_back(FileJson::array({it.number, it.user, it.unit, it.amount.exact(), it.is_percentage,
                                      second_of(it.from), second_of(it.to), it.months, it.zone.name(),
                                      it.carry_over ? it.carry_over->exact() : "all", it.overdraft.exact(),
                                      join(it.partitions, ","), it.rank, it.refers, it.cluster, second_of(it.made)}));
  }
  Use merged;
  for (const auto& [key, amount] : book.use) {
    merged[{key.unit, key.start, key.partition, key.start < members_from ? "" : key.user, key.cluster}].add(amount);
  }
  FileJson use = FileJson::array();
  for (const auto& [key, amount] : merged) {
    use.push_back(FileJson::array(
        {key.unit, second_of(key.start), key.partition, key.user, amount.value().exact(), key.cluster}));
  }
  FileJson recent = FileJson::object();
  std::ranges::for_each(book.recent, [&](const auto& entry) { recent[entry.first] = entry.second.exact(); });
  FileJson allowances = FileJson::array();
  for (const auto& [pot, cluster, allowed, held] : book.allowances) {
    allowances.push_back(FileJson::array({cluster, pot.user, pot.partition, pot.unit, allowed.exact(), held.exact()}));
  }
  return as_line({{"account", account},
                  {"parent", parent},
                  {"grants", grants},
                  {"use", use},
                  {"allowances", allowances},
                  {"recent", recent},
                  {"recent_from", second_of(book.recent_from)}});
}

AccountLine parse_account_line(std::string_view line, bool all_members) {
  const auto json = FileJson::parse(line);
  std::vector<Grant> grants;
  for (const FileJson& it : json.at("grants")) {
    Grant& grant = grants.emplace_back();
    grant.number = it.at(0);
    grant.user = it.at(1);
    grant.unit = it.at(2);
    grant.amount = exact_in(it.at(3));
    grant.is_percentage = it.at(4);
    grant.from = instant_in(it.at(5));
    grant.to = instant_in(it.at(6));
    grant.months = std::clamp<std::int64_t>(it.at(7), 0, 12);
    grant.zone = checked(load_time_zone(it.at(8)));
    grant.carry_over = it.at(9) == "all" ? std::nullopt : std::optional(exact_in(it.at(9)));
    grant.overdraft = exact_in(it.at(10));
    grant.partitions = split(it.at(11).get<std::string>(), ',');
    grant.rank = it.at(12);
    grant.refers = it.at(13);
    if (it.size() > 14) {
      grant.cluster = it.at(14);
      grant.made = instant_in(it.at(15));
    }
  }
  AccountLine read{.book = Book(std::move(grants))};
  read.account = json.at("account");
  read.parent = json.at("parent");
  for (const FileJson& it : json.at("use")) {
    const auto& user = it.at(3).get_ref<const std::string&>();
    const bool is_told_apart = all_members || std::ranges::count(read.book.grants(), user, &Grant::user) > 0;
    const std::string unit = it.at(0);
    const std::string partition = it.at(2);
    const std::string cluster = it.size() > 5 ? it.at(5).get<std::string>() : "";
    read.book.use[{unit, instant_in(it.at(1)), partition, is_told_apart ? user : "", cluster}].add(exact_in(it.at(4)));
  }
  for (const FileJson& it : json.value("allowances", FileJson::array())) {
    const auto text = [&](std::size_t index) { return it.at(index).get<std::string>(); };
    read.book.allowances.push_back(
        {{read.account, text(1), text(2), text(3)}, text(0), exact_in(it.at(4)), exact_in(it.at(5))});
  }
  for (const auto& entry : json.at("recent").items()) {
    read.book.recent[entry.key()] = exact_in(entry.value());
  }
  read.book.recent_from = instant_in(json.at("recent_from"));
  return read;
}

std::string format_user_line(const std::string& user, const std::vector<LatestCharge>& charges) {
  FileJson list = FileJson::array();
  for (const auto& [job, account, end, amount, unit] : charges) {
    list.push_back(FileJson::array({job, account, second_of(end), amount.exact(), unit}));
  }
  return as_line({{"user", user}, {"charges", list}});
}

std::string user_of_line(std::string_view line) { return FileJson::parse(line).at("user"); }

std::vector<LatestCharge> parse_user_line(std::string_view line) {
  const auto json = FileJson::parse(line);
  std::vector<LatestCharge> charges;
  for (const FileJson& it : json.at("charges")) {
    LatestCharge& charge = charges.emplace_back();
    charge.job = it.at(0);
    charge.account = it.at(1);
    charge.end = instant_in(it.at(2));
    charge.amount = exact_in(it.at(3));
    charge.unit = it.at(4);
  }
  return charges;
}

}  // namespace tollgate
