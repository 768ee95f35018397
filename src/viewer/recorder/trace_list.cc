#include "viewer/recorder/trace_list.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QDesktopServices>
#include <QHeaderView>
#include <QLabel>
#include <QMessageBox>
#include <QPushButton>

#include <QStyledItemDelegate>
#include <QVBoxLayout>

#include "base/text.h"
#include "viewer/stored/sidecar.h"

namespace stallscope::viewer {
namespace {

constexpr int kPath = Qt::UserRole;

class ReadOnlyColumn : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;
  QWidget* createEditor(QWidget* /*parent*/, const QStyleOptionViewItem& /*style*/,
                        const QModelIndex& /*index*/) const override {
    return nullptr;
  }
};

}  // namespace

TraceList::TraceList(const QString& folder) : folder_(folder) {
  list_->setObjectName("traces");
  list_->setHeaderLabels({"Name", "Size", "Saved"});
  list_->setRootIsDecorated(false);
  list_->setAllColumnsShowFocus(true);
  list_->setEditTriggers(QAbstractItemView::NoEditTriggers);
  list_->setContextMenuPolicy(Qt::ActionsContextMenu);
  list_->headerItem()->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  for (const int column : {1, 2}) {
    list_->header()->setSectionResizeMode(column, QHeaderView::ResizeToContents);
    list_->setItemDelegateForColumn(column, new ReadOnlyColumn(this));
  }
  notes_->on_trouble = [this](const QString& message) { on_trouble(message); };
  LayOut();
  AddActions();
  connect(list_, &QTreeWidget::currentItemChanged, this, &TraceList::OnSelected);
  connect(list_, &QTreeWidget::itemChanged, this, &TraceList::Rename);
  connect(list_, &QTreeWidget::itemDoubleClicked, this, [this] { on_open(Selected(), OpenAs::kAnswer); });
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, &TraceList::Refresh);
  Refresh();
}

TraceList::~TraceList() {
  notes_->on_trouble = [](const QString&) {};  // Its window is gone.
  list_->disconnect(this);
}

void TraceList::LayOut() {
  const QString whole = QDir::toNativeSeparators(folder_.path());
  QString folder = whole;  // On Windows, where "~" means nothing, its separators do not match.
  if (folder.startsWith(QDir::homePath() + '/')) folder.replace(0, QDir::homePath().size(), "~");
  auto* heading = new QLabel("Traces in " + fontMetrics().elidedText(folder, Qt::ElideMiddle, 400));
  heading->setTextFormat(Qt::PlainText);
  heading->setToolTip(whole.toHtmlEscaped());
  heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* notes_heading = new QLabel("&Notes");
  notes_heading->setBuddy(notes_);
  empty_->setObjectName("empty");
  (new QVBoxLayout(list_->viewport()))->addWidget(empty_, 0, Qt::AlignCenter);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(6);
  layout->addWidget(heading);
  layout->addWidget(list_, 3);
  layout->addSpacing(6);
  layout->addWidget(notes_heading);
  layout->addWidget(notes_, 1);
}

void TraceList::AddActions() {
  const auto add = [this](const QString& text, const QList<QKeySequence>& keys,
                          const std::function<void()>& act) {
    QAction* action = list_->addAction(text, this, act);
    action->setShortcuts(keys);
    action->setShortcutContext(Qt::WidgetShortcut);
    action->setShortcutVisibleInContextMenu(true);
  };
  add("&Open", {Qt::Key_Return, Qt::Key_Enter}, [this] { on_open(Selected(), OpenAs::kAnswer); });
  add("Open the &Analysis Tab", {{"Ctrl+E"}}, [this] { on_open(Selected(), OpenAs::kAnalysis); });
  add("Open &GPU Queues", {{"Ctrl+G"}}, [this] { on_open(Selected(), OpenAs::kGpuQueues); });
  list_->addAction(QString())->setSeparator(true);
  add("&Rename", {Qt::Key_F2}, [this] { list_->editItem(list_->currentItem()); });
  add("&Delete", {Qt::Key_Delete}, [this] { Delete(); });
  list_->addAction(QString())->setSeparator(true);
  add("&Copy Path", {QKeySequence::Copy},
      [this] { QApplication::clipboard()->setText(QDir::toNativeSeparators(Selected())); });
  add("&Browse Folder", {}, [this] { QDesktopServices::openUrl(QUrl::fromLocalFile(folder_.path())); });
}

QString TraceList::Selected() const {
  return list_->currentItem() == nullptr ? QString() : list_->currentItem()->data(0, kPath).toString();
}

