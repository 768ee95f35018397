// The recorder window's options, which are kept across restarts.
#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>
#include <QSpinBox>

#include "record/recorder.h"

namespace stallscope::viewer {

class RecorderOptions : public QWidget {
 public:
  RecorderOptions();

  record::Options Read() const;
  bool opens_result() const { return open_->isChecked(); }

 private:
  // `widget` gets its value from the settings now, and gives it back at each change.
  template <typename Widget, typename Signal>
  void AddRow(const QString& label, Widget* widget, const char* key, const char* property, Signal changed,
              const QString& tip);
  void ShowWhatApplies();

  QSettings settings_;
  QFormLayout* form_ = new QFormLayout(this);
  QComboBox* mode_ = new QComboBox;
  QSpinBox* minutes_ = new QSpinBox;
  QSpinBox* ring_ = new QSpinBox;
  QLineEdit* zone_ = new QLineEdit;
  QDoubleSpinBox* limit_ = new QDoubleSpinBox;
  QLineEdit* command_ = new QLineEdit;
  QLineEdit* probes_ = new QLineEdit;
  QComboBox* sampling_ = new QComboBox;
  QComboBox* input_ = new QComboBox;
  QLabel* warning_ = new QLabel("Records passwords too.");
  QCheckBox* stacks_ = new QCheckBox("Context-switch stacks");
  QCheckBox* vulkan_ = new QCheckBox("Time its Vulkan work");
  QCheckBox* open_ = new QCheckBox("Open the trace at the end");
};

}  // namespace stallscope::viewer
