#include "slurm/controller.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "slurm/visit.h"

namespace tollgate::slurm {
namespace {

void log_lines(bool is_error, std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view line = take_until(lines, '\n');
    plugin.log(is_error, ("tollgate: " + std::string(line)).c_str());
  }
}

}  // namespace

std::string version() { return fmt::format("{}.{:02}.{}", release().year, release().month, plugin.release & 0xffU); }

std::filesystem::path state_save_location() { return text_of(plugin.read_locations().state_save_location); }

std::filesystem::path config_path(const char* name) {
  char* text = plugin.config_path(name);
  const std::filesystem::path path = text_of(text);
  plugin.assign(&text, nullptr);
  return std::filesystem::absolute(path);
}

bool in_charge() { return plugin.in_charge(); }

std::time_t last_partition_change() { return plugin.last_partition_change(); }

void log_info(std::string_view lines) { log_lines(false, lines); }

void log_error(std::string_view lines) { log_lines(true, lines); }

ClusterLock::ClusterLock() : is_held_(plugin.lock_cluster()) {}

ClusterLock::~ClusterLock() {
  if (is_held_) {
    plugin.unlock_cluster();
  }
}

std::map<std::string, std::string> billing_weights(const ClusterLock& /*lock*/) {
  std::map<std::string, std::string> weights;
  visit(plugin.each_partition, [&](const tg_partition* partition) {
    weights[text_of(partition->name)] = text_of(partition->billing_weights);
  });
  return weights;
}

Result<> set_billing_weights(const std::string& partition, const std::string& weights) {
  const char* fault = plugin.set_billing_weights(partition.c_str(), weights.c_str());
  return fault == nullptr ? Result<>() : Error{fault};
}

}  // namespace tollgate::slurm
