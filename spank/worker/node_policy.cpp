#include "spank/worker/node_policy.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "core/descriptor.h"
#include "core/file.h"
#include "policy/load/load.h"
#include "state/policy_files.h"

namespace tollgate::spank {
namespace {

Result<std::filesystem::path> policy_path(const Host& host, const Names& arguments) {
  constexpr std::string_view kKey = "policy=";
  std::string name = "tollgate.yaml";
  for (const std::string& argument : arguments) {
    if (!argument.starts_with(kKey)) {
      return Error{fmt::format("plugstack.conf has the unknown argument `{}`", printable(argument)),
                   "the only one is `policy=FILE`"};
    }
    name = argument.substr(kKey.size());
  }
  return std::filesystem::path(name.starts_with('/') ? name : host.calls.node_config_path(name.c_str()));
}

Result<std::shared_ptr<const Policy>> compile_policy(Source source, const ReadNamedFile& read_named) {
  Diagnostics diagnostics;
  if (auto policy = load_policy(std::move(source), read_named, diagnostics)) {
    return policy;
  }
  const std::string text = render(*std::ranges::find(diagnostics, Severity::error, &Diagnostic::severity));
  return Error{text.substr(0, text.find('\n'))};
}

}  // namespace

Result<NodePolicy> load_node_policy(const Host& host, const Names& arguments) {
  const auto path = policy_path(host, arguments);
  const auto text = path ? read_file(*path) : path.error();
  if (!text) {
    return text.error();
  }
  PolicyFiles files{.policy = *text};
  const auto policy = compile_policy({path->string(), *text}, [&](const std::string& name) {
    auto content = read_file(path->parent_path() / name);
    files.named[name] = content ? *content : "";
    return content;
  });
  if (!policy) {
    return policy.error();
  }
  return NodePolicy{*policy, pack_policy_files(files), files.hash()};
}

Result<std::shared_ptr<const Policy>> unpack_node_policy(std::string_view packed) {
  auto files = unpack_policy_files(packed);
  if (!files) {
    return files.error();
  }
  return compile_policy({"tollgate.yaml", files->policy},
                        [&](const std::string& name) -> Result<std::string> { return files->named[name]; });
}

void log_once(const Host& host, const std::filesystem::path& folder, const std::string& fault) {
  const std::filesystem::path path = folder.empty() ? folder : folder / "tollgate-fault";
  if (fault.empty()) {
    if (::unlink(path.c_str()) == 0) {
      host.log_info("tollgate: this node reads its policy again");
    }
    return;
  }
  // The lock is for jobs that start together. If no note can be kept, every job logs.
  const Descriptor note(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
  ::flock(note.get(), LOCK_EX);
  if (const auto last = read_file(path); last && *last == fault) {
    return;
  }
  const bool is_noted = ::ftruncate(note.get(), 0) == 0 && write_all(note.get(), fault);
  host.log_error(fmt::format("tollgate: jobs run without TOLLGATE_ variables and receipts{}: {}",
                             is_noted ? " (logged once)" : "", fault));
}

}  // namespace tollgate::spank
