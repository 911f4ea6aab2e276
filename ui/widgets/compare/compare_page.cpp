#include "widgets/compare/compare_page.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <numeric>

#include "base/assign_if_changed.h"
#include "base/text.h"
#include "widgets/common/divider.h"
#include "widgets/common/theme.h"

namespace posescope {

namespace {

std::pair<QString, QColor> word_and_colour(Verdict verdict) {
  if (verdict == Verdict::pass) return {"Pass", theme().good};
  if (verdict == Verdict::warn) return {"Warning", theme().doubtful};
  return {"Fail", theme().bad};
}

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
    const int column = treeWidget()->sortColumn();
    if (column <= 0) return natural_less(text(0).toStdString(), item.text(0).toStdString());
    return numbers_[column - 1] < static_cast<const TableRow&>(item).numbers_[column - 1];
  }

 private:
  QList<double> numbers_;
};

}  // namespace

ComparePage::ComparePage(const Session& session, ViewState& state)
    : session_(session),
      state_(state),
      picture_(new DifferenceView(state)),
      first_(new QLabel),
      verdict_(new QLabel),
      other_(new Picker("Lane to compare", true)),
      network_(new Picker("Network to compare", false)),
      by_layer_(new QToolButton),
      by_joint_(new QToolButton),
      chart_(new ErrorChart),
      table_(new QTreeWidget) {
  for (QLabel* label : {first_, verdict_}) label->setTextFormat(Qt::PlainText);
  verdict_->setObjectName("Verdict");
  verdict_->setWordWrap(true);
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
  heading->addWidget(first_);
  heading->addWidget(other_);
  heading->addStretch();
  heading->addWidget(network_);
  for (const auto& [button, text] : {std::pair{by_layer_, "Layers"}, {by_joint_, "Joints"}}) {
    button->setText(text);
    button->setObjectName(text);
    button->setCheckable(true);
    button->setAutoExclusive(true);
    heading->addWidget(button);
  }
  by_layer_->setChecked(true);
  auto* stats = new Divider(Qt::Vertical, "compare figures", table_);
  stats->add(0, chart_, "chart", [stats] { return std::clamp(stats->height() / 4, 110, 240); });
  auto* sides = new Divider(Qt::Horizontal, "compare", picture_);
  sides->add(1, stats, "figures",
             [sides] { return std::min(std::max(680, sides->width() * 2 / 5), sides->width() * 3 / 5); });
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addLayout(heading);
  layout->addWidget(verdict_);
  layout->addWidget(sides, 1);

  connect(other_, &QComboBox::activated, this, [this] { present(session_.view()); });
  connect(network_, &QComboBox::activated, this, &ComparePage::show_table);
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
  connect(chart_, &ErrorChart::picked, this, &ComparePage::select_row);
  connect(table_, &QTreeWidget::currentItemChanged, this,
          [this](QTreeWidgetItem* row) { chart_->select(row != nullptr ? static_cast<TableRow*>(row)->place : -1); });
}

void ComparePage::select_row(int row) {
  for (int i = 0; i < table_->topLevelItemCount(); ++i) {
    if (static_cast<TableRow*>(table_->topLevelItem(i))->place == row) table_->setCurrentItem(table_->topLevelItem(i));
  }
}

void ComparePage::abandon() {
  jobs_.abandon();
  compared_ = {};
  layers_ = {};
  joints_ = {};
  network_->clear();
  show_table();
  verdict_->clear();
}

void ComparePage::list_lanes(const SessionView& view) {
  QStringList titles;
  for (const LaneView& lane : view.lanes) titles << lane_title(lane.spec);
  if (!assign_if_changed(lane_titles_, titles)) return;
  first_->setText("A: " + titles[0] + "    against");
  other_->clear();
  for (const QString& title : titles.mid(1)) other_->add({"B: " + title, std::to_string(other_->count())});
}

