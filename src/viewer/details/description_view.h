// Shows a details::Description in as many columns as its width holds. Its text can be selected and copied.
#pragma once

#include <QTextBrowser>
#include <functional>

#include "timeline/details/description.h"

namespace stallscope::viewer {

class DescriptionView : public QTextBrowser {
 public:
  DescriptionView();

  void Show(details::Description description, bool dark, bool keeps_scroll);

  std::function<void(const details::Link&)> on_link;

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  size_t ColumnsThatFit() const;
  void Write(bool keeps_scroll);

  details::Description description_;
  std::vector<details::Link> links_;  // An anchor's name is its number here.
  size_t columns_ = 0;
  bool dark_ = false;
};

}  // namespace stallscope::viewer
