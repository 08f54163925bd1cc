#pragma once

#include "job_submit/service.h"
#include "questions/message.h"

// The questions that the controller answers from memory. Only a hook may call them. They throw Failure.
namespace tollgate {

/// It takes `account`, or `after` to go on from one. See budget/balance_json.h.
[[nodiscard]] MessageJson answer_balance(Service& service, const Asker& asker, const MessageJson& asked);
/// What rules read of `uid`: their queue, and their funds in `account`, `partition` and `unit`.
[[nodiscard]] MessageJson answer_funds(Service& service, const Asker& asker, const MessageJson& asked);

}  // namespace tollgate
