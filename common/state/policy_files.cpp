#include "state/policy_files.h"

#include <fmt/format.h>

#include <optional>

#include "core/file.h"
#include "core/text.h"
#include "state/content_hash.h"

namespace tollgate {
namespace {

constexpr std::string_view kPackedHeader = "tollgate last good policy 1";
constexpr std::string_view kPackedTablesHeader = "tollgate last good tables 1";

std::string packed_piece(std::string_view bytes) { return fmt::format("{}\n{}\n", bytes.size(), bytes); }

std::optional<std::string> take_piece(std::string_view& rest) {
  const auto size = parse_integer(take_until(rest, '\n'));
  if (!size || *size < 0 || *size >= std::ssize(rest)) {
    return std::nullopt;
  }
  std::string bytes(rest.substr(0, *size));
  rest.remove_prefix(*size + 1);
  return bytes;
}

std::string pack_under(std::string_view header, const PolicyFiles& files) {
  std::string body = packed_piece(files.policy);
  for (const auto& [name, content] : files.named) {
    body += packed_piece(name) + packed_piece(content);
  }
  return fmt::format("{}\n{}\n{}", header, content_hash(body), body);
}

Result<PolicyFiles> unpack_under(std::string_view header, std::string_view packed) {
  if (take_until(packed, '\n') != header) {
    return Error{fmt::format("it does not begin with `{}`", header)};
  }
  const Error damaged{"it is damaged or cut short"};
  const std::string_view hash = take_until(packed, '\n');
  auto policy = hash == content_hash(packed) ? take_piece(packed) : std::nullopt;
  if (!policy) {
    return damaged;
  }
  PolicyFiles files{std::move(*policy), {}};
  while (!packed.empty()) {
    const auto name = take_piece(packed);
    auto content = take_piece(packed);
    if (!name || !content) {
      return damaged;
    }
    files.named[*name] = std::move(*content);
  }
  return files;
}

Result<PolicyFiles> read_under(std::string_view header, const std::filesystem::path& path) {
  const auto packed = read_file(path, 64 * kMaxFileSize);
  if (!packed) {
    return packed.error();
  }
  auto files = unpack_under(header, *packed);
  return files ? files : Error{fmt::format("cannot use {}: {}", printable(path.string()), files.error().text())};
}

}  // namespace

ReadNamedFile PolicyFiles::reader() const {
  return [this](const std::string& name) {
    const auto found = named.find(name);
    return found == named.end() ? Result<std::string>(Error{"it was not saved"}) : found->second;
  };
}

std::string PolicyFiles::hash() const { return content_hash(named.empty() ? policy : pack_policy_files(*this)); }

std::string pack_policy_files(const PolicyFiles& files) { return pack_under(kPackedHeader, files); }

Result<PolicyFiles> unpack_policy_files(std::string_view packed) { return unpack_under(kPackedHeader, packed); }

Result<PolicyFiles> read_packed_policy(const std::filesystem::path& path) { return read_under(kPackedHeader, path); }

std::string pack_live_texts(const LiveTexts& texts) { return pack_under(kPackedTablesHeader, {"", texts}); }

Result<LiveTexts> read_packed_live_texts(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    return LiveTexts();
  }
  auto files = read_under(kPackedTablesHeader, path);
  if (!files) {
    return files.error();
  }
  return std::move(files->named);
}

}  // namespace tollgate
