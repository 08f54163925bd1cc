#pragma once

#include <map>

#include "core/diagnostic.h"
#include "model/cluster.h"
#include "policy/policy.h"

namespace tollgate {

/// A kind that is absent is not checked.
using KnownNames = std::map<NameKind, Names>;

[[nodiscard]] std::string_view noun_of(NameKind kind);

/// Warns of each name in the policy that the cluster lacks, since hardware comes and goes. A likely misspelling is of
/// `severity`. An included file may serve other clusters too, so there it only warns, and only of a name that is
/// written into jobs or is near one of the cluster's.
[[nodiscard]] Diagnostics check_names(const Policy& policy, const std::string& cluster, const KnownNames& known,
                                      Severity severity);

/// Warns of each table that a rule or price reads by a kind of name in `known`, and that lacks one.
[[nodiscard]] Diagnostics check_tables(const Policy& policy, const std::string& cluster, const KnownNames& known);

}  // namespace tollgate
