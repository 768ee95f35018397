#include "viewer/stacks/callers_pane.h"

#include <QVBoxLayout>

namespace stallscope::viewer {

using stacks::CallTree;

CallersPane::CallersPane(Workspace& workspace) : workspace_(workspace) {
  const auto choose = [this](const std::string& label) { Choose(label); };
  functions_ = new TreePane(workspace, "stack_functions", choose);
  callers_ = new TreePane(workspace, "stack_callers", choose);
  callees_ = new TreePane(workspace, "stack_callees", choose);
  functions_->on_current = [this](const CallTree& list, uint32_t row) { ShowRelatives(list, row); };
  auto* relatives = new QSplitter(Qt::Vertical);
  for (const auto& [title, tree] : {std::pair(callers_title_, callers_), {callees_title_, callees_}}) {
    title->setObjectName("status");
    title->setTextFormat(Qt::PlainText);
    title->setContentsMargins(8, 6, 8, 4);
    title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* part = new QWidget;
    auto* layout = new QVBoxLayout(part);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(title);
    layout->addWidget(tree);
    relatives->addWidget(part);
  }
  addWidget(functions_);
  addWidget(relatives);
  for (QSplitter* splitter : std::initializer_list<QSplitter*>{this, relatives}) {
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes({1000, 1000});
  }
}

void CallersPane::Show(const ShownStacks& list) {
  job_.Cancel();
  list_ = list;
  const std::string wanted = chosen_;
  functions_->Show(list);
  if (!list.tree) {
    callers_->Show({});
    return callees_->Show({});
  }
  if (functions_->GoTo(wanted)) return;
  // The function with the most time of its own is the likeliest question.
  const auto [first, count] = list.tree->ChildrenOf(0);
  uint32_t busiest = first;
  for (uint32_t row = first; row < first + count; ++row) {
    if ((*list.tree)[row].self > (*list.tree)[busiest].self) busiest = row;
  }
  if (count > 0) functions_->GoTo(list.tree->FunctionAt(busiest).label);
}

void CallersPane::Choose(const std::string& label) {
  functions_->GoTo(label);
  chosen_ = label;
}

void CallersPane::ShowRelatives(const CallTree& list, uint32_t row) {
  chosen_ = list.FunctionAt(row).label;
  const QString name = PlainText(stacks::Shortened(chosen_));
  workspace_.Run(
      job_, "Finding callers",
      [=, this, profile = list.shared_profile(), function = list[row].function,
       matches = list_.matches](const BackgroundJob::Handle& job) {
        const auto callers = std::make_shared<CallTree>(profile, stacks::Shape::kCallers, function);
        const auto callees = std::make_shared<CallTree>(profile, stacks::Shape::kCallees, function);
        job.Post([=, this] {
          callers_title_->setText((callers->HasChildren(0) ? "Callers of " : "Nothing called ") + name);
          callees_title_->setText((callees->HasChildren(0) ? "Called by " : "No call was seen in ") + name);
          callers_->Show({callers, matches});
          callees_->Show({callees, matches});
        });
      });
}

}  // namespace stallscope::viewer
