#pragma once

#include "core/result.h"
#include "pricing/receipt.h"
#include "spank/host.h"

namespace tollgate::spank {

/// What a batch job held, once its script has ended with `wait_status`. It asks the controller once, unless the job is
/// an array task or has run before; where there is no answer, it goes by what the node knows. The receipt
/// is to be priced by `policy` or, if that is null, by the gate's `rates`. `held` is what the step's start found.
Result<Receipt> describe_ended_job(const Host& host, const Policy* policy, const std::vector<RunRate>& rates,
                                   const TresCounts& held, Instant script_began, int wait_status);

}  // namespace tollgate::spank
