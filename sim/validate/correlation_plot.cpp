#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "report/wording.hpp"
#include "validate/validation_report.hpp"

namespace warpsim {
namespace {

constexpr double kPlotSide = 480;
constexpr double kPlotMargin = 72;
constexpr double kPlotBand = 0.2;
constexpr EnumArray<Subject, std::string_view> kSubjectColours{
    {"#0072b2", "#d55e00", "#009e73", "#000000", "#56b4e9", "#e69f00", "#cc79a7"}};

std::string xml_text(std::string_view text) {
  std::string escaped = printable(text);
  boost::replace_all(escaped, "&", "&amp;");
  boost::replace_all(escaped, "<", "&lt;");
  boost::replace_all(escaped, ">", "&gt;");
  return escaped;
}

struct PlotPoint {
  const Pairing* pairing;
  double measured;
  double simulated;
};

/// Both axes, from one power of ten nanoseconds to another.
struct LogAxes {
  int least = 3;
  int most = 4;

  [[nodiscard]] double x(double nanoseconds) const {
    return kPlotMargin + kPlotSide * (std::log10(nanoseconds) - least) / (most - least);
  }
  [[nodiscard]] double y(double nanoseconds) const { return kPlotSide + 2 * kPlotMargin - x(nanoseconds); }
};

std::vector<PlotPoint> plot_points(const Validation& validation) {
  std::vector<PlotPoint> points;
  for (const WorkloadComparison& workload : validation.workloads) {
    for (const Pairing& pairing : workload.pairings) {
      const PlotPoint point{&pairing, pairing.measured.find(kDurationKey).value_or(0),
                            pairing.simulated.find(kDurationKey).value_or(0)};
      if (point.measured > 0 && point.simulated > 0) points.push_back(point);
    }
  }
  return points;
}

LogAxes axes_around(const std::vector<PlotPoint>& points) {
  if (points.empty()) return {};
  LogAxes axes{INT32_MAX, INT32_MIN};
  for (const PlotPoint& point : points) {
    for (const double time : {point.measured, point.simulated}) {
      const int power = static_cast<int>(std::floor(std::log10(time)));
      axes = {std::min(axes.least, power), std::max(axes.most, power + 1)};
    }
  }
  return axes;
}

std::string svg_line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" {}/>)"
                     "\n",
                     x1, y1, x2, y2, style);
}

std::string svg_label(double x, double y, std::string_view text, std::string_view style) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)"
                     "\n",
                     x, y, style, xml_text(text));
}

std::string plot_frame(const LogAxes& axes) {
  constexpr double kFar = kPlotMargin + kPlotSide;
  constexpr double kMiddle = kPlotMargin + kPlotSide / 2;
  constexpr std::string_view kCentred = R"(text-anchor="middle")";
  std::string svg;
  for (int power = axes.least; power <= axes.most; ++power) {
    const double time = std::pow(10.0, power);
    const std::string label = fmt::format("{:g}", time / 1000);
    svg += svg_line(axes.x(time), kPlotMargin, axes.x(time), kFar, R"(stroke="#ddd")");
    svg += svg_line(kPlotMargin, axes.y(time), kFar, axes.y(time), R"(stroke="#ddd")");
    svg += svg_label(axes.x(time), kFar + 18, label, kCentred);
    svg += svg_label(kPlotMargin - 6, axes.y(time) + 4, label, R"(text-anchor="end")");
  }
  const double least = std::pow(10.0, axes.least);
  const double most = std::pow(10.0, axes.most);
  for (const double ratio : {1 - kPlotBand, 1.0, 1 + kPlotBand}) {
    const double from = std::max(least, least / ratio);
    const double to = std::min(most, most / ratio);
    svg += svg_line(axes.x(from), axes.y(from * ratio), axes.x(to), axes.y(to * ratio),
                    ratio == 1 ? R"(stroke="#444")" : R"(stroke="#999" stroke-dasharray="4 4")");
  }
  svg += svg_label(kMiddle, kFar + 44, "time on the card (µs); dashes mark 20% either way", kCentred);
  return svg + svg_label(-kMiddle, 20, "simulated time (µs)", R"svg(text-anchor="middle" transform="rotate(-90)")svg");
}

}  // namespace

std::string correlation_plot(const Validation& validation) {
  const std::vector<PlotPoint> points = plot_points(validation);
  const LogAxes axes = axes_around(points);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {0}" width="{0}" font-family="sans-serif" font-size="13">)"
      "\n"
      R"(<rect width="{0}" height="{0}" fill="white"/>)"
      "\n",
      kPlotSide + 2 * kPlotMargin);
  svg += svg_label(kPlotMargin, 44, fmt::format("{} against {}", validation.gpu, validation.recording.card.name),
                   R"(font-size="16" font-weight="bold")");
  svg += plot_frame(axes);
  double legend_y = kPlotMargin;
  for (const Subject subject : all_values<Subject>()) {
    const ErrorSummary errors = summarise_errors(validation.workloads, subject);
    if (errors.count == 0) continue;
    legend_y += 20;
    svg += svg_label(
        kPlotMargin + 10, legend_y,
        fmt::format("{}: {}, mean error {:.1f}%", spaced(kSubjectNames[subject]), errors.count, 100 * errors.mean),
        fmt::format(R"(fill="{}")", kSubjectColours[subject]));
  }
  for (const auto& [pairing, measured, simulated] : points) {
    svg += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="4" fill="{}" fill-opacity="0.7"><title>{}: {:+.1f}%</title></circle>)"
        "\n",
        axes.x(measured), axes.y(simulated), kSubjectColours[pairing->subject], xml_text(pairing->label),
        100 * (simulated / measured - 1));
  }
  return svg + "</svg>\n";
}

}  // namespace warpsim
