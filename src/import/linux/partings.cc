// The signals that ask a program to end, and the calls by which it closes a window.
#include "import/linux/families.h"

namespace stallscope::linux_import {
namespace {

class Partings : public Family {
 public:
  explicit Partings(Importer& importer) : importer_(importer), partings_(importer.builder.trace.partings) {
    importer.On("signal_generate", this, &Partings::OnSignal);
    importer.On(tracedat::OwnEvent::kClose, [this](const Record& record) {
      partings_.push_back({record.ts, importer_.AuthorOf(record), Parting::Kind::kClosedWindow});
    });
  }

  void Finish() override { std::ranges::stable_sort(partings_, {}, &Parting::ts); }

 private:
  void OnSignal(const Record& record) {
    // SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGKILL and SIGTERM, which have these numbers on every processor.
    constexpr int32_t kEnding[] = {1, 2, 3, 6, 9, 15};
    constexpr uint64_t kDelivered = 0;
    if (record.Id("pid") <= 0 || record.Number("result") != kDelivered ||
        std::ranges::count(kEnding, record.Id("sig")) == 0)
      return;
    partings_.push_back({record.ts, importer_.builder.tasks.ThreadAt(record.Id("pid"), record.ts)});
  }

  Importer& importer_;
  std::vector<Parting>& partings_;
};

}  // namespace

std::unique_ptr<Family> MakePartings(Importer& importer) { return std::make_unique<Partings>(importer); }

}  // namespace stallscope::linux_import
