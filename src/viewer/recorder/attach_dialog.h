// The Concurrency Visualizer's Attach to Process.
#pragma once

#include <QDialog>
#include <QLineEdit>
#include <QTreeWidget>
#include <functional>

namespace stallscope::viewer {

class AttachDialog : public QDialog {
 public:
  AttachDialog(QWidget* parent, const std::function<void(int32_t pid, const QString& name)>& attach);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void Refresh();
  void Filter();

  QLineEdit* filter_ = new QLineEdit;
  QTreeWidget* list_ = new QTreeWidget;
};

}  // namespace stallscope::viewer
