#include "spank/step_plugin.h"

#include <dlfcn.h>

#include <filesystem>

#include "pricing/receipt.h"
#include "spank/subprocess.h"
#include "spank/worker.h"

namespace tollgate::spank {
namespace {

constexpr std::chrono::seconds kPatienceAtStart{5};
constexpr std::chrono::seconds kPatienceAtEnd = kPatienceWithController + std::chrono::seconds(5);

/// The engine's main file lies beside this one.
const Worker& load_worker() {
  Dl_info self{};
  ::dladdr(&kPatienceAtStart, &self);
  const auto path = std::filesystem::path(self.dli_fname).replace_filename("tollgate-engine.so");
  void* library = ::dlopen(path.c_str(), RTLD_LAZY);
  const auto* worker = static_cast<const Worker*>(library != nullptr ? ::dlsym(library, "tollgate_worker") : nullptr);
  if (worker == nullptr) {
    throw std::runtime_error(::dlerror());
  }
  if (worker->version.boundary != TG_BOUNDARY_VERSION) {
    throw std::runtime_error(std::string("tollgate was upgraded to ") + worker->version.release + " while the job ran");
  }
  return *worker;
}

}  // namespace

void StepPlugin::start_step(const Host& host) {
  if (host.step().is_extern) {
    return;
  }
  // They may have come with the environment of the job that submitted this one.
  for (const char* name : kJobVariables) {
    host.calls.set_variable(host.handle, name, nullptr);
  }
  auto answer = run_in_subprocess([&] { return load_worker().survey_step(host, arguments_); }, kPatienceAtStart);
  if (!answer) {
    throw std::runtime_error(answer.error().text());
  }
  for (std::size_t index = 0; index < kJobVariables.size(); ++index) {
    if (!answer->at(index).empty()) {
      host.calls.set_variable(host.handle, kJobVariables.at(index), answer->at(index).c_str());
    }
  }
  survey_ = std::move(answer->back());
  if (!survey_.empty()) {
    output_.emplace();
  }
}

void StepPlugin::start_task() const {
  if (output_) {
    output_->hand_over();
  }
}

void StepPlugin::end_step(const Host& host) const {
  if (!output_) {
    return;
  }
  const auto write = [&] {
    const tg_step step = host.step();
    output_->append_as(step.uid, step.gid, load_worker().write_receipt(host, survey_, began_, wait_status_));
    return Names();
  };
  if (const auto written = run_in_subprocess(write, kPatienceAtEnd); !written) {
    // slurmstepd would write an error to the job's output as well, and that may be the very file that is stuck.
    host.log_info("tollgate: the job gets no receipt: " + written.error().text());
  }
}

}  // namespace tollgate::spank
