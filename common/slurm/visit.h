#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include "slurm/plugin.h"

namespace tollgate::slurm {

/// Hands the plugin's callbacks to `Function`. What that throws is held back until the C code has returned and let go
/// of its locks.
template <typename Function>
struct Visitor {
  Function function;
  std::exception_ptr thrown = nullptr;

  template <typename Item>
  static void call(void* context, const Item* item) noexcept {
    auto& self = *static_cast<Visitor*>(context);
    try {
      self.function(item);
    } catch (...) {
      self.thrown = std::current_exception();
    }
  }

  void rethrow() const {
    if (thrown) {
      std::rethrow_exception(thrown);
    }
  }
};

/// Calls `function` with a pointer to each item that the plugin's `walk` finds.
template <typename Item, typename... Arguments, typename Function>
void visit(void (*walk)(void (*)(void*, const Item*), void*, Arguments...), Function function,
           std::type_identity_t<Arguments>... arguments) {
  Visitor<Function> visitor{std::move(function)};
  walk(Visitor<Function>::template call<Item>, &visitor, arguments...);
  visitor.rethrow();
}

}  // namespace tollgate::slurm
