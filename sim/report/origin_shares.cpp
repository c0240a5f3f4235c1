#include "report/origin_shares.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <regex>

#include "report/wording.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {
namespace {

using Names = std::vector<std::string>;

/// Whether it is a kernel of warpsim's own cuBLAS.
bool is_own_kernel(std::string_view kernel) { return kernel.starts_with("warpsim_"); }

Names enclosing_paths(const Origin& origin) {
  Names paths;
  for (const std::string& range : origin.ranges) paths.push_back(paths.empty() ? range : paths.back() + '/' + range);
  return paths.empty() ? Names{""} : paths;
}

template <class NamesOf>
std::vector<OriginShare> shares_by(const RunResults& run, const NamesOf& names_of) {
  struct Sum {
    OriginShare share;
    std::map<std::string, Picoseconds> kernels;
  };
  std::map<std::string, Sum> sums;
  for (const OriginTotal& total : run.origins) {
    const Origin origin = total.origin ? *total.origin : Origin{};
    for (const std::string& name : names_of(origin)) {
      auto& [share, kernels] = sums[name];
      share.name = name;
      if (name == origin.line) share.text = origin.line_text;
      if (total.kernel.empty()) {
        share.copy_time += total.time;
        continue;
      }
      share.launches += total.count;
      share.kernel_time += total.time;
      kernels[total.kernel] += total.time;
    }
  }
  std::vector<OriginShare> shares;
  for (auto& [name, sum] : sums) {
    const auto longest = std::ranges::max_element(sum.kernels, {}, [](const auto& one) { return one.second.count(); });
    if (longest != sum.kernels.end()) sum.share.longest_kernel = longest->first;
    shares.push_back(std::move(sum.share));
  }
  std::ranges::stable_sort(shares, std::greater(), [](const OriginShare& share) {
    return std::pair(share.kernel_time.count(), share.copy_time.count());
  });
  return shares;
}

}  // namespace

std::vector<Breakdown> breakdowns_of(const RunResults& run) {
  if (run.untimed) return {};
  // A model's layers are summed: h.3.attn is one of h.*.attn.
  const std::regex layer(R"(\.\d+(?=\.))");
  std::vector<Breakdown> breakdowns{
      {"by_operator", "Operator", shares_by(run, [](const Origin& one) { return Names{one.framework_operator}; })},
      {"by_module", "Module",
       shares_by(run, [&](const Origin& one) { return Names{regex_replace(one.module, layer, ".*")}; })},
      {"by_range", "Range", shares_by(run, enclosing_paths)},
      {"by_line", "Line", shares_by(run, [](const Origin& one) { return Names{one.line}; })}};
  std::erase_if(breakdowns, [](const Breakdown& breakdown) {
    return std::ranges::all_of(breakdown.shares, &std::string::empty, &OriginShare::name);
  });
  return breakdowns;
}

Picoseconds summed_kernel_time(const RunResults& run) {
  Picoseconds time;
  for (const LaunchResult& launch : run.launches) time += launch.duration();
  return time;
}

std::string range_path(const Origin& origin) { return fmt::format("{}", fmt::join(origin.ranges, "/")); }

std::vector<std::string> substitutions_of(const RunResults& run) {
  std::int64_t own_launches = 0;
  Picoseconds own_time;
  for (const LaunchResult& launch : run.launches) {
    if (!is_own_kernel(launch.program->symbol)) continue;
    own_launches += launch.count();
    own_time += launch.duration();
  }
  std::vector<std::string> sentences;
  if (own_launches > 0) {
    const double share = ratio(own_time.real(), summed_kernel_time(run).real());
    sentences.push_back(fmt::format("cuBLAS's calls ran warpsim's own kernels, not NVIDIA's: {}{}",
                                    counted(own_launches, "launch", "launches"),
                                    run.untimed ? "" : fmt::format(", {} of the kernels' time", percent_text(share))));
  }
  const std::regex of_cudnn(
      "::_?conv|Convolution|batch_norm|instance_norm|::lstm|::gru|::rnn_|attention|ctc_loss|grid_sampler");
  const auto would_use_cudnn = [&](const OriginTotal& total) {
    return total.origin && regex_search(total.origin->framework_operator, of_cudnn);
  };
  if (std::ranges::any_of(run.origins, would_use_cudnn))
    sentences.emplace_back("PyTorch was steered from cuDNN to its own kernels, which may be slower");
  return sentences;
}

}  // namespace warpsim
