#include "sweep/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "session/run_state.hpp"
#include "session/workload_state.hpp"
#include "support/subprocess.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"
#include "warpsim/session.hpp"

namespace warpsim::sweep {
namespace {

Outcome outcome_of(const Run& ended) {
  const RunResults& run = ended.state().results;
  const RunFigures& figures = ended.state().figures;
  Outcome outcome{.status = Status::Ok, .run = summary_record(run, figures)};
  outcome.run.push_back(warnings_field(run));
  outcome.copies = std::ranges::any_of(
      run.transfers, [](const TransferResult& transfer) { return transfer.kind != TransferResult::Kind::Memset; });
  for (std::size_t i = 0; i < run.launches.size(); ++i) {
    outcome.launches.push_back(launch_record(run.launches[i], run, figures.shares_gpu[i]));
  }
  const auto unmet = std::ranges::find(run.expectations, false, &ExpectationResult::met);
  if (!run.stopped_by.empty()) {
    outcome.status = Status::CycleLimit;
    outcome.reason = "the cycle limit was met";
  } else if (unmet != run.expectations.end()) {
    outcome.status = Status::WrongResults;
    outcome.reason = fmt::format("buffer {} is not as expected: {}", in_quotes(unmet->buffer), unmet->detail);
  }
  return outcome;
}

Outcome simulate_point(const Session& session, const WorkloadSource& workload, const RunChoices& choices) {
  try {
    return outcome_of(session.run(workload, {.cold_caches = choices.cold_caches, .cycle_limit = choices.cycle_limit}));
  } catch (const ProgramFault& fault) {
    return {Status::Fault, fault.what()};
  } catch (const InputError& error) {
    return {Status::Invalid, error.what()};
  }
}

Outcome simulate_job(const Job& job, const Simulator& simulator) {
  const Request& request = job.request;
  try {
    const WorkloadFile file = open_workload(request.workload);
    const Session session(config_request_of(request), simulator.policies);
    const GpuConfig& config = session.config();
    Outcome outcome = simulate_point(session, WorkloadSource({file.name, file, request.parameters}), request.choices);
    // A file may have been edited since the key was made, and its results must not pass for the old file's.
    const Workload workload(file, config, request.parameters);
    if (KeyMaker(simulator).key_of(file, workload, config, request.choices) == job.key) return outcome;
    return {Status::Aborted, "its files changed while the sweep ran"};
  } catch (const InputError& error) {
    return {Status::Aborted, error.what()};
  } catch (const ToolFailure& failure) {
    return {Status::Aborted, failure.what()};
  } catch (const std::bad_alloc&) {
    return {Status::Aborted, "this computer has too little memory for it"};
  } catch (const std::exception& error) {
    return {Status::Aborted, fmt::format("a fault in warpsim or a policy: {}", error.what())};
  }
}

}  // namespace

Abortions run_jobs(const std::vector<Job>& jobs, const Simulator& simulator, const Store& store,
                   const WorkerLimits& limits, const RunnerHooks& hooks) {
  Abortions abortions;
  const auto finished = [&](std::size_t index, WorkerEnd end) {
    const Job& job = jobs[index];
    const Outcome outcome = parse_outcome(end.output)
                                .value_or(Outcome{Status::Aborted, end.failure.empty() ? "its process ended early"
                                                                                       : std::move(end.failure)});
    if (outcome.status == Status::Aborted) {
      abortions[job.key] = outcome.reason;
    } else {
      store.keep(job.key, outcome);
    }
    hooks.finished(job, outcome);
  };
  if (jobs.empty()) return abortions;
  store.prepare();
  // A worker that is killed cannot remove its own scratch files.
  const ScratchFolder scratch;
  const auto work = [&](std::size_t index) {
    setenv("TMPDIR", scratch.path().c_str(), 1);
    return outcome_text(simulate_job(jobs[index], simulator));
  };
  run_in_workers({.count = jobs.size(), .work = work, .finished = finished, .keep_going = hooks.keep_going}, limits);
  return abortions;
}

}  // namespace warpsim::sweep
