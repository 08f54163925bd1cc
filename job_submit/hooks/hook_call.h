#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <memory>
#include <stdexcept>
#include <string>

#include "core/work.h"
#include "job_submit/service.h"
#include "job_submit/thread_state.h"

namespace tollgate {

/// One call of the submit or update hook. Each way of concluding it tells the user, notes the findings and says
/// whether the job passes.
struct HookCall {
  HookCall(Service& running, ThreadState& own_thread, Hook hook, std::uint32_t caller, char** reply_slot);

  /// Concludes the call by `judge`, or by what that throws, and logs it.
  template <typename Judge>
  bool run(Judge judge) {
    try {
      return finish(judge());
    } catch (const OutOfWork&) {
      return finish(refuse_further_record());
    } catch (const std::range_error& error) {  // a value for Slurm, which may come from the job's own counts
      return finish(refuse(error.what()));
    } catch (const std::exception& error) {
      return finish(fail(error.what()));
    }
  }

  /// Has the call share the policy and the budget of work of the thread's open request.
  void join_request(bool is_first);
  /// Takes over what tollgate_before has noted of the request, if anything.
  void join_watched(const tg_request& message);
  [[nodiscard]] bool is_trial() const { return watched && watched->comparison->is_trial; }
  bool conclude(Decision& decision);
  /// Refuses the job for a cause that is no rule's.
  bool refuse(const std::string& cause);
  bool refuse_for_no_policy();
  bool refuse_further_record();

  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  std::time_t now = slurm::plugin.now();
  Service& service;
  ThreadState& thread;
  char** reply;
  std::shared_ptr<const PolicyState> state;
  LoggedDecision logged;
  /// Null without tollgate_before.
  std::shared_ptr<LoggedDecision> watched;
  /// An operator's update, which always passes.
  bool by_operator = false;

 private:
  bool fail(const char* what);
  bool finish(bool accepted);
  void add_comparison();
};

}  // namespace tollgate