void TraceList::SetRecording(const QString& path) {
  recording_ = path;
  Refresh();
}

void TraceList::Select(const QString& path) {
  Refresh();
  if (notes_->hasFocus() || list_->isPersistentEditorOpen(list_->currentItem())) return;
  for (int row = 0; row < list_->topLevelItemCount(); ++row) {
    if (list_->topLevelItem(row)->data(0, kPath) == path) list_->setCurrentItem(list_->topLevelItem(row));
  }
}

// Rows that stay are kept, and with them the selection and a name that is being typed.
void TraceList::Refresh() {
  if (watcher_.directories().isEmpty() && folder_.exists()) watcher_.addPath(folder_.path());
  QFileInfoList files = QDir(folder_.path()).entryInfoList({"*.dat", "*.etl"}, QDir::Files, QDir::Time);
  files.removeIf([this](const QFileInfo& file) { return file.filePath() == recording_; });
  QSet<QString> paths;
  for (const QFileInfo& file : files) paths.insert(file.filePath());
  {
    const QSignalBlocker not_a_rename(list_);
    QHash<QString, QTreeWidgetItem*> rows;
    for (int row = list_->topLevelItemCount() - 1; row >= 0; --row) {
      const QString path = list_->topLevelItem(row)->data(0, kPath).toString();
      if (paths.contains(path)) {
        rows[path] = list_->topLevelItem(row);
      } else {
        delete list_->takeTopLevelItem(row);
      }
    }
    for (int row = 0; row < files.size(); ++row) {
      QTreeWidgetItem* item = rows.value(files[row].filePath());
      if (item == nullptr) {
        item = new QTreeWidgetItem({files[row].completeBaseName()});
        item->setData(0, kPath, files[row].filePath());
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        item->setFlags(item->flags() | Qt::ItemIsEditable);
        list_->insertTopLevelItem(row, item);
      }
      item->setText(1, QString::fromStdString(FormatBytes(files[row].size())));
      item->setText(2, files[row].lastModified().toString("yyyy-MM-dd HH:mm"));
    }
  }
  empty_->setVisible(files.isEmpty());
  OnSelected();
}

void TraceList::OnSelected() {
  for (QAction* action : list_->actions())
    action->setEnabled(action == list_->actions().back() ? folder_.exists() : !Selected().isEmpty());
  notes_->SetTrace(Selected());
}

void TraceList::Rename(QTreeWidgetItem* item) {
  const QSignalBlocker only_once(list_);
  const QFileInfo old(item->data(0, kPath).toString());
  const QString name = item->text(0).trimmed();
  const QString path = folder_.filePath(name + "." + old.suffix());
  item->setText(0, old.completeBaseName());
  if (name.isEmpty() || path == old.filePath()) return;
  if (QDir::fromNativeSeparators(name).contains('/') || name.startsWith('.'))
    return on_trouble("A trace's name cannot hold a slash or start with a dot.");
  const bool is_same_file = QFileInfo(path) == old;  // Windows ignores case.
  if (!is_same_file && (QFile::exists(path) || QFile::exists(NotesPath(path))))
    return on_trouble("The name “" + name + "” is taken.");
  notes_->Flush();
  move_trace(old.filePath(), [&] {
    if (QFile trace(old.filePath()); !trace.rename(path)) {
      on_trouble("The trace cannot be renamed: " + trace.errorString());
      return old.filePath();
    }
    QFile::rename(NotesPath(old.filePath()), NotesPath(path));
    QFile::rename(Sidecar::PathFor(old.filePath()), Sidecar::PathFor(path));
    item->setText(0, name);
    item->setData(0, kPath, path);
    return QString(path);
  });
  OnSelected();
}

void TraceList::Delete() {
  const QString path = Selected();
  auto* box = new QMessageBox(QMessageBox::NoIcon, "Delete Trace",
                              "Delete “" + QFileInfo(path).completeBaseName() + "” and its notes?",
                              QMessageBox::Cancel, this);
  box->setInformativeText("This cannot be undone.");
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  connect(box->addButton("Delete", QMessageBox::DestructiveRole), &QPushButton::clicked, this, [=, this] {
    notes_->Flush();
    move_trace(path, [&] {
      if (QFile trace(path); !trace.remove()) {
        on_trouble("The trace cannot be deleted: " + trace.errorString());
        return QString(path);
      }
      for (const QString& beside : {NotesPath(path), Sidecar::PathFor(path)}) QFile::remove(beside);
      return QString();
    });
    Refresh();
  });
  box->setDefaultButton(QMessageBox::Cancel);
  box->open();
}

}  // namespace stallscope::viewer
