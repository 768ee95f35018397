#include "viewer/stacks/stack_row_loader.h"

namespace stallscope::viewer {
namespace {

void TakeStackRows(const timeline::StackRows::Built& built, timeline::View& view) {
  // A bar's number means another bar in other rows.
  const std::optional<timeline::Hit>& hit = view.selected();
  if (hit && hit->item == timeline::Item::kStackBar &&
      view.stacks.WouldChange(static_cast<ThreadId>(hit->place.lane->id), built))
    view.Select({});
  view.stacks.Take(built);
  view.ScrollTo(view.scroll());
}

}  // namespace

StackRowLoader::StackRowLoader(Workspace& workspace, QObject* parent)
    : QObject(parent), workspace_(workspace) {
  workspace.Listen(this, Workspace::kTrace | Workspace::kStackRows | Workspace::kSymbols,
                   [this](unsigned topics) { Load(topics); });
}

void StackRowLoader::Load(unsigned topics) {
  if ((topics & Workspace::kTrace) != 0) ordered_.clear();
  const timeline::View* view = workspace_.view();
  if (view == nullptr) return;
  const std::vector<timeline::StackRows::Order> orders = view->stacks.OrdersOf(*view);
  if (std::exchange(ordered_, orders) == orders) return;
  // The copy of the view keeps the lanes alive.
  const auto work = [this, orders, copy = *view](const BackgroundJob::Handle& job) {
    const timeline::StackRows::Built built =
        timeline::StackRows::Build(copy.trace(), orders, copy.stacks, [&] { return job.cancelled(); });
    job.Post(
        [this, built] { workspace_.Change([&](timeline::View& shown) { TakeStackRows(built, shown); }); });
  };
  workspace_.Run(job_, "Reading stacks", work);
}

}  // namespace stallscope::viewer