void ComparePage::present(const SessionView& view) {
  list_lanes(view);
  const size_t other = other_->currentIndex() + 1;
  const LaneView &a = view.lanes[0], &b = view.lanes[other];
  if (other == 0 || !a.result || !b.result || a.result->frame.captured != b.result->frame.captured || !view.settled) {
    abandon();
    const Notice notice = other == 0 ? Notice{"Nothing to compare", "Add a second lane."}
                                     : Notice{"Waiting for both lanes", "They need a result for the same frame."};
    return picture_->compare(a.result, nullptr, other, notice);
  }
  if (compared_ == std::array{a.result, b.result} && compared_person_ == state_.overlay().selected) return;
  abandon();
  picture_->compare(a.result, b.result, other, {});
  compared_ = {a.result, b.result};
  compared_person_ = state_.overlay().selected;
  verdict_->setStyleSheet({});
  const Detection* person = person_in_focus(a.result.get(), compared_person_);
  if (person == nullptr) return verdict_->setText("Nobody is in this frame.");
  const Detection* twin = find_same_person(b.result->people, *person);
  if (twin != nullptr) compare_joints(*person, *twin);
  const bool has_layers = a.model && b.model && (a.model == b.model || share_layers(*a.model, *b.model));
  by_layer_->setEnabled(has_layers);
  QToolButton* usual_tab = has_layers ? by_layer_ : by_joint_;
  if (assign_if_changed(has_layers_, has_layers)) usual_tab->setChecked(true);
  show_table();
  if (has_layers) return compare_layers(a, b, *person, view.options);
  if (twin == nullptr) return verdict_->setText("B does not see this person.");

  const std::vector<double>& distances = joints_.bars.values;
  const QString joints =
      distances.empty()
          ? "The lanes have no seen joint in common."
          : QString("The joints are %1 px apart on average, and up to %2 px.")
                .arg(std::reduce(distances.begin(), distances.end()) / static_cast<double>(distances.size()), 0, 'f', 2)
                .arg(*std::ranges::max_element(distances), 0, 'f', 2);
  const char* limits = " These two models have neither heatmap cells nor layers in common.";
  if (picture_->shows_heatmaps())
    limits = " The picture shows how the heatmaps differ. These two models have too few layers in common.";
  if (!a.model) limits = " Saved results hold no heatmaps or layers.";
  verdict_->setText(joints + limits);
}

void ComparePage::compare_joints(const Detection& a, const Detection& b) {
  joints_ = {.headings = {"Joint", "Distance, px", "A's score", "B's score"}, .bars = {"Distance by joint", "px"}};
  for (size_t joint = 0; joint < a.keypoints.size(); ++joint) {
    const std::optional<float> distance = joint_distance(a, b, joint);
    if (!distance) continue;
    const std::string& name = a.skeleton->joints[joint];
    const QList<double> numbers{*distance, a.measured()[joint].score, b.measured()[b.skeleton->find(name)].score};
    QStringList& texts = joints_.rows.emplace_back(QStringList{qt(name)});
    for (const double number : numbers) texts << QString::number(number, 'f', 2);
    joints_.numbers << numbers;
    joints_.tips << qt(name);
    joints_.bars.values.push_back(*distance);
  }
}

void ComparePage::compare_layers(const LaneView& a, const LaneView& b, const Detection& person,
                                 const PoseOptions& options) {
  verdict_->setText("Comparing layers…");
  const auto failed = [this](const std::string& fault) { verdict_->setText(qt(fault)); };
  if (a.model != b.model && !a.model->one_stage) {
    const auto follow = [engine = session_.engine, a, b, options](const CancelToken& cancel, const Progress& progress) {
      const std::shared_ptr<Lane> lane = engine->borrow(b.spec, false, progress, options.parts);
      DeviceLock device_lock = engine->lock_device(lane->backend, cancel);
      return std::make_shared<Result>(lane->follow(a.result->frame, a.result->people, {}, device_lock));
    };
    jobs_.start(follow, std::bind_front(&ComparePage::take_same_crops, this, person), failed);
  }
  const auto validate = [engine = session_.engine, a, b, person, options](const CancelToken& cancel,
                                                                          const Progress& progress) {
    const auto& find = engine->options.find_backend;
    Validator validator({*engine, progress, cancel},
                        {{{a.model, &find(a.spec.backend)}, {b.model, &find(b.spec.backend)}}});
    if (a.spec.backend != b.spec.backend) {
      // The frame is searched once more, to learn what the detector and the parts' networks take.
      Pipeline finder(engine, {a.spec}, options, progress);
      validator.find_people(finder, a.result->frame, SourceKind::video);
    }
    validator.add_frame(a.result->frame.image, {person.crop});
    return validator.finish(true);
  };
  jobs_.start(validate, std::bind_front(&ComparePage::take_layers, this), failed);
}

/// Two files of one network track for themselves in their lanes, but are compared through the first one's crops.
void ComparePage::take_same_crops(const Detection& person, const std::shared_ptr<const Result>& second) {
  picture_->compare(compared_[0], second, other_->currentIndex() + 1, {});
  compare_joints(person, *find_same_person(second->people, person));
  show_table();
}

