#pragma once

#include <algorithm>
#include <array>

namespace warpsim::guest {

struct ErrorText {
  int code;
  const char* runtime_name;
  const char* driver_name;  ///< empty where only the runtime has the code
  const char* description;
};

inline constexpr auto kErrorTexts = std::to_array<ErrorText>({
#include "guest/error_texts.inc"
});

inline ErrorText text_of(int code) {
  const auto* found = std::ranges::find(kErrorTexts, code, &ErrorText::code);
  return found != kErrorTexts.end() ? *found
                                    : ErrorText{code, "unrecognized error code", "", "unrecognized error code"};
}

}  // namespace warpsim::guest
