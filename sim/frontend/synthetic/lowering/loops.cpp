#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "frontend/synthetic/lowering/arithmetic.hpp"
#include "frontend/synthetic/lowering/lowering.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::synthetic {
namespace {

constexpr int kMaxUnroll = 4096;

using Names = std::set<std::string_view>;

std::string_view variable_name(const Expression& expression) {
  return std::string_view(expression.text).substr(0, expression.text.find('.'));
}

void collect_assigned(const Block& block, Names& names) {
  for (const Statement& statement : block) {
    if (statement.kind == Statement::Kind::Assign) names.insert(variable_name(statement.target));
    for (const Block* inner : {&statement.start, &statement.body, &statement.step, &statement.otherwise}) {
      collect_assigned(*inner, names);
    }
  }
}

/// Those of inner loops do not count.
bool has_jump(const Block& block, Statement::Kind kind) {
  return std::ranges::any_of(block, [kind](const Statement& statement) {
    return statement.kind == kind || (statement.kind == Statement::Kind::If &&
                                      (has_jump(statement.body, kind) || has_jump(statement.otherwise, kind)));
  });
}

bool mentions_any(const Expression& expression, const Names& names) {
  const bool is_variable = expression.kind == Expression::Kind::Name || expression.kind == Expression::Kind::Index;
  return (is_variable && names.contains(variable_name(expression))) ||
         std::ranges::any_of(expression.operands,
                             [&](const Expression& operand) { return mentions_any(operand, names); });
}

}  // namespace

/// A loop of the form `counter < bound; counter += step`, or its mirror, in which only the counter changes.
struct Lowering::Counting {
  std::size_t counter;
  Value bound;
  Value step;
  bool rises;
  bool is_strict;
};

void Lowering::run_loop(const Statement& loop) {
  const std::size_t outer = std::exchange(scope_start_, variables_.size());
  run(loop.start);
  enter(loop);
  std::int64_t copies = 1;
  const bool fully = loop.unroll && loop.unroll->is_boolean() && loop.unroll->boolean();
  if (loop.unroll && !loop.unroll->is_boolean()) copies = unroll_count(*loop.unroll);
  if ((fully || copies > 1) &&
      (has_jump(loop.body, Statement::Kind::Break) || has_jump(loop.body, Statement::Kind::Continue))) {
    throw InputError("a loop with 'break' or 'continue' cannot be unrolled");
  }
  if (fully) {
    unroll_fully(loop);
  } else if (copies > 1) {
    unroll_partly(loop, static_cast<int>(copies));
  } else {
    emit_loop(loop, 1, [&] { return test(loop); });
  }
  variables_.resize(std::exchange(scope_start_, outer));
}

std::int64_t Lowering::unroll_count(const JsonInput& unroll) const {
  try {
    return evaluate_integer(unroll, constants_, 1, kMaxUnroll);
  } catch (const InputError& error) {
    throw PlacedError(error.what());
  }
}

Word Lowering::test(const Statement& loop) {
  enter(loop);
  return condition(loop.value);
}

std::optional<Lowering::Counting> Lowering::find_counting(const Statement& loop) {
  const Expression& limit = loop.value;
  if (limit.kind != Expression::Kind::Binary || loop.step.size() != 1) return std::nullopt;
  const Statement& step = loop.step[0];
  const bool rises = (limit.text == "<" || limit.text == "<=") && step.operation == "+";
  const bool falls = (limit.text == ">" || limit.text == ">=") && step.operation == "-";
  const Expression& name = limit.operands[0];
  if (!(rises || falls) || name.kind != Expression::Kind::Name || step.target.kind != name.kind ||
      step.target.text != name.text) {
    return std::nullopt;
  }
  Names assigned;
  collect_assigned(loop.body, assigned);
  const auto counter = find_variable(name.text);
  if (!counter || !assigned.insert(name.text).second) return std::nullopt;
  for (const Expression* fixed : {&limit.operands[1], &step.value}) {
    if (mentions_any(*fixed, assigned) || !is_harmless(*fixed)) return std::nullopt;
  }
  Counting counting{*counter, evaluate(limit.operands[1]), evaluate(step.value), rises, limit.text.size() == 1};
  const Variable& variable = variables_[*counter];
  for (const Value* value : std::initializer_list<const Value*>{&variable.value, &counting.bound, &counting.step}) {
    if (value->pointer || value->type.is_real() || value->type.is_vector()) return std::nullopt;
  }
  if (!variable.extents.empty() || variable.value.type.bytes() < 4 || known_integer(counting.step).value_or(1) < 1)
    return std::nullopt;
  return counting;
}

void Lowering::unroll_fully(const Statement& loop) {
  for (int trips = 0; reachable_; ++trips) {
    const Word goes_on = test(loop);
    if (goes_on.is(0)) return;
    if (!goes_on.is(1)) {
      throw InputError(R"(this loop's length is not known before the launch, so it cannot be unrolled fully; )"
                       R"(give a count, as in "unroll": 4)");
    }
    if (trips == kMaxUnroll) throw InputError(fmt::format("a loop may be unrolled at most {} times", kMaxUnroll));
    run_scoped(loop.body);
    run(loop.step);
  }
}

