#include "widgets/compare/difference_table.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <fmt/ranges.h>

#include "base/text.h"
#include "pose/agreement.h"
#include "widgets/common/divider.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

/// Returns the folders that all names with any folder begin with, such as "model_1/model/".
QString shared_folders(const std::vector<LayerReport>& layers) {
  std::optional<QString> shared;
  for (const LayerReport& layer : layers) {
    const QString name = qt(layer.name);
    if (!name.contains('/')) continue;
    if (!shared) shared = name;
    while (!name.startsWith(*shared) || !(shared->isEmpty() || shared->endsWith('/'))) shared->chop(1);
  }
  return shared.value_or("");
}

/// `TableRow` knows its place in the network, so that it can be sorted and still be found from its bar.
class TableRow : public QTreeWidgetItem {
 public:
  TableRow(const QStringList& texts, QList<double> numbers, int place)
      : QTreeWidgetItem(texts), place(place), numbers_(std::move(numbers)) {}

  const int place;

  bool operator<(const QTreeWidgetItem& item) const override {
    const int column = std::max(treeWidget()->sortColumn(), 0);
    if (std::isnan(numbers_[column])) return natural_less(text(column).toStdString(), item.text(column).toStdString());
    return numbers_[column] < static_cast<const TableRow&>(item).numbers_[column];
  }

 private:
  QList<double> numbers_;
};

/// Returns the person as a lane that sees none of their joints would have them.
Detection unseen(Detection person) {
  person.unsmoothed.clear();
  for (Keypoint& joint : person.keypoints) joint.score = 0;
  return person;
}

}  // namespace

QColor colour_of(Verdict verdict) {
  if (verdict == Verdict::pass) return theme().good;
  return verdict == Verdict::warn ? theme().doubtful : theme().bad;
}

DifferenceTable::DifferenceTable() {
  table_->setAccessibleName("Differences");
  table_->setRootIsDecorated(false);
  table_->setTextElideMode(Qt::ElideMiddle);
  table_->header()->setStretchLastSection(false);
  table_->header()->setSortIndicatorClearable(true);
  table_->header()->setSortIndicator(-1, Qt::DescendingOrder);
  table_->setSortingEnabled(true);
  table_->header()->setSortIndicatorShown(false);  // It would cover a heading that is set to the right.
  network_->hide();

  auto* heading = new QHBoxLayout;
  for (const auto& [button, text] : {std::pair{by_layer_, "Layers"}, {by_joint_, "Joints"}}) {
    button->setText(text);
    button->setObjectName(text);
    button->setCheckable(true);
    button->setAutoExclusive(true);
    heading->addWidget(button);
  }
  by_layer_->setChecked(true);
  heading->addStretch();
  heading->addWidget(network_);
  auto* figures = new Divider(Qt::Vertical, "compare figures", table_);
  figures->add(0, chart_, "chart", [figures] { return std::clamp(figures->height() / 3, 130, 260); });
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addLayout(heading);
  layout->addWidget(figures, 1);

  connect(network_, &QComboBox::activated, this, &DifferenceTable::show_table);
  connect(by_layer_, &QToolButton::toggled, this, [this] {
    table_->sortByColumn(-1, Qt::DescendingOrder);
    show_table();
  });
  // A third click on a heading brings back the network's own order.
  connect(table_->header(), &QHeaderView::sortIndicatorChanged, this, [this](int column) {
    if (column < 0) return show_table();
    mark_sorted_column();
    table_->scrollToTop();
  });
  connect(chart_, &ErrorChart::picked, this, &DifferenceTable::select_row);
  connect(table_, &QTreeWidget::currentItemChanged, this,
          [this](QTreeWidgetItem* row) { chart_->select(row != nullptr ? static_cast<TableRow*>(row)->place : -1); });
}

void DifferenceTable::select_row(int row) {
  for (int i = 0; i < table_->topLevelItemCount(); ++i) {
    if (static_cast<TableRow*>(table_->topLevelItem(i))->place == row) table_->setCurrentItem(table_->topLevelItem(i));
  }
}

void DifferenceTable::clear() {
  layers_ = {};
  joints_ = {};
  network_->clear();
  show_table();
}

void DifferenceTable::offer_layers(bool offered) {
  if (by_layer_->isEnabled() != offered) (offered ? by_layer_ : by_joint_)->setChecked(true);
  by_layer_->setEnabled(offered);
}

void DifferenceTable::take_joints(const Detection* a, const Detection* b) {
  const Detection one = a != nullptr ? *a : unseen(*b), other = b != nullptr ? *b : unseen(*a);
  std::vector<JointDifference> joints = joint_differences(one, other);
  std::ranges::stable_sort(joints, {}, [](const JointDifference& joint) { return joint.distance.has_value(); });
  joints_ = {.headings = {"Joint", "Distance, px", "A's score", "B's score"}, .bars = {"Distance by joint", "px"}};
  for (const auto& [joint, score_a, score_b, distance] : joints) {
    const std::string& name = one.skeleton->joints[joint];
    const auto text = [](double number) { return QString::number(number, 'f', 2); };
    const QString alone = score_a > score_b ? "only A sees it" : "only B sees it";
    joints_.rows.push_back({{qt(name), distance ? text(*distance) : alone, text(score_a), text(score_b)},
                            {NAN, distance.value_or(INFINITY), score_a, score_b},
                            qt(name),
                            distance ? -1 : 1});
    joints_.bars.values.push_back(distance.value_or(INFINITY));
    joints_.bars.labels << short_joint_name(name);
    if (!distance) joints_.bars.unit = "px; red is seen by only one lane";
  }
  show_table();
}

