#include "evaluation_page.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "column_report.hpp"
#include "evaluation_tables.hpp"
#include "io/text.hpp"

namespace hashcrbm::cli {
namespace {

using io::concatenate;
using io::markup_text;

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 70em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.4em } h2 { font-size: 1.15em; margin: 1.6em 0 .5em }
h1, td, li, p { overflow-wrap: anywhere }
section { display: flex; flex-wrap: wrap; gap: 1em 3em; align-items: flex-start; overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15em .7em; text-align: right; border-bottom: 1px solid #e4e4e4; white-space: nowrap }
th:first-child, td:first-child { text-align: left; padding-left: 0; white-space: normal; min-width: 9em; max-width: 22em }
figure { margin: 0; width: 320px } figcaption { color: #555; font-size: .9em }
ul { list-style: none; margin: 0; padding: 0 } li::before { content: "\25AC  "; color: var(--colour) }
</style>
)";

std::string html_table(const std::vector<TextRow>& rows, bool has_header) {
  std::string html = "<table>\n";
  for (const TextRow& row : rows) {
    const char* const tag = std::exchange(has_header, false) ? "th" : "td";
    html += "<tr>";
    for (const std::string& cell : row) {
      html += concatenate('<', tag, '>', markup_text(cell), "</", tag, '>');
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

/// A figure whose axes both run from 0 to 1.
class UnitPlot {
 public:
  using Points = std::vector<std::pair<double, double>>;

  UnitPlot(const char* x_title, const char* y_title) {
    for (const double at : {0.0, 0.25, 0.5, 0.75, 1.0}) {
      svg_ += concatenate(R"(<path stroke="#e4e4e4" d="M)", x(at), ' ', y(0), 'V', y(1), 'M', x(0),
                          ' ', y(at), 'H', x(1), R"("/><text x=")", x(at), R"(" y=")", y(0) + 16,
                          R"(">)", at, R"(</text><text x=")", x(0) - 5, R"(" y=")", y(at) + 4,
                          R"(" text-anchor="end">)", at, "</text>\n");
    }
    svg_ += concatenate(R"(<text x=")", x(0.5), R"(" y=")", y(0) + 34, R"(">)", x_title,
                        R"(</text><text transform="translate(11 )", y(0.5), R"x() rotate(-90)">)x",
                        y_title, "</text>\n");
  }

  /// A line with a dot at each point, so that a single one shows too.
  void add(std::string_view name, const Points& points, double dot_radius = 1.2) {
    constexpr std::array colours{"#222222", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00"};
    const char* const colour = colours.at(lines_++ % colours.size());
    std::string places;
    for (const auto& [across, up] : points) {
      places += concatenate(x(across), ',', y(up), ' ');
      svg_ += concatenate(R"(<circle r=")", dot_radius, R"(" fill=")", colour, R"(" cx=")",
                          x(across), R"(" cy=")", y(up), R"("/>)");
    }
    svg_ += concatenate(R"(<polyline fill="none" stroke-width="1.6" stroke=")", colour,
                        R"(" points=")", places, "\"/>\n");
    legend_ += concatenate(R"(<li style="--colour: )", colour, R"(">)", markup_text(name), "</li>");
  }

  [[nodiscard]] std::string figure(std::string_view caption) const {
    return concatenate(
        R"(<figure><svg role="img" width="320" height="310" font-size="12" text-anchor="middle">)",
        "<title>", caption, "</title>\n", svg_, "</svg><figcaption>", caption, "<ul>", legend_,
        "</ul></figcaption></figure>\n");
  }

 private:
  static double x(double share) { return 48 + 260 * share; }
  static double y(double share) { return 270 - 260 * share; }

  std::string svg_;
  std::string legend_;
  std::size_t lines_ = 0;
};

std::string reliability_figure(const Evaluation& evaluation) {
  UnitPlot plot("Mean probability", "Share that is on");
  UnitPlot::Points bins;
  for (const ReliabilityBin& bin : evaluation.probabilities.reliability) {
    if (bin.share > 0) {
      bins.emplace_back(bin.predicted, bin.observed);
    }
  }
  plot.add("Perfect", {{0, 0}, {1, 1}}, 0);
  plot.add("The model, in bins a tenth wide", bins, 3.5);
  return plot.figure("Reliability: can the probabilities be believed?");
}

std::string threshold_figure(const Evaluation& evaluation) {
  UnitPlot plot("Threshold", "Precision or recall");
  for (const auto& [name, member] :
       {std::pair("Precision", &CurvePoint::precision), std::pair("Recall", &CurvePoint::recall)}) {
    UnitPlot::Points points;
    for (const CurvePoint& point : evaluation.curve) {
      points.emplace_back(point.threshold, point.*member);
    }
    plot.add(name, points);
  }
  return plot.figure("All labels under one threshold");
}

/// The `count` labels of highest `key`, among those for which it is above 0.
std::vector<std::size_t> labels_by(const Evaluation& evaluation, std::size_t count,
                                   double (*key)(const LabelWeights&)) {
  const auto key_of = [&](std::size_t label) {
    return key(evaluation.per_label[label].counts.weighed());
  };
  std::vector<std::size_t> labels;
  for (std::size_t label = 0; label < evaluation.per_label.size(); ++label) {
    if (key_of(label) > 0) {
      labels.push_back(label);
    }
  }
  std::ranges::sort(labels, {},
                    [&](std::size_t label) { return std::pair(-key_of(label), label); });
  labels.resize(std::min(labels.size(), count));
  return labels;
}

std::string recall_figure(const Findings& findings) {
  const Evaluation& evaluation = findings.evaluation;
  UnitPlot plot("Recall", "Precision");
  const auto add = [&](std::string_view name, const std::vector<CurvePoint>& curve) {
    UnitPlot::Points points;
    for (const CurvePoint& point : curve) {
      points.emplace_back(point.recall, point.precision);
    }
    plot.add(name, points);
  };
  add("All labels", evaluation.curve);
  for (const std::size_t label :
       labels_by(evaluation, 5, [](const LabelWeights& rows) { return rows.on; })) {
    add(findings.label_names[label], evaluation.per_label[label].curve.points);
  }
  return plot.figure("Precision and recall, with the commonest labels");
}

/// By their mistakes times 1 − F1, so that neither the rarest nor the commonest fill the list.
std::string worst_labels(const Findings& findings) {
  const std::vector<std::size_t> worst =
      labels_by(findings.evaluation, 25, [](const LabelWeights& rows) {
        return (rows.on + rows.predicted - 2 * rows.hits) * (1 - rows.f1());
      });
  return worst.empty()
             ? "<p>No label has a mistake.</p>\n"
             : concatenate(
                   "<p>Those with many mistakes and a low F1, under the decision ",
                   rule_name(findings.evaluation.rule), ".</p>\n<section>",
                   html_table(label_rows(findings.evaluation, findings.label_names, worst), true),
                   "</section>\n");
}

}  // namespace

std::string evaluation_page(const Findings& findings) {
  const Evaluation& evaluation = findings.evaluation;
  const std::string title = markup_text(findings.title);
  return concatenate(
      page_head, "<title>", title, "</title>\n<h1>", title,
      "</h1>\n<h2>Measures</h2>\n<section><div>", html_table(decision_rows(evaluation), true),
      "<br>", html_table(count_rows(evaluation), false), "</div>",
      html_table(ranking_rows(evaluation), false), "</section>\n<p>",
      markup_text(unseen_report(findings.unseen)),
      "</p>\n<h2>Probabilities and thresholds</h2>\n<section>", reliability_figure(evaluation),
      recall_figure(findings), threshold_figure(evaluation),
      "</section>\n<h2>The worst labels</h2>\n", worst_labels(findings), "</html>\n");
}

}  // namespace hashcrbm::cli
