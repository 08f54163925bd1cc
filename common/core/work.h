#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <limits>

// The one bound on the work that a request can cause. Work is counted, not timed, so it comes out the same on every
// machine. It is counted only where the entries of `Work` say. All else that a request causes has to be at most a
// constant, for one cluster and policy, times what is counted there.

namespace tollgate {

inline constexpr std::size_t kMaxWork = 2'000'000;
/// What each component of a heterogeneous job adds to that.
inline constexpr std::size_t kWorkPerComponent = kMaxWork / 10;

/// What each further record of an array adds to an update's.
inline constexpr std::size_t kWorkPerRecord = 100;

/// What one kind of work costs: `fixed` steps, and `each` more for every `per` units of its size.
struct Steps {
  std::size_t fixed = 0;
  std::size_t each = 0;
  std::size_t per = 1;
};

/// Every cost. Where one has a size, its comment ends with what that is.
/// `./dev fuzz-work` finds what is counted too low.
struct Work {
  static constexpr Steps exception{400};            // throwing and catching one
  static constexpr Steps items{0, 1};               // going over a list: its items
  static constexpr Steps pairs{0, 1, 4};            // searching a list for each item of another: the pairs
  static constexpr Steps compared_text{1, 1, 512};  // bytes
  static constexpr Steps copied_text{0, 1, 64};     // bytes
  static constexpr Steps scanned_text{0, 1, 8};     // bytes
  static constexpr Steps parsed_text{0, 1};         // bytes

  // Expressions.
  static constexpr Steps operation{2};
  static constexpr Steps bounded_operation{8};  // one over a range of values
  static constexpr Steps iteration{3, 1, 64};   // bytes of the item
  static constexpr Steps equality{1};
  static constexpr Steps shown_number{20};
  static constexpr Steps shown_text{3, 1, 32};    // bytes
  static constexpr Steps piece{4};                // one that a text is split into
  static constexpr Steps spelling{10, 1, 4};      // comparing two words: the pairs of letters
  static constexpr Steps search{10, 1, 8};        // for a pattern: bytes
  static constexpr Steps non_ascii{2, 1, 4};      // decoding a stretch of such text: bytes
  static constexpr Steps match{4, 4};             // finding a pattern's groups: bytes
  static constexpr Steps new_pattern{4000, 100};  // bytes
  static constexpr Steps pattern_program{0, 40};  // RE2's instructions

  // A request and its options.
  static constexpr Steps request{30, 1, 128};    // copying or comparing one: bytes
  static constexpr Steps resource{4, 1, 32};     // an entry of --gres or its kin: bytes
  static constexpr Steps list_entries{0, 12};    // splitting a comma list and looking its names up: entries
  static constexpr Steps license{30, 1, 2};      // bytes
  static constexpr Steps path{30, 4};            // resolving one: bytes
  static constexpr Steps array_tasks{0, 1, 4};   // in ranges that overlap: tasks
  static constexpr Steps host_list{0, 1, 2};     // bytes
  static constexpr Steps host{12, 1, 3};         // making its name: bytes
  static constexpr Steps sorted_host{30, 1, 3};  // sorting or hashing its name: bytes
  static constexpr Steps lookup{100};            // of an association or funds

  // Rules.
  static constexpr Steps view{16, 1, 8};             // bytes of its partition, account, QOS and reservation
  static constexpr Steps candidates{0, 1, 2};        // finding the rules that may match: their number
  static constexpr Steps rule{0, 2};                 // trying one: views
  static constexpr Steps shapes{0, 2};               // going over a partition's nodes: their shapes
  static constexpr Steps finding{40, 1, 16};         // or a violation: bytes
  static constexpr Steps earlier_findings{0, 1, 2};  // comparing one with them: their number

  // Forecasts and prices.
  static constexpr Steps forecast{100, 4};       // shapes of node
  static constexpr Steps constraint{0, 3, 2};    // bytes times shapes
  static constexpr Steps placement{0, 4};        // comparisons of shapes
  static constexpr Steps named_nodes{30, 4};     // finding them among those of one shape: comparisons
  static constexpr Steps run_bounds{0, 300};     // kinds of GPU
  static constexpr Steps price_tried{2, 1, 16};  // bytes of the account and the QOS
  static constexpr Steps charge{100, 10};        // resources, rates and factors

  // Budgets.
  static constexpr Steps sums{0, 4};             // adding up an account's use: its sums
  static constexpr Steps earlier_run{20};        // one that started in an earlier period
  static constexpr Steps payment{5, 5};          // valid grants
  static constexpr Steps balance_row{400, 100};  // its grants and members
};

/// A budget has run out. It is not a std::runtime_error, so that nothing takes it for the failure of a rule or price.
struct OutOfWork : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "it takes too much work"; }
};

struct WorkBudget {
  std::size_t limit = kMaxWork;
  std::size_t spent = 0;
  /// What try_aside has spent, on top of `spent`.
  std::size_t spent_aside = 0;
};

/// While it lives, what its thread spends comes out of the budget.
class WorkScope {
 public:
  explicit WorkScope(WorkBudget& budget);
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;
  ~WorkScope();

 private:
  WorkBudget* outer_;
};

/// Counts steps. Throws OutOfWork. Outside a WorkScope it does nothing.
void spend_steps(std::size_t steps);
/// Counts work of that size, before it is done.
inline void spend(Steps cost, std::size_t size = 0) { spend_steps(cost.fixed + (cost.each * size / cost.per)); }
[[nodiscard]] bool is_work_counted();

/// Runs `advice` on half of the work that is left, and on at most `most`. False if that was too little to finish.
bool try_advice(const std::function<void()>& advice, std::size_t most = std::numeric_limits<std::size_t>::max());

/// Runs work that must not change a verdict. All such work shares a quarter of the limit on top of it. False if that
/// was too little to finish.
bool try_aside(const std::function<void()>& work);

}  // namespace tollgate
