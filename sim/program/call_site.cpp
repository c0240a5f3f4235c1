#include "program/call_site.hpp"

#include <boost/locale/encoding_utf.hpp>

#include "frontend/sass/scanner.hpp"
#include "guest/protocol.hpp"

namespace warpsim::program {

driver::CallSite read_call_site(std::string_view fields) {
  using guest::SiteField;
  using Switch = driver::CallSite::Switch;
  driver::CallSite site;
  for (sass::Scanner rest(fields); !rest.done();) {
    const std::string_view field = rest.until({"\0", 1});
    if (field.empty()) continue;
    std::string text = boost::locale::conv::utf_to_utf<char>(field.data() + 1, field.data() + field.size());
    switch (static_cast<SiteField>(field.front())) {
      case SiteField::Operator:
        site.origin.framework_operator = std::move(text);
        break;
      case SiteField::Module:
        site.origin.module = std::move(text);
        break;
      case SiteField::Line:
        site.origin.line = std::move(text);
        break;
      case SiteField::LineText:
        site.origin.line_text = std::move(text);
        break;
      case SiteField::Benchmark:
        site.is_benchmark = true;
        [[fallthrough]];
      case SiteField::Range:
        site.origin.ranges.push_back(std::move(text));
        break;
      case SiteField::OtherThreadsRange:
        site.other_threads_ranges.push_back(std::move(text));
        break;
      case SiteField::Timed:
        site.timing = Switch::Timed;
        break;
      case SiteField::Untimed:
        site.timing = Switch::Untimed;
        break;
    }
  }
  return site;
}

}  // namespace warpsim::program
