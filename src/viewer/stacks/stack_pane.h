// What the pictures and tables of the Stacks tab share.
#pragma once

#include <QString>
#include <QWidget>
#include <functional>
#include <memory>
#include <vector>

#include "analysis/stacks/call_tree.h"
#include "timeline/tooltip.h"

namespace stallscope::viewer {

// Once shown, only the UI thread touches the tree.
struct ShownStacks {
  std::shared_ptr<stacks::CallTree> tree;  // Null: nothing.
  // By function, those that the search found; null without a search.
  std::shared_ptr<const std::vector<bool>> matches;

  bool IsMatch(uint32_t row) const { return matches && (*matches)[Index((*tree)[row].function)]; }
};

// Is given a function's label.
using CallersWanted = std::function<void(const std::string&)>;

// For a widget that shows plain text on one line.
QString PlainText(std::string_view text);
std::string ShareText(const stacks::Profile& profile, Duration time);
timeline::Tooltip TooltipOf(const stacks::CallTree& tree, uint32_t row);
void ShowFrameMenu(const stacks::Function& function, const CallersWanted& show_callers, QPoint global,
                   QWidget& parent);

}  // namespace stallscope::viewer
