#pragma once

// What warpsim and its injected tracer agree on. Each traced process writes a file of its own: for every activity its
// cupti::Activity and a kernel's symbol, ended by a zero byte.
namespace warpsim::injected {

/// Variables of the environment: the path of libcupti, and the folder for the files.
inline constexpr const char* kCuptiVariable = "WARPSIM_TRACE_CUPTI";
inline constexpr const char* kFolderVariable = "WARPSIM_TRACE_FOLDER";

/// A file has the first extension until its process has delivered all its records.
inline constexpr const char* kUnfinished = ".unfinished";
inline constexpr const char* kFinished = ".trace";

}  // namespace warpsim::injected
