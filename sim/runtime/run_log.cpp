#include "runtime/run_log.hpp"

#include <utility>

namespace warpsim {
namespace {

/// Counters by instruction are most of a launch's record. This many take about 60 MB.
constexpr std::size_t kMostInstructionsKept = 250'000;
constexpr std::size_t kMostStrictFolds = 1000;

template <class Records, class Result>
Result& keep_apart(Records& records, std::size_t entry, Result result) {
  return records.finished.emplace(entry, std::move(result)).first->second;
}

template <class Records, class Result, class Likeness>
Result& fold_into(Records& records, std::size_t entry, Result result, Likeness likeness) {
  if (records.folds.size() >= kMostStrictFolds && !records.folds.contains(likeness)) likeness.second.reset();
  Result*& fold = records.folds[std::move(likeness)];
  if (fold == nullptr) {
    fold = &keep_apart(records, entry, std::move(result));
  } else {
    fold->add(result);
  }
  return *fold;
}

template <class Records, class Result>
void move_records(Records& records, std::vector<Result>& results) {
  results.reserve(results.size() + records.finished.size());
  for (auto& [entry, result] : std::exchange(records.finished, {})) results.push_back(std::move(result));
  records.folds.clear();
}

}  // namespace

std::size_t RunLog::add(LaunchResult launch) {
  launch.number = launches_.issued;
  launches_.unfinished.emplace(launches_.issued, std::move(launch));
  return launches_.issued++;
}

std::size_t RunLog::add(TransferResult transfer) {
  transfers_.unfinished.emplace(transfers_.issued, std::move(transfer));
  return transfers_.issued++;
}

void RunLog::finish_launch(std::size_t entry, LaunchStatistics statistics) {
  LaunchResult launch = std::move(launches_.unfinished.extract(entry).mapped());
  std::vector<InstructionCounters> own = std::exchange(statistics.instructions, {});
  launch.statistics = std::move(statistics);
  LaunchResult* record = &keep(std::move(launch));
  ++launches_finished_;
  if (own.empty()) return;

  LaunchResult*& detailed = last_detailed_[record->program.get()];
  if (record->statistics.instructions.empty()) {
    if (instructions_kept_ <= kMostInstructionsKept || detailed == nullptr) {
      instructions_kept_ += own.size();
      record->statistics.instructions = std::move(own);
      detailed = record;
      return;
    }
    record = detailed;
  }
  for (std::size_t pc = 0; pc < own.size(); ++pc) record->statistics.instructions[pc] += own[pc];
}

LaunchResult& RunLog::keep(LaunchResult launch) {
  const LaunchStatistics& statistics = launch.statistics;
  const std::size_t entry = launch.number;
  const bool is_timed = statistics.end > statistics.start;
  const bool has_room = (is_timed ? timed_launches_ : untimed_launches_)++ < most_records_;
  if (has_room || statistics.recording || statistics.partial) return keep_apart(launches_, entry, std::move(launch));

  const auto& [grid, block, shared, cluster] = launch.shape;
  const auto method = statistics.sampling ? statistics.sampling->method : SamplingNote::Method::Whole;
  LaunchLikeness likeness{
      {launch.kernel, launch.program.get(), launch.gpu, {block.x, block.y, block.z}, is_timed, method},
      {{launch.stream, {grid.x, grid.y, grid.z}, shared.count()}}};
  return fold_into(launches_, entry, std::move(launch), std::move(likeness));
}

void RunLog::finish_transfer(std::size_t entry, Picoseconds start, Picoseconds end) {
  TransferResult transfer = std::move(transfers_.unfinished.extract(entry).mapped());
  transfer.start = start;
  transfer.end = end;
  if (transfers_.finished.size() < most_records_) {
    keep_apart(transfers_, entry, std::move(transfer));
    return;
  }
  TransferLikeness likeness{{transfer.kind, transfer.pinned, transfer.gpu, transfer.link},
                            {{transfer.stream, transfer.buffer, transfer.bytes.count()}}};
  fold_into(transfers_, entry, std::move(transfer), std::move(likeness));
}

void RunLog::move_into(RunResults& results) {
  move_records(launches_, results.launches);
  move_records(transfers_, results.transfers);
  last_detailed_.clear();
  results.note_folding();
}

}  // namespace warpsim
