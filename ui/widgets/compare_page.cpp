#include "widgets/compare_page.h"

#include <QBoxLayout>
#include <QHeaderView>

#include "base/text.h"
#include "widgets/heatmap_grid.h"
#include "widgets/theme.h"

namespace posescope {

ComparePage::ComparePage(const Session& session, ViewState& state)
    : session_(session),
      state_(state),
      picture_(new DifferenceView(state)),
      first_(new QLabel),
      verdict_(new QLabel),
      other_(new Picker("Lane to compare", true)),
      layers_(new QTreeWidget) {
  for (QLabel* label : {first_, verdict_}) label->setTextFormat(Qt::PlainText);
  verdict_->setObjectName("Verdict");
  verdict_->setWordWrap(true);
  layers_->setAccessibleName("Layers");
  layers_->setRootIsDecorated(false);
  layers_->setTextElideMode(Qt::ElideLeft);
  layers_->setHeaderLabels({"Layer", "Max error", "Relative", "Largest", "A ms", "B ms"});
  layers_->header()->setStretchLastSection(false);
  layers_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  layers_->header()->setSectionResizeMode(0, QHeaderView::Stretch);

  auto* heading = new QHBoxLayout;
  heading->addWidget(first_);
  heading->addWidget(other_);
  heading->addStretch();
  auto* layout = new QGridLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(8);
  layout->addLayout(heading, 0, 0);
  layout->addWidget(verdict_, 0, 1);
  layout->addWidget(picture_, 1, 0);
  layout->addWidget(layers_, 1, 1);
  layout->setColumnStretch(0, 4);
  layout->setColumnStretch(1, 3);
  layout->setRowStretch(1, 1);
  connect(other_, &QComboBox::activated, this, [this] { emit state_.changed(); });
}

void ComparePage::abandon() {
  comparison_.cancel();
  compared_ = {};
  layers_->clear();
  verdict_->clear();
}

void ComparePage::list_lanes(const SessionView& view) {
  QStringList titles;
  for (const LaneView& lane : view.lanes)
    titles << qt(model_title(lane.spec.model)) + " · " + backend_title(lane.spec.backend);
  if (std::exchange(lane_titles_, titles) == titles) return;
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
  if (compared_ == std::array{a.result, b.result} && compared_person_ == state_.overlay().person) return;
  abandon();
  compared_ = {a.result, b.result};
  compared_person_ = state_.overlay().person;
  compare_layers(a, b);
}

void ComparePage::compare_layers(const LaneView& a, const LaneView& b) {
  const Person* person = person_in_focus(a.result.get(), compared_person_);
  verdict_->setStyleSheet({});
  if (person == nullptr) return verdict_->setText("Nobody is in this frame.");
  if (!a.model || a.model != b.model)
    return verdict_->setText("Heatmaps and layers can be compared only between lanes that run one model.");
  verdict_->setText("Comparing layers…");
  comparison_ = jobs_.start(
      [this, engine = session_.engine, model = a.model, backends = std::array{a.spec.backend, b.spec.backend},
       image = a.result->frame.image, crop = person->crop](const CancelToken& cancel) {
        const Validation report = compare_backends(*engine, model, backends, image, crop, cancel);
        QMetaObject::invokeMethod(this,
                                  [this, cancel, report] { return cancel.cancelled() ? void() : show_layers(report); });
      },
      [this](const std::string& fault, const CancelToken& cancel) {
        QMetaObject::invokeMethod(
            this, [this, cancel, fault] { return cancel.cancelled() ? void() : verdict_->setText(qt(fault)); });
      });
}

void ComparePage::show_layers(const Validation& report) {
  const QColor colour = report.verdict == Verdict::pass   ? theme().good
                        : report.verdict == Verdict::warn ? theme().doubtful
                                                          : theme().bad;
  const QString word = report.verdict == Verdict::pass ? "Pass" : report.verdict == Verdict::warn ? "Warning" : "Fail";
  verdict_->setStyleSheet("color: " + colour.name());
  verdict_->setText(QString("%1: %2 differ by up to %3, and joints by %4 px")
                        .arg(word, qt(report.judged))
                        .arg(report.difference.max_abs, 0, 'e', 1)
                        .arg(report.keypoint_px, 0, 'f', 2) +
                    (report.notes.empty() ? "" : qt(". " + join(report.notes, ". "))));
  for (const LayerReport& layer : report.layers) {
    const Difference& d = layer.difference;
    const auto time = [&](size_t side) { return layer.ms[side] ? QString::number(*layer.ms[side], 'f', 2) : "–"; };
    auto* row = new QTreeWidgetItem(
        layers_, {qt(layer.name), QString::number(d.max_abs, 'e', 1), QString::number(d.relative(), 'e', 1),
                  QString::number(std::max(d.largest_a, d.largest_b), 'g', 3), time(0), time(1)});
    const bool first_wrong = layer.name == report.first_wrong;
    row->setToolTip(0, plain_tip(qt(layer.name) + (first_wrong ? "\nThe lanes part here" : "")));
    if (layer.near_half_limit()) row->setForeground(3, theme().bad);
    for (int column = 0; first_wrong && column < 3; ++column) row->setForeground(column, colour);
    if (first_wrong) layers_->scrollToItem(row);
  }
}

}  // namespace posescope
