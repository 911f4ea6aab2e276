#include "widgets/compare/compare_page.h"

#include <QBoxLayout>
#include <set>

#include "base/assign_if_changed.h"
#include "base/text.h"
#include "render/curves.h"
#include "widgets/common/divider.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

class ElidedLabel : public QLabel {
  void paintEvent(QPaintEvent*) override {
    QPainter painter(this);
    paint_text(painter, rect(), text(), typeface(13), theme().text);
  }
};

const Detection* person_with(std::optional<int> id, const Result& result) {
  return find_same_person(result.people, {{.id = id}});
}

bool are_one(const WorstFrame& a, const WorstFrame& b) {
  return a.lane == b.lane && a.frame().index == b.frame().index;
}

QString title_of(const WorstFrame& worst, bool live) {
  const QString when = live ? "At " + clock_text(worst.frame().time, 2) : QString("Frame %1").arg(worst.frame().index);
  return when + ": " + qt(worst.agreement.text(true));
}

}  // namespace

ComparePage::ComparePage(Session& session, ViewState& state)
    : session_(session), state_(state), picture_(new DifferenceView(state)), verdict_(new ElidedLabel) {
  badge_->setObjectName("Badge");
  verdict_->setObjectName("Verdict");
  verdict_->setTextFormat(Qt::PlainText);
  verdict_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  verdict_->setFixedHeight(24);

  auto* heading = new QHBoxLayout;
  heading->addWidget(sides_[0]);
  heading->addWidget(sides_[1]);
  heading->addStretch();
  heading->addWidget(frame_);
  heading->addWidget(person_);
  auto* line = new QHBoxLayout;
  line->setContentsMargins(8, 0, 0, 0);
  line->addWidget(badge_);
  line->addWidget(verdict_, 1);
  back->setText("Back to the lanes");
  back->setObjectName("Back");
  line->addWidget(back);
  auto* halves = new Divider(Qt::Horizontal, "compare", picture_);
  halves->add(1, table_, "figures",
              [halves] { return std::min(std::max(740, halves->width() * 2 / 5), halves->width() * 3 / 5); });
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addLayout(heading);
  layout->addLayout(line);
  layout->addWidget(halves, 1);

  const auto go_to_the_present = [this] {
    held_.reset();
    present(session_.view());
  };
  for (const size_t side : {0, 1}) {
    connect(sides_[side], &QComboBox::activated, this, [this, side, go_to_the_present](int lane) {
      Picker* other = sides_[1 - side];
      if (other->currentIndex() == lane) other->setCurrentIndex(lane == 0 ? std::min(1, other->count() - 1) : 0);
      go_to_the_present();
    });
  }
  connect(frame_, &QComboBox::activated, this, [this, go_to_the_present](int item) {
    if (item == 0) return go_to_the_present();
    open(WorstFrame(worst_.at(item - 1)));
  });
  connect(person_, &QComboBox::activated, this,
          [this](int item) { state_.select_person(person_->itemData(item).toInt()); });
}

std::array<size_t, 2> ComparePage::lanes() const {
  return {static_cast<size_t>(sides_[0]->currentIndex()), static_cast<size_t>(sides_[1]->currentIndex())};
}

void ComparePage::clear() {
  jobs_.abandon();
  compared_ = {};
  table_->clear();
  person_->hide();
  say({}, {}, {});
}

void ComparePage::leave() {
  held_.reset();
  worst_.clear();
  clear();
  picture_->compare(nullptr, nullptr, {});
}

void ComparePage::say(const QString& badge, const QColor& colour, const QString& line, const QString& details) {
  badge_->setVisible(!badge.isEmpty());
  badge_->setText(badge);
  badge_->setStyleSheet(QString("background: %1; color: %2; font-weight: 600; border-radius: 10px; padding: 2px 10px")
                            .arg(colour.name(), theme().window.name()));
  verdict_->setText(line);
  verdict_->setToolTip(plain_tip(details.isEmpty() ? line : details));
  verdict_->setAccessibleDescription(details);
}

