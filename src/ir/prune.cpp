#include "ir/prune.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace corewise::detail::ir {
namespace {

/// Works back from the outputs. A write counts if its element is read anywhere, which takes
/// several passes to settle.
class Pruner {
 public:
  explicit Pruner(const Program& program) : needed_(program.ids), reads_(program.locals.size()) {
    for (Id local = program.inputs; program.is_external(local); ++local) reads_[local].all = true;
  }

  void prune(Block& body) {
    do {
      grew_ = false;
      sweep(body, false);
    } while (grew_);
    sweep(body, true);
  }

  bool is_read(Id local) const { return reads_[local].all || !reads_[local].some.empty(); }

 private:
  struct Reads {
    bool all = false;
    std::set<std::int64_t> some;
  };
  using Elements = std::map<Id, std::set<std::int64_t>>;

  /// Whether any of the block is needed.
  bool sweep(Block& block, bool erasing) {
    Elements overwritten;  // Before anything reads them.
    Block kept;
    bool has_effect = false;
    for (auto step = block.rbegin(); step != block.rend(); ++step) {
      if (!is_needed(*step, overwritten, erasing)) continue;
      has_effect = has_effect || step->op == Op::write || step->is_loop();
      note_uses(*step, overwritten);
      if (erasing) kept.push_back(std::move(*step));
    }
    if (erasing) block.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));
    return has_effect;
  }

  bool is_needed(Instruction& step, Elements& overwritten, bool erasing) {
    if (step.op == Op::leave) return true;
    if (step.is_loop()) return sweep(step.body, erasing);
    if (step.op != Op::write) return needed_[step.result.id];
    if (!step.is_fixed()) return is_read(step.local);
    const Reads& reads = reads_[step.local];
    return (reads.all || reads.some.contains(step.first.constant)) &&
           overwritten[step.local].insert(step.first.constant).second;
  }

  void note_uses(const Instruction& step, Elements& overwritten) {
    for (const Value& argument : step.arguments) needed_[argument.id] = true;
    for (const Index& index : {step.first, step.second}) {
      if (!index.is_constant()) needed_[index.id] = true;
    }
    if (step.op == Op::read && step.is_fixed()) {
      grew_ = reads_[step.local].some.insert(step.first.constant).second || grew_;
      overwritten[step.local].erase(step.first.constant);
    } else if (step.op == Op::read) {
      grew_ = !std::exchange(reads_[step.local].all, true) || grew_;
      overwritten.erase(step.local);
    }
    if (step.op == Op::leave) overwritten.clear();
    for_each_instruction(step.body, [&](const Instruction& inner) {
      if (inner.op == Op::read) overwritten.erase(inner.local);
    });
  }

  std::vector<bool> needed_;
  std::vector<Reads> reads_;
  bool grew_ = false;
};

}  // namespace

Program pruned(Program program) {
  Pruner pruner(program);
  pruner.prune(program.body);
  for (Id local = 0; local < std::ssize(program.locals); ++local) {
    if (!program.is_external(local) && !pruner.is_read(local))
      program.locals[local] = {program.locals[local].dtype, 0};
  }
  return program;
}

}  // namespace corewise::detail::ir