void Lowering::unroll_partly(const Statement& loop, int copies) {
  const std::optional<Counting> found = find_counting(loop);
  if (!found) {
    throw InputError(
        "to be unrolled by a count, a loop must have the form 'k < n; k += step' or 'k > n; k -= step', "
        "with integers of which only k changes, and only there");
  }
  const Counting& counting = *found;
  const Value start = variables_[counting.counter].value;
  const auto has_all_copies = [&] {
    enter(loop);
    const Value& counter = variables_[counting.counter].value;
    const Value reach = operate("*", counting.step, integer_constant(kInt, copies - 1));
    return (counting.rises ? operate(loop.value.text, operate("+", counter, reach), counting.bound)
                           : operate(loop.value.text, counter, operate("+", counting.bound, reach)))
        .words[0];
  };
  const auto first = known_integer(start);
  const auto last = known_integer(counting.bound);
  const auto step = known_integer(counting.step);
  const auto is_small = [](std::int64_t number) { return number >= 0 && number <= INT32_MAX; };
  if (!first || !last || !step || !is_small(*first) || !is_small(*last) || !is_small(*step)) {
    emit_loop(loop, copies, has_all_copies);
    return emit_loop(loop, 1, [&] { return test(loop); });
  }
  const std::int64_t distance = (counting.rises ? *last - *first : *first - *last) + (counting.is_strict ? 0 : 1);
  if (const std::int64_t rounds = ceil_div(distance, *step) / copies; rounds > 1) {
    emit_loop(loop, copies, has_all_copies);
    const std::int64_t moved = rounds * copies * *step;
    variables_[counting.counter].value = integer_constant(start.type, *first + (counting.rises ? moved : -moved));
  }
  unroll_fully(loop);
}

Facts Lowering::counter_facts(const Counting& counting, int copies) {
  const Value& start = variables_[counting.counter].value;
  if (start.type.words() != 1 || counting.step.type.words() != 1 || counting.bound.type.words() != 1) return {};
  const Facts first = builder_.facts(start.words[0]);
  const Facts step = builder_.facts(convert(builder_, counting.step, kInt).words[0]);
  const Facts bound = builder_.facts(convert(builder_, counting.bound, kInt).words[0]);
  Facts facts{.low_zeros = std::min(first.low_zeros, step.low_zeros + std::countr_zero(static_cast<unsigned>(copies)))};
  if (counting.rises && first.is_natural() && step.is_natural() && (bound.is_natural() || start.type.is_signed())) {
    facts.maximum = std::min<std::uint32_t>(bound.maximum - (counting.is_strict ? 1 : 0), INT32_MAX);
  }
  return facts;
}

void Lowering::emit_loop(const Statement& loop, int copies, const std::function<Word()>& goes_on) {
  const Word enters = goes_on();
  if (enters.is(0)) return;
  const std::optional<Counting> counting = find_counting(loop);
  const Facts facts = counting ? counter_facts(*counting, copies) : Facts{};

  OpenLoop open{builder_.new_construct(), {}};
  Names assigned;
  collect_assigned(loop.body, assigned);
  collect_assigned(loop.step, assigned);
  for (const std::string_view name : assigned) {
    const auto variable = find_variable(name);
    if (!variable || variables_[*variable].value.pointer) continue;
    for (std::size_t word = 0; word < variables_[*variable].value.words.size(); ++word) {
      open.merged[{*variable, word}] = builder_.new_merged_register(open.construct);
    }
  }
  loops_.push_back(open);
  write_merged(open.merged);
  memory_.forget_contents();
  builder_.open(true);
  read_merged(open.merged);
  if (counting) builder_.with_facts(variables_[counting->counter].value.words[0], facts);
  for (int copy = 0; copy < copies; ++copy) run_iteration(loop);
  const Word repeats = reachable_ ? goes_on() : truth(false);
  enter(loop);
  if (reachable_) write_merged(open.merged);
  builder_.mark(Role::EndLoop, open.construct, repeats);
  std::vector<Op> body = builder_.close();
  builder_.mark(Role::Loop, open.construct, enters);
  builder_.splice(std::move(body));
  read_merged(open.merged);
  loops_.pop_back();
  reachable_ = true;
}

void Lowering::run_iteration(const Statement& loop) {
  if (has_jump(loop.body, Statement::Kind::Continue)) {
    // What the body computes is not at hand for those who skip it.
    builder_.open(false);
    run_scoped(loop.body);
    enter(loop);
    if (std::exchange(reachable_, true)) write_merged(loops_.back().merged);
    builder_.splice(builder_.close());
    builder_.mark(Role::Latch, loops_.back().construct);
    read_merged(loops_.back().merged);
  } else {
    run_scoped(loop.body);
  }
  run(loop.step);
}

}  // namespace warpsim::synthetic