void ComparePage::take_layers(const Validation& report) {
  const auto [word, colour] = word_and_colour(report.verdict);
  const NetworkValidation &pose = report.pose, &worst = report.worst();
  const std::string joints =
      std::isfinite(report.keypoint_px) ? fmt::format(", and joints by {:.2f} px", report.keypoint_px) : "";
  std::vector<std::string> sentences{
      fmt::format("{} differ by up to {:.1e}{}{}.", report.judged, pose.difference.max_abs, joints,
                  pose.fault.empty() ? "" : "; " + pose.fault),
      pose.finding()};
  for (const NetworkValidation& other : report.others) {
    if (&other == &worst || other.blame)
      sentences.push_back(
          fmt::format("The {} differs by {:.1e}. {}", other.name, other.difference.max_abs, other.finding()));
  }
  for (const std::string& note : report.notes) sentences.push_back(note + ".");
  std::erase(sentences, "");
  verdict_->setStyleSheet("color: " + colour.name());
  verdict_->setText(word + ": " + qt(join(sentences, " ")));

  const auto add = [&](const NetworkValidation& network) {
    layers_.push_back(table_of(network));
    network_->add({qt(fmt::format("{}: {}", network.name, name_of(network.verdict))), network.name});
    if (&network == &worst) network_->setCurrentIndex(network_->count() - 1);
  };
  add(pose);
  std::ranges::for_each(report.others, add);
  show_table();
}

ComparePage::Table ComparePage::table_of(const NetworkValidation& network) {
  Table table{.headings = {"Layer", "Added", "Max error", "Relative", "Largest", "A ms", "B ms"},
              .bars = {.title = "Error that each layer adds",
                       .unit = "relative, from the input to the outputs",
                       .logarithmic = true,
                       .mark_colour = word_and_colour(network.verdict).second}};
  const QString folders = shared_folders(network.layers);
  for (const LayerReport& layer : network.layers) {
    const Difference& d = layer.difference;
    const auto time = [&](size_t side) { return layer.ms[side] ? QString::number(*layer.ms[side], 'f', 2) : "–"; };
    const QString name = qt(layer.name);
    const bool blamed = network.blame && layer.name == network.blame->layer;
    const double largest = std::max(d.largest_a, d.largest_b);
    if (blamed) table.bars.marked = static_cast<int>(table.rows.size());
    if (layer.near_half_limit()) table.near_limit << static_cast<int>(table.rows.size());
    table.rows << QStringList{name.startsWith(folders) ? name.mid(folders.size()) : name,
                              QString::number(layer.added, 'e', 1),
                              QString::number(d.max_abs, 'e', 1),
                              QString::number(d.relative(), 'e', 1),
                              QString::number(largest, largest > 0 && largest < 0.01 ? 'e' : 'f', 1),
                              time(0),
                              time(1)};
    table.numbers << QList<double>{
        layer.added, d.max_abs, d.relative(), largest, layer.ms[0].value_or(-1), layer.ms[1].value_or(-1)};
    table.tips << name + (blamed ? "\nThe error enters here" : "");
    table.bars.values.push_back(layer.added);
  }
  return table;
}

void ComparePage::mark_sorted_column() {
  QStringList headings = headings_;
  const QHeaderView& header = *table_->header();
  if (const int column = header.sortIndicatorSection(); column >= 0 && column < headings.size())
    headings[column].prepend(header.sortIndicatorOrder() == Qt::DescendingOrder ? "↓ " : "↑ ");
  table_->setHeaderLabels(headings);
}

void ComparePage::show_table() {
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
  for (int row = 0; row < shown.rows.size(); ++row) {
    QTreeWidgetItem* item = items.emplace_back(new TableRow(shown.rows[row], shown.numbers[row], row));
    item->setToolTip(0, plain_tip(shown.tips[row]));
    if (shown.near_limit.contains(row)) item->setForeground(4, theme().bad);
    for (int column = 0; row == shown.bars.marked && column < 4; ++column)
      item->setForeground(column, shown.bars.mark_colour);
  }
  for (QTreeWidgetItem* item : items) {
    for (int column = 1; column < shown.headings.size(); ++column)
      item->setData(column, Qt::TextAlignmentRole, static_cast<int>(Qt::AlignRight | Qt::AlignVCenter));
  }
  // A table that can sort reverses the rows that it gets all at once.
  for (QTreeWidgetItem* item : items.mid(1)) table_->addTopLevelItem(item);
  for (int column = 1; column < shown.headings.size(); ++column)
    items[0]->setData(column, Qt::InitialSortOrderRole, Qt::DescendingOrder);
  table_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  if (shown.bars.marked >= 0) table_->scrollToItem(items[shown.bars.marked + 1]);
}

}  // namespace posescope
