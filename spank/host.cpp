#include "spank/host.h"

#include <stdexcept>
#include <vector>

namespace tollgate::spank {

tg_step Host::step() const {
  tg_step step{};
  if (!calls.read_step(handle, &step)) {
    throw std::runtime_error("SPANK tells nothing of the job");
  }
  return step;
}

std::string Host::variable(const std::string& name) const {
  std::vector<char> value(std::size_t{1} << 16U);
  return calls.get_variable(handle, name.c_str(), value.data(), static_cast<int>(value.size())) ? value.data() : "";
}

}  // namespace tollgate::spank