void ComparePage::open(const WorstFrame& frame) {
  const SessionView view = session_.view();
  list_lanes(view);
  if (frame.lane >= view.lanes.size()) return;
  if (view.player.source.kind != SourceKind::live) session_.player().seek(frame.frame().index);
  held_ = frame;
  sides_[0]->setCurrentIndex(0);
  sides_[1]->setCurrentIndex(static_cast<int>(frame.lane));
  state_.select_person(frame.agreement.worst_id);
}

void ComparePage::open_next_worst(const SessionView& view) {
  // The list stays as it was, since the lanes see each frame anew when the video is taken there.
  const std::vector<WorstFrame> all = held_ ? worst_ : view.worst_frames();
  const auto present = std::ranges::find_if(all, [&](const WorstFrame& one) { return held_ && are_one(one, *held_); });
  if (!all.empty()) open(present == all.end() || present + 1 == all.end() ? all[0] : present[1]);
}

void ComparePage::list_lanes(const SessionView& view) {
  std::vector<int64_t> ids;
  for (const LaneView& lane : view.lanes) ids.push_back(lane.id);
  if (!assign_if_changed(lane_ids_, ids)) return;
  held_.reset();
  for (const int side : {0, 1}) {
    sides_[side]->clear();
    for (const LaneView& lane : view.lanes)
      sides_[side]->add({(side == 0 ? "A: " : "B: ") + lane_title(lane.spec), std::to_string(sides_[side]->count())});
    sides_[side]->setCurrentIndex(std::min(side, sides_[side]->count() - 1));
  }
}

void ComparePage::list_frames(const SessionView& view) {
  if (!held_ || worst_.empty()) worst_ = view.worst_frames();
  const bool live = view.player.source.kind == SourceKind::live;
  frame_->clear();
  frame_->add({"The paused frame", "paused"});
  for (const WorstFrame& worst : worst_) {
    frame_->add(
        {title_of(worst, live), std::to_string(frame_->count()), {}, lane_title(view.lanes.at(worst.lane).spec)});
    if (held_ && are_one(worst, *held_)) frame_->setCurrentIndex(frame_->count() - 1);
  }
  frame_->set_label(held_ ? title_of(*held_, live) : "");
  frame_->setVisible(!worst_.empty());
}

/// Returns whom to compare: the selected person, or else the first.
std::optional<int> ComparePage::list_people(const Result& a, const Result& b) {
  std::set<int> ids;
  for (const Result* result : {&a, &b}) {
    for (const Detection& person : result->people) ids.insert(saved_id(person));
  }
  if (ids.empty()) return std::nullopt;
  const int id = selected_ && ids.contains(*selected_) ? *selected_ : *ids.begin();
  person_->clear();
  for (const int one : ids) person_->add({QString("Person #%1").arg(one), std::to_string(one)});
  person_->select({}, std::to_string(id));
  person_->show();
  return id;
}

void ComparePage::present(const SessionView& view) {
  list_lanes(view);
  const bool has_moved_on =
      held_ && view.player.source.kind != SourceKind::live && session_.player().position() != held_->frame().index;
  if (has_moved_on) held_.reset();
  list_frames(view);
  LaneView a = view.lanes[lanes()[0]], b = view.lanes[lanes()[1]];
  if (held_) std::tie(a.result, b.result) = std::tie(held_->first, held_->own);
  const bool on_one_frame =
      held_ || (view.settled && a.result && b.result && a.result->frame.captured == b.result->frame.captured);
  if (view.lanes.size() == 1 || !on_one_frame) {
    clear();
    Notice notice{"Waiting for both lanes", "They need a result for the same frame."};
    if (view.lanes.size() == 1) notice = {"Nothing to compare", "Add a second lane."};
    return picture_->compare(a.result, nullptr, notice);
  }
  const bool is_another_person = assign_if_changed(selected_, state_.overlay().selected);
  if (is_another_person || compared_ != std::array{a.result, b.result}) compare(a, b, view.options);
}

