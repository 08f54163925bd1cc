#pragma once

#include <string>

#include "acct/report/totals.h"

namespace tollgate::acct {

/// One HTML page with charts, which needs no script and no other file. It shows use against awards, and over time by
/// parent, cluster and GPU type. Tables follow: the charges grouped as `by` says, the awards, and the corrections.
[[nodiscard]] std::string report_page(Ledger& ledger, const Selection& selection, const GroupBy& by,
                                      const TimeZone& zone);

}  // namespace tollgate::acct