void DifferenceTable::take_layers(const Validation& report) {
  const auto add = [&](const NetworkValidation& network) {
    layers_.push_back(table_of(network));
    network_->add({qt(fmt::format("{}: {}", network.name, name_of(network.verdict))), network.name});
    if (&network == &report.worst()) network_->setCurrentIndex(network_->count() - 1);
  };
  add(report.pose);
  std::ranges::for_each(report.others, add);
  show_table();
}

DifferenceTable::Table DifferenceTable::table_of(const NetworkValidation& network) {
  constexpr int largest_column = 6;
  Table table{.headings = {"Layer", "Operator", "Shape", "Added", "Max error", "Relative", "Largest", "A ms", "B ms"},
              .text_columns = 3,
              .bars = {.title = "Error that each layer adds",
                       .unit = "relative, from the input to the outputs",
                       .logarithmic = true,
                       .mark_colour = colour_of(network.verdict)}};
  const QString folders = shared_folders(network.layers);
  for (const LayerReport& layer : network.layers) {
    const Difference& d = layer.difference;
    const auto time = [&](size_t side) { return layer.ms[side] ? QString::number(*layer.ms[side], 'f', 2) : "–"; };
    const auto error = [](double number) { return QString::number(number, 'e', 1); };
    const QString name = qt(layer.name), brief = name.startsWith(folders) ? name.mid(folders.size()) : name;
    const auto shape = std::span(layer.shape).subspan(layer.shape.size() > 1 && layer.shape[0] == 1 ? 1 : 0);
    const bool blamed = network.blame && layer.name == network.blame->layer;
    const double largest = std::max(d.largest_a, d.largest_b);
    if (blamed) table.bars.marked = static_cast<int>(table.rows.size());
    table.rows.push_back({{brief, qt(layer.kind), qt(fmt::format("{}", fmt::join(shape, "×"))), error(layer.added),
                           error(d.max_abs), error(d.relative()),
                           QString::number(largest, largest > 0 && largest < 0.01 ? 'e' : 'f', 1), time(0), time(1)},
                          {NAN, NAN, static_cast<double>(count(layer.shape)), layer.added, d.max_abs, d.relative(),
                           largest, layer.ms[0].value_or(-1), layer.ms[1].value_or(-1)},
                          name + "\n" + qt(layer.kind) + (blamed ? "\nThe error enters here" : ""),
                          layer.near_half_limit() ? largest_column : -1});
    table.bars.values.push_back(layer.added);
    table.bars.labels << brief;
  }
  return table;
}

void DifferenceTable::mark_sorted_column() {
  QStringList headings = headings_;
  const QHeaderView& header = *table_->header();
  if (const int column = header.sortIndicatorSection(); column >= 0 && column < headings.size())
    headings[column].prepend(header.sortIndicatorOrder() == Qt::DescendingOrder ? "↓ " : "↑ ");
  table_->setHeaderLabels(headings);
}

void DifferenceTable::show_table() {
  const bool by_layer = by_layer_->isChecked();
  const Table nothing;
  const Table& of_layers = layers_.empty() ? nothing : layers_[network_->currentIndex()];
  const Table& shown = by_layer ? of_layers : joints_;
  network_->setVisible(by_layer && layers_.size() > 1);
  table_->clear();
  chart_->present(shown.bars);
  table_->setHeaderHidden(shown.headings.isEmpty());
  table_->setColumnCount(static_cast<int>(shown.headings.size()));
  if (shown.headings.isEmpty()) return;
  headings_ = shown.headings;
  mark_sorted_column();
  QList<QTreeWidgetItem*> items{table_->headerItem()};
  for (int place = 0; const Row& row : shown.rows) {
    QTreeWidgetItem* item = items.emplace_back(new TableRow(row.texts, row.numbers, place));
    item->setToolTip(0, plain_tip(row.tip));
    for (int column = 0; place == shown.bars.marked && column < row.texts.size(); ++column)
      item->setForeground(column, shown.bars.mark_colour);
    if (row.alarming_column >= 0) item->setForeground(row.alarming_column, theme().bad);
    ++place;
  }
  for (QTreeWidgetItem* item : items) {
    for (int column = shown.text_columns; column < shown.headings.size(); ++column)
      item->setData(column, Qt::TextAlignmentRole, static_cast<int>(Qt::AlignRight | Qt::AlignVCenter));
  }
  // A table that can sort reverses the rows that it gets all at once.
  for (QTreeWidgetItem* item : items.mid(1)) table_->addTopLevelItem(item);
  for (int column = 1; column < shown.headings.size(); ++column)
    items[0]->setData(column, Qt::InitialSortOrderRole, Qt::DescendingOrder);
  table_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  // Where a layer's name would be squeezed out, the table scrolls instead.
  const bool is_narrow = shown.text_columns > 1 && width() < 700;
  table_->header()->setSectionResizeMode(0, is_narrow ? QHeaderView::Interactive : QHeaderView::Stretch);
  if (is_narrow) table_->setColumnWidth(0, 130);
  if (shown.bars.marked >= 0) table_->scrollToItem(items[shown.bars.marked + 1]);
}

}  // namespace posescope
