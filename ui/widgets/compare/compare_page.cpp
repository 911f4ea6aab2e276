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

}  // namespace

ComparePage::ComparePage(const Session& session, ViewState& state)
    : session_(session),
      state_(state),
      picture_(new DifferenceView(state)),
      first_(new QLabel),
      verdict_(new QLabel),
      other_(new Picker("Lane to compare", true)),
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

  auto* heading = new QHBoxLayout;
  heading->addWidget(first_);
  heading->addWidget(other_);
  heading->addStretch();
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

  connect(other_, &QComboBox::activated, this, [this] { emit state_.changed(); });
  connect(by_layer_, &QToolButton::toggled, this, &ComparePage::show_table);
  connect(chart_, &ErrorChart::picked, this, [this](int row) { table_->setCurrentItem(table_->topLevelItem(row)); });
  connect(table_, &QTreeWidget::currentItemChanged, this,
          [this](QTreeWidgetItem* row) { chart_->select(table_->indexOfTopLevelItem(row)); });
}

void ComparePage::abandon() {
  comparison_.cancel();
  compared_ = {};
  layers_ = joints_ = {};
  show_table();
  verdict_->clear();
}

void ComparePage::list_lanes(const SessionView& view) {
  QStringList titles;
  for (const LaneView& lane : view.lanes) titles << lane_title(lane.spec);
  if (!assign_if_changed(lane_titles_, titles)) return;
  first_->setText("A: " + titles[0] + "    against");
  other_->clear();
  for (const QString& title : titles.mid(1)) other_->add("B: " + title, "", {});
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
  picture_->compare(a.result, b.result, other, {});
  if (compared_ == std::array{a.result, b.result} && compared_person_ == state_.overlay().selected) return;
  abandon();
  compared_ = {a.result, b.result};
  compared_person_ = state_.overlay().selected;
  verdict_->setStyleSheet({});
  const Detection* person = person_in_focus(a.result.get(), compared_person_);
  if (person == nullptr) return verdict_->setText("Nobody is in this frame.");
  const Detection* twin = find_same_person(b.result->people, *person);
  if (twin == nullptr) return verdict_->setText("B does not see this person.");
  compare_joints(*person, *twin);
  const bool same_model = a.model && a.model == b.model;
  by_layer_->setEnabled(same_model);
  QToolButton* usual_tab = same_model ? by_layer_ : by_joint_;
  if (assign_if_changed(same_model_, same_model)) usual_tab->setChecked(true);
  show_table();
  if (same_model) return compare_layers(a, b, *person);

  const std::vector<double>& distances = joints_.bars.values;
  const QString joints =
      distances.empty()
          ? "The lanes have no seen joint in common."
          : QString("The joints are %1 px apart on average, and up to %2 px.")
                .arg(std::reduce(distances.begin(), distances.end()) / static_cast<double>(distances.size()), 0, 'f', 2)
                .arg(*std::ranges::max_element(distances), 0, 'f', 2);
  const char* limits = " These two models have neither heatmap cells nor layers in common.";
  if (picture_->shows_heatmaps())
    limits = " The picture shows how the heatmaps differ. Two models have no layers in common.";
  if (!a.model) limits = " Saved results hold no heatmaps or layers.";
  verdict_->setText(joints + limits);
}

void ComparePage::compare_joints(const Detection& a, const Detection& b) {
  joints_ = {.headings = {"Joint", "Distance, px", "A's score", "B's score"}, .bars = {"Distance by joint", "px"}};
  for (size_t joint = 0; joint < a.keypoints.size(); ++joint) {
    const std::optional<float> distance = joint_distance(a, b, joint);
    if (!distance) continue;
    const std::string& name = a.skeleton->joints[joint];
    joints_.rows << QStringList{qt(name), QString::number(*distance, 'f', 2),
                                QString::number(a.measured()[joint].score, 'f', 2),
                                QString::number(b.measured()[b.skeleton->find(name)].score, 'f', 2)};
    joints_.tips << qt(name);
    joints_.bars.values.push_back(*distance);
  }
}

