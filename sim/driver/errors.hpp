#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <utility>

namespace warpsim::driver {

/// Numbered as CUDA numbers them, which is alike for the runtime and the driver.
enum class Error : std::int32_t {
  None = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  InvalidPitchValue = 12,
  InvalidSymbol = 13,
  InvalidChannelDescriptor = 20,
  InvalidMemcpyDirection = 21,
  InvalidFilterSetting = 26,
  InvalidNormSetting = 27,
  DevicesUnavailable = 46,
  InvalidDeviceFunction = 98,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidContext = 201,
  NoBinaryForGpu = 209,
  UnsupportedLimit = 215,
  InvalidPtx = 218,
  UnsupportedPtxVersion = 222,
  FileNotFound = 301,
  OperatingSystem = 304,
  InvalidHandle = 400,
  IllegalState = 401,
  LossyQuery = 402,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  PeerAccessAlreadyEnabled = 704,
  PeerAccessNotEnabled = 705,
  ContextIsDestroyed = 709,
  Assert = 710,
  HostMemoryAlreadyRegistered = 712,
  HostMemoryNotRegistered = 713,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  LaunchFailure = 719,
  CooperativeLaunchTooLarge = 720,
  NotPermitted = 800,
  NotSupported = 801,
  CaptureUnsupported = 900,
  CaptureInvalidated = 901,
  CaptureMerge = 902,
  CaptureUnmatched = 903,
  CaptureUnjoined = 904,
  CaptureIsolation = 905,
  CaptureImplicit = 906,
  CapturedEvent = 907,
  CaptureWrongThread = 908,
  GraphUpdateFailure = 910,
  InvalidClusterSize = 912,
};

/// Ends a call, which returns the error to the program. What cannot be simulated throws InputError, and ends the run.
struct CallFailed : std::exception {
  explicit CallFailed(Error code, std::string why = {}) : error(code), cause(std::move(why)) {}

  Error error;
  /// Where the code says too little. Many programs check no errors, so the user is told.
  std::string cause;
};

inline void require(bool holds, Error otherwise = Error::InvalidValue) {
  if (!holds) throw CallFailed(otherwise);
}

}  // namespace warpsim::driver
