#pragma once

#include <QToolButton>
#include <QTreeWidget>

#include "evaluation/validation.h"
#include "widgets/common/picker.h"
#include "widgets/compare/error_chart.h"

namespace posescope {

QColor colour_of(Verdict verdict);

/// Shows how two lanes differ on one person, by layer or by joint, as a chart over a table.
class DifferenceTable : public QWidget {
 public:
  DifferenceTable();

  void clear();
  void offer_layers(bool offered);
  /// Either may be null, if only one lane sees the person.
  void take_joints(const Detection* a, const Detection* b);
  void take_layers(const Validation& report);

 private:
  struct Row {
    QStringList texts;
    QList<double> numbers;  // A column is sorted by these, and not by its rounded texts, unless they are NaN.
    QString tip;
    int alarming_column = -1;
  };
  struct Table {
    QStringList headings;
    int text_columns = 1;
    ErrorChart::Bars bars;
    std::vector<Row> rows{};
  };

  static Table table_of(const NetworkValidation& network);
  void mark_sorted_column();
  void show_table();
  void select_row(int row);

  Picker* network_ = new Picker("Network to compare", false);
  QToolButton *by_layer_ = new QToolButton, *by_joint_ = new QToolButton;
  ErrorChart* chart_ = new ErrorChart;
  QTreeWidget* table_ = new QTreeWidget;
  std::vector<Table> layers_;  // Each network has one.
  Table joints_;
  QStringList headings_;
};

}  // namespace posescope
