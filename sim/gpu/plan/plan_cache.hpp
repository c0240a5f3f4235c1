#pragma once

#include <map>
#include <memory>

#include "gpu/plan/kernel_plan.hpp"

namespace warpsim {

/// One GPU's plan of each program, for as long as the program lives.
class PlanCache {
 public:
  explicit PlanCache(const GpuConfig& config) : config_(config) {}

  /// The plan is kept only if `owner` points to `program`.
  std::shared_ptr<const KernelPlan> plan_of(const Program& program, const std::shared_ptr<const Program>& owner) {
    if (owner.get() != &program) return std::make_shared<KernelPlan>(program, config_);
    const auto known = plans_.find(&program);
    if (known != plans_.end() && !known->second.program.expired()) return known->second.plan;
    std::erase_if(plans_, [](const auto& entry) { return entry.second.program.expired(); });
    return plans_.try_emplace(&program, owner, std::make_shared<KernelPlan>(program, config_)).first->second.plan;
  }

 private:
  struct Entry {
    std::weak_ptr<const Program> program;
    std::shared_ptr<const KernelPlan> plan;
  };

  const GpuConfig& config_;
  std::map<const Program*, Entry> plans_;
};

}  // namespace warpsim