void ComparePage::compare(const LaneView& a, const LaneView& b, const PoseOptions& options) {
  clear();
  compared_ = {a.result, b.result};
  picture_->compare(a.result, b.result, {});
  const std::optional<int> id = list_people(*a.result, *b.result);
  picture_->point_out(id);
  const Detection *of_a = person_with(id, *a.result), *of_b = person_with(id, *b.result);
  if (of_a == nullptr && of_b == nullptr) return say({}, {}, "Nobody is in this frame.");
  const bool has_layers = a.model && b.model && (a.model == b.model || share_layers(*a.model, *b.model));
  table_->offer_layers(has_layers);
  table_->take_joints(of_a, of_b);
  if (has_layers) return compare_layers(a, b, of_a != nullptr ? *of_a : *of_b, options);
  if (of_a == nullptr || of_b == nullptr)
    return say("Differs", theme().doubtful, QString("Only %1 sees this person.").arg(of_a != nullptr ? "A" : "B"));

  const Agreement found = agreement({*of_a}, {*of_b});
  QString line = "The lanes see no joint in common.";
  if (found.distance) line = QString("The joints are %1 px apart on average.").arg(*found.distance, 0, 'f', 2);
  if (found.sides_exchanged) line += " Left and right are exchanged.";
  if (found.lone_joints > 0) line += QString(" Only one lane sees %1 more.").arg(found.lone_joints);
  const char* limits =
      a.model ? " These two models have too few layers in common." : " Saved results hold no heatmaps or layers.";
  const bool agrees = found.distance && found.holds();
  say(agrees ? "Agrees" : "Differs", agrees ? theme().good : theme().doubtful, line, line + limits);
}

void ComparePage::compare_layers(const LaneView& a, const LaneView& b, const Detection& person,
                                 const PoseOptions& options) {
  say({}, {}, "Comparing layers…");
  const auto failed = [this](const std::string& fault) { say("Stopped", theme().bad, qt(fault)); };
  // Two files of one network track for themselves in their lanes, but are compared through A's crops.
  if (a.model != b.model && !a.model->one_stage && person_with(person.id, *a.result) != nullptr) {
    const auto follow = [engine = session_.engine, a, b, options](const CancelToken& cancel, const Progress& progress) {
      const std::shared_ptr<Lane> lane = engine->borrow(b.spec, false, progress, options.parts);
      DeviceLock device_lock = engine->lock_device(lane->backend, cancel);
      return std::make_shared<Result>(lane->follow(a.result->frame, a.result->people, {}, device_lock));
    };
    const auto take_same_crops = [this, person](const std::shared_ptr<const Result>& second) {
      picture_->compare(compared_[0], second, {});
      table_->take_joints(&person, person_with(person.id, *second));
    };
    jobs_.start(follow, take_same_crops, failed);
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

void ComparePage::take_layers(const Validation& report) {
  const NetworkValidation &pose = report.pose, &worst = report.worst();
  std::string figures = fmt::format("The {} differ by up to {:.1e}", report.judged, pose.difference.max_abs);
  figures += std::isfinite(report.keypoint_px) ? fmt::format(", and joints by {:.2f} px.", report.keypoint_px) : ".";
  std::string fault = report.fault();
  if (!fault.empty()) fault = qt(fault).left(1).toUpper().toStdString() + fault.substr(1) + ".";

  std::vector<std::string> details{figures, fault, pose.finding()};
  for (const NetworkValidation& other : report.others) {
    if (&other == &worst || other.blame)
      details.push_back(
          fmt::format("The {} differs by {:.1e}. {}", other.name, other.difference.max_abs, other.finding()));
  }
  for (const std::string& note : report.notes) details.push_back(note + ".");
  std::erase(details, "");

  // The line has what tells most: the layer to blame, or else the fault, or else the figures.
  std::string line = fault.empty() ? figures : fault;
  if (worst.blame) line = (&worst == &pose ? "" : "In the " + worst.name + ": ") + worst.finding();
  constexpr std::array words{"Pass", "Warning", "Fail"};
  say(report.could_not_differ ? "Not checked" : words.at(static_cast<size_t>(report.verdict)),
      colour_of(report.verdict), qt(line), qt(join(details, "\n")));
  table_->take_layers(report);
}

}  // namespace posescope
