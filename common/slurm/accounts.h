#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/user.h"
#include "slurm/plugin.h"

// The controller's copy of the accounting database. Nothing here asks slurmdbd or the name service.
namespace tollgate::slurm {

struct DatabaseUser {
  std::string name;
  std::string default_account;
};

/// Root, SlurmUser, an operator or an admin.
[[nodiscard]] bool is_operator(std::uint32_t uid);
[[nodiscard]] std::optional<DatabaseUser> find_user(std::uint32_t uid);
[[nodiscard]] std::optional<Association> find_association(std::uint32_t uid, std::string_view account,
                                                          std::string_view partition);

/// The account, and then each above it.
[[nodiscard]] Names account_line(std::string_view account);

[[nodiscard]] std::size_t user_count();
[[nodiscard]] std::vector<std::uint32_t> user_ids();

/// The owner's name and then their groups, if the client sent them, as it does under AuthInfo=use_client_ids.
[[nodiscard]] Names sent_identity(const tg_request& message);

}  // namespace tollgate::slurm
