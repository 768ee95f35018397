#include "viewer/stacks/stack_pane.h"

#include <fmt/core.h>

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

#include "base/text.h"

namespace stallscope::viewer {

QString PlainText(std::string_view text) { return QString::fromStdString(Printable(text)); }

std::string ShareText(const stacks::Profile& profile, Duration time) {
  return fmt::format("{:.1f}%", 100 * profile.ShareOf(time));
}

timeline::Tooltip TooltipOf(const stacks::CallTree& tree, uint32_t row) {
  constexpr size_t kLongestTitle = 600;
  constexpr const char* kCounted[] = {"Samples", "Waits", "Samples and segments"};
  const stacks::Function& function = tree.FunctionAt(row);
  const auto with_share = [&](Duration time) {
    return fmt::format("{} ({})", FormatDuration(time), ShareText(tree.profile(), time));
  };
  timeline::Tooltip tip{function.label.size() > kLongestTitle ? stacks::Shortened(function.label)
                                                              : function.label};
  tip.rows.emplace_back("Time", with_share(tree[row].total.time));
  if (!tree.goes_up()) tip.rows.emplace_back("Self", with_share(tree[row].self));
  tip.rows.emplace_back(kCounted[static_cast<size_t>(tree.profile().query.measure)],
                        FormatCount(tree[row].total.count));
  if (!function.file.empty()) tip.rows.emplace_back("Source", function.file);
  if (function.kind == stacks::Function::Kind::kUnnamed)
    tip.rows.emplace_back("No name", function.module.empty()
                                         ? "It lies in no module; it may be generated code."
                                         : "Options > Symbol Path says why.");
  return tip;
}

void ShowFrameMenu(const stacks::Function& function, const CallersWanted& show_callers, QPoint global,
                   QWidget& parent) {
  auto* menu = new QMenu(&parent);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction("Show Callers and Callees", &parent, [=, label = function.label] { show_callers(label); });
  menu->addAction("Copy Name", &parent,
                  [text = PlainText(function.label)] { QGuiApplication::clipboard()->setText(text); });
  if (!function.file.empty()) {
    const QString place =
        PlainText(function.file) + (function.line == 0 ? "" : QString(":%1").arg(function.line));
    menu->addAction("Copy Source Path", &parent, [place] { QGuiApplication::clipboard()->setText(place); });
  }
  menu->popup(global);
}

}  // namespace stallscope::viewer
