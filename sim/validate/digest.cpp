#include "validate/digest.hpp"

#include <algorithm>
#include <boost/crc.hpp>
#include <cmath>
#include <numeric>

#include "workload/elements.hpp"
#include "workload/values.hpp"

namespace warpsim {
namespace {

constexpr std::size_t kDigestSamples = 16;
constexpr std::size_t kDigestChunks = 256;
constexpr std::uint64_t kSampleSeed = 7;
constexpr std::uint64_t kProjectionSeed = 9;

double digest_tolerance(ElementType type) {
  if (type == ElementType::F16) return 4e-3;
  if (type == ElementType::Bf16) return 2e-2;
  return type == ElementType::F32 ? 2e-4 : 1e-9;
}

double unit_interval(std::uint64_t seed, std::uint64_t index) {
  return SplitMix::fraction_of(SplitMix(seed, index).next());
}

ExactDigest exact_digest(std::span<const std::byte> bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return {crc.checksum()};
}

TolerantDigest tolerant_digest(ElementType type, std::span<const std::byte> bytes) {
  const std::size_t width = kElementBytes[type];
  const std::size_t count = bytes.size() / width;
  const auto element = [&](std::size_t index) { return to_real(load_element(type, &bytes[index * width])); };
  TolerantDigest digest;
  const std::size_t chunks = std::min(kDigestChunks, count);
  std::size_t index = 0;
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    double sum = 0;
    for (const std::size_t end = index + count / chunks + (chunk < count % chunks ? 1 : 0); index < end; ++index) {
      const double value = element(index);
      sum += std::abs(value);
      digest.norm += value * value;
      digest.projection += value * (2 * unit_interval(kProjectionSeed, index) - 1);
    }
    digest.chunk_abs_sums.push_back(sum);
  }
  digest.norm = std::sqrt(digest.norm);
  for (std::size_t sample = 0; sample < kDigestSamples; ++sample) {
    const double place = unit_interval(kSampleSeed, sample) * static_cast<double>(count);
    digest.samples.push_back(element(static_cast<std::size_t>(place)));
  }
  return digest;
}

/// Each is within `tolerance` of the wanted number's size, or of `floor` if that is larger.
bool all_close(const std::vector<double>& found, const std::vector<double>& wanted, double tolerance, double floor) {
  return std::ranges::equal(found, wanted, [&](double got, double want) {
    return std::abs(got - want) <= tolerance * std::max(std::abs(want), floor);
  });
}

}  // namespace

Digest digest_of(ElementType type, std::span<const std::byte> bytes, bool exact) {
  if (!exact && is_floating(type)) {
    TolerantDigest digest = tolerant_digest(type, bytes);
    if (std::isfinite(digest.norm)) return digest;
  }
  return exact_digest(bytes);
}

bool matches_digest(ElementType type, std::span<const std::byte> bytes, const Digest& wanted) {
  if (const auto* exact = std::get_if<ExactDigest>(&wanted)) return exact_digest(bytes).crc32 == exact->crc32;
  const auto& want = std::get<TolerantDigest>(wanted);
  const TolerantDigest found = tolerant_digest(type, bytes);
  const double tolerance = digest_tolerance(type);
  const double total = std::accumulate(want.chunk_abs_sums.begin(), want.chunk_abs_sums.end(), 0.0);
  const double mean_chunk = total / static_cast<double>(found.chunk_abs_sums.size());
  const double mean_element = total * kElementBytes[type] / static_cast<double>(bytes.size());
  return all_close(found.chunk_abs_sums, want.chunk_abs_sums, tolerance / 2, mean_chunk) &&
         all_close({found.projection}, {want.projection}, 4 * tolerance, want.norm) &&
         all_close(found.samples, want.samples, 4 * tolerance, mean_element);
}

}  // namespace warpsim
