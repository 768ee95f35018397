// The headers of libraries that cmake/with-precompiled-headers reads once for all files.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#ifdef PRECOMPILE_GTEST
#include <gmock/gmock.h>
#endif

#ifdef QT_WIDGETS_LIB
#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QTreeWidget>
#include <QVBoxLayout>
#endif
#ifdef QT_TESTLIB_LIB
#include <QTest>
#endif
