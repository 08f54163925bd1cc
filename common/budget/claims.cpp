#include "budget/claims.h"

#include <nlohmann/json.hpp>

namespace tollgate {
namespace {

constexpr int kClaimsVersion = 1;

nlohmann::json pot_amounts_json(const PotAmounts& amounts) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [pot, amount] : amounts) {
    list.push_back(nlohmann::json::array({pot.account, pot.user, pot.partition, pot.unit, amount.exact()}));
  }
  return list;
}

PotAmounts pot_amounts_in(const nlohmann::json& list) {
  PotAmounts amounts;
  for (const nlohmann::json& it : list) {
    const auto [account, user, partition, unit, amount] = it.get<std::array<std::string, 5>>();
    amounts[{account, user, partition, unit}] = or_throw(parse_fraction(amount));
  }
  return amounts;
}

}  // namespace

std::string format_claims(const Claims& claims) {
  nlohmann::json json = {{"version", kClaimsVersion},
                         {"token", claims.token},
                         {"held", pot_amounts_json(claims.held)},
                         {"wants", nlohmann::json::array()}};
  for (const Want& want : claims.wants) {
    json["wants"].push_back({{"urgent", want.is_urgent}, {"amounts", pot_amounts_json(want.amounts)}});
  }
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

Claims parse_claims(std::string_view text) {
  const auto json = nlohmann::json::parse(text);
  if (json.at("version") != kClaimsVersion) {
    throw Failure("it has another version");
  }
  Claims claims;
  claims.token = json.at("token");
  claims.held = pot_amounts_in(json.at("held"));
  for (const nlohmann::json& want : json.at("wants")) {
    claims.wants.push_back({want.at("urgent").get<bool>(), pot_amounts_in(want.at("amounts"))});
  }
  return claims;
}

}  // namespace tollgate
