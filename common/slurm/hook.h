#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/result.h"
#include "core/text.h"
#include "model/request.h"
#include "slurm/plugin.h"

namespace tollgate::slurm {

/// Whether the message is a component of a new heterogeneous job.
[[nodiscard]] bool is_component(const tg_request& message);

/// A new job, or a component of one. Only the first component has the script.
Result<Request> read_submission(const tg_request& message, bool job_has_script);

/// A job that Slurm holds.
struct StoredJob {
  std::uint32_t id = 0;
  std::uint32_t uid = 0;
  bool started = false;
  /// The job as if it were being submitted as it now stands, but with no script. An array's tasks are numbered from 1.
  Result<Request> request;
};

[[nodiscard]] StoredJob read_stored_job(tg_record& job);

/// What a thread has done to the message of the update that it is being given.
struct UpdateEdits {
  /// It stands in `submit_line`, which updates leave unused, because the message's address could also be that of the
  /// next.
  std::string mark;

  struct Sent {
    Request change;
    tg_request_flags flags;
  };
  /// Absent until the message has been written to.
  std::optional<Sent> sent;
};

/// To be called for each record of an update, before its message is read. True for the first.
[[nodiscard]] bool begin_record(tg_request& message, UpdateEdits& edits);

/// Whether `begin_record` has seen this message with these edits.
[[nodiscard]] bool has_mark(const tg_request& message, const UpdateEdits& edits);

/// Slurm passes one message for all the records of an array or a heterogeneous job. This keeps what is written for
/// one record from reaching the next.
class UpdateMessage {
 public:
  UpdateMessage(tg_request& message, UpdateEdits& edits);

  /// What the user sent.
  [[nodiscard]] const Result<Request>& change() const { return change_; }
  /// Whether the update has fields besides the change, which Slurm may reject.
  [[nodiscard]] bool has_other_fallible_fields() const;
  void replace_change(const Request& change);

 private:
  tg_request* message_;
  UpdateEdits* edits_;
  Result<Request> change_;
};

/// Sets --use-min-nodes on the job itself, since no update can.
void prefer_min_nodes(tg_record& job);
/// Makes a waiting job get what its update was judged by, and not its earlier partition's DefCpuPerGPU.
void forget_gpu_defaults(tg_record& job);

/// Appends to what earlier plugins have to say. `slot` is null where the release can tell the user nothing.
void tell_user(char** slot, const Names& lines);

}  // namespace tollgate::slurm
