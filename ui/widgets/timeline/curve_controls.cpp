#include "widgets/timeline/curve_controls.h"

#include <QBoxLayout>

#include "render/measurements.h"

namespace posescope {

CurveControls::CurveControls(Document& document, ViewState& state, QWidget* parent)
    : QWidget(parent),
      document_(document),
      state_(state),
      follow_(new Picker("Follow", false)),
      count_(new Picker("Count", false)),
      scale_(new Picker("Scale", false)),
      flexion_(new QToolButton) {
  follow_->setToolTip("Chart the angles, or the position and speed of one joint");
  count_->setToolTip("The angle whose repetitions count");
  scale_->setToolTip("Turn pixels into metres");
  flexion_->setDefaultAction(state.flexion);
  flexion_->setFocusPolicy(Qt::TabFocus);
  flexion_->setStyleSheet("padding: 2px 8px");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->setSpacing(2);
  for (QWidget* control : std::initializer_list<QWidget*>{follow_, count_, flexion_, scale_}) row->addWidget(control);

  follow_->refresh = [this] { list_joints(); };
  connect(follow_, &QComboBox::activated, this, [this](int item) { state_.follow_joint(follow_->name_at(item)); });

  count_->add({"The clearest", counting_name(count_the_best), "The joint that moves most cleanly and regularly"});
  count_->add({"Nothing", counting_name(count_none)});
  for (size_t angle = 0; angle < angle_count; ++angle) count_->add({in_words(angle_name(angle)), angle_name(angle)});
  connect(count_, &QComboBox::activated, this,
          [this](int item) { document_.correct({.kind = Correction::Kind::count, .name = count_->name_at(item)}); });

  const std::array actions{state.give_height, state.draw_line, state.drop_scale};
  for (const QAction* action : actions) scale_->add({action->text(), action->text().toStdString(), action->toolTip()});
  connect(scale_, &QComboBox::activated, this, [actions](int item) { actions.at(item)->trigger(); });

  connect(&state, &ViewState::changed, this, &CurveControls::present);
  connect(&document, &Document::changed, this, &CurveControls::present);
  present();
}

void CurveControls::list_joints() {
  follow_->clear();
  follow_->add({"Angles", ""});
  const Motion& motion = document_.tracks().motion();
  if (motion.empty()) return;
  // The face's many points lie one level down, since a limb is what is usually wanted.
  const Skeleton& skeleton = *motion.begin()->second[0].body->skeleton;
  for (const bool of_the_head : {false, true}) {
    for (int joint = 0; joint < std::ssize(skeleton.joints); ++joint) {
      if (skeleton.on_the_head(joint) == of_the_head)
        follow_->add({"Path of the " + in_words(skeleton.joints[joint]),
                      skeleton.joints[joint],
                      {},
                      {},
                      of_the_head ? "On the head" : ""});
    }
  }
  follow_->setCurrentIndex(follow_->findData(qt(state_.overlay().trail)));
}

void CurveControls::present() {
  const std::string joint = state_.overlay().trail;
  const Measuring& measuring = document_.tracks().measuring();
  follow_->set_label(joint.empty() ? "Angles" : "Path: " + in_words(joint));
  count_->setCurrentIndex(count_->findData(qt(counting_name(measuring.counting))));
  count_->set_label("Count: " + in_words(counting_name(measuring.counting)));
  const std::optional<Scale>& scale = measuring.scale;
  scale_->set_label(scale ? QString("Scale: %1 m %2").arg(scale->metres).arg(scale->line ? "line" : "tall")
                          : "Scale: none");
  count_->setVisible(joint.empty());
  flexion_->setVisible(joint.empty());
  scale_->setVisible(!joint.empty() && document_.has_analysis());
  layout()->invalidate();
  resize(sizeHint());
}

}  // namespace posescope