void ComparePage::compare_layers(const LaneView& a, const LaneView& b, const Detection& person) {
  verdict_->setText("Comparing layers…");
  comparison_ = jobs_.start(
      [this, engine = session_.engine, model = a.model, backends = std::array{a.spec.backend, b.spec.backend},
       image = a.result->frame.image, crop = person.crop](const CancelToken& cancel) {
        const Validation report = compare_backends(*engine, model, backends, image, crop, cancel);
        QMetaObject::invokeMethod(this, [this, cancel, report] {
          if (!cancel.cancelled()) take_layers(report);
        });
      },
      [this](const std::string& fault, const CancelToken& cancel) {
        QMetaObject::invokeMethod(this, [this, cancel, fault] {
          if (!cancel.cancelled()) verdict_->setText(qt(fault));
        });
      });
}

void ComparePage::take_layers(const Validation& report) {
  const auto [word, colour] = word_and_colour(report.verdict);
  verdict_->setStyleSheet("color: " + colour.name());
  verdict_->setText(QString("%1: %2 differ by up to %3, and joints by %4 px")
                        .arg(word, qt(report.judged))
                        .arg(report.difference.max_abs, 0, 'e', 1)
                        .arg(report.keypoint_px, 0, 'f', 2) +
                    (report.fault.empty() ? "" : qt("; " + report.fault)) +
                    (report.notes.empty() ? "" : qt(". " + join(report.notes, ". "))));
  layers_ = {.headings = {"Layer", "Max error", "Relative", "Largest", "A ms", "B ms"},
             .bars = {.title = "Error by layer",
                      .unit = "relative, from the input to the outputs",
                      .logarithmic = true,
                      .mark_colour = colour}};
  const QString folders = shared_folders(report.layers);
  for (const LayerReport& layer : report.layers) {
    const Difference& d = layer.difference;
    const auto time = [&](size_t side) { return layer.ms[side] ? QString::number(*layer.ms[side], 'f', 2) : "–"; };
    const QString name = qt(layer.name);
    const bool first_wrong = layer.name == report.first_wrong;
    if (first_wrong) layers_.bars.marked = static_cast<int>(layers_.rows.size());
    if (layer.near_half_limit()) layers_.near_limit << static_cast<int>(layers_.rows.size());
    layers_.rows << QStringList{name.startsWith(folders) ? name.mid(folders.size()) : name,
                                QString::number(d.max_abs, 'e', 1),
                                QString::number(d.relative(), 'e', 1),
                                QString::number(std::max(d.largest_a, d.largest_b), 'f', 1),
                                time(0),
                                time(1)};
    layers_.tips << name + (first_wrong ? "\nThe lanes part here" : "");
    layers_.bars.values.push_back(d.relative());
  }
  show_table();
}

void ComparePage::show_table() {
  const Table& shown = by_layer_->isChecked() ? layers_ : joints_;
  table_->clear();
  chart_->present(shown.bars);
  table_->setHeaderHidden(shown.headings.isEmpty());
  table_->setColumnCount(static_cast<int>(shown.headings.size()));
  if (shown.headings.isEmpty()) return;
  table_->setHeaderLabels(shown.headings);
  QList<QTreeWidgetItem*> items{table_->headerItem()};
  for (int row = 0; row < shown.rows.size(); ++row) {
    QTreeWidgetItem* item = items.emplace_back(new QTreeWidgetItem(table_, shown.rows[row]));
    item->setToolTip(0, plain_tip(shown.tips[row]));
    if (shown.near_limit.contains(row)) item->setForeground(3, theme().bad);
    for (int column = 0; row == shown.bars.marked && column < 3; ++column)
      item->setForeground(column, shown.bars.mark_colour);
  }
  for (QTreeWidgetItem* item : items) {
    for (int column = 1; column < shown.headings.size(); ++column)
      item->setData(column, Qt::TextAlignmentRole, static_cast<int>(Qt::AlignRight | Qt::AlignVCenter));
  }
  table_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  table_->scrollToItem(table_->topLevelItem(shown.bars.marked));
}

}  // namespace posescope
