#pragma once

#include <stdexcept>
#include <utility>

#include "core/result.h"

namespace tollgate {

/// Ends the work in hand, which is rolled back. The text is for the admin.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The fault is in what the admin gave, and trying again will not help.
struct BadInput : Failure {
  using Failure::Failure;
};

/// Its text has a line for each thing that the admin may have meant, and is printable already.
struct BadChoice : BadInput {
  using BadInput::BadInput;
};

template <typename T>
T or_throw(Result<T> result) {
  if (!result) {
    throw Failure(result.error().text());
  }
  return std::move(*result);
}

}  // namespace tollgate
