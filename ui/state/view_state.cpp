#include "state/view_state.h"

#include <QActionGroup>

#include "inference/face_finder.h"
#include "pose/pose_nms.h"
#include "render/picture_formats.h"

namespace posescope {
namespace {

constexpr double most_zoom = 24;

}  // namespace

QAction* make_action(QObject* parent, const QString& text, const QKeySequence& shortcut, const QString& tip,
                     bool checkable) {
  auto* action = new QAction(text, parent);
  action->setObjectName(text);
  action->setShortcut(shortcut);
  action->setToolTip(QString("%1 (%2)").arg(tip, shortcut.toString(QKeySequence::NativeText)));
  action->setCheckable(checkable);
  return action;
}

QAction* make_toggle(QObject* parent, const QString& text, const QKeySequence& shortcut, const QString& tip,
                     bool& setting) {
  QAction* action = make_action(parent, text, shortcut, tip, true);
  action->setChecked(setting);
  QObject::connect(action, &QAction::toggled, parent, [&setting](bool on) { setting = on; });
  return action;
}

std::vector<Format> formats_showing(const Overlay& overlay) {
  std::vector<Format> formats = all_formats(overlay);
  if (overlay.privacy == Privacy::faces) find_faces_before_drawing(formats);
  return formats;
}

const Detection* person_in_focus(const Result* result, std::optional<int> selected) {
  if (result == nullptr || result->people.empty()) return nullptr;
  const auto found =
      std::ranges::find_if(result->people, [&](const Detection& person) { return person.id == selected; });
  return found != result->people.end() ? &*found : result->people.data();
}

ViewState::ViewState(Settings& settings)
    : to_lanes(make_action(this, "Lanes", QKeySequence("Ctrl+1"), "Set models and processors side by side", true)),
      to_study(make_action(this, "Study", QKeySequence("Ctrl+2"), "Measure a movement: angles, curves and repetitions",
                           true)),
      to_present(make_action(this, "Present", Qt::Key_F5, "Fill the screen with the pictures; Esc leaves", true)),
      clean_picture(make_toggle(this, "Clean picture", QKeySequence("Shift+F5"), "Present one picture, with no figures",
                                settings.clean_picture)),
      skeleton(
          make_toggle(this, "Skeleton", Qt::Key_S, "Draw skeletons: left is blue, right is orange", settings.skeleton)),
      heatmap(make_action(this, "Heatmap", Qt::Key_H, "Draw the heatmaps' glow", true)),
      boxes(make_action(this, "Boxes", Qt::Key_B, "Draw each person's box, crop, id and score", true)),
      angles(make_action(this, "Angles", Qt::Key_A, "Draw joint angles", true)),
      mirror(make_toggle(this, "Mirror", Qt::Key_M, "Mirror the view; left and right keep their meaning",
                         settings.mirror)),
      hands(make_toggle(this, "Hands", Qt::Key_1, "Find 21 points in each hand that is near enough",
                        settings.parts.hands)),
      face(make_toggle(this, "Face", Qt::Key_2, "Find the mesh of each face that is near enough", settings.parts.face)),
      world(make_toggle(this, "3D", Qt::Key_3, "Show an estimate of the selected person in 3D", settings.parts.world)),
      mask(make_toggle(this, "Mask", Qt::Key_4, "Tell the people from the background", settings.parts.mask)),
      mask_outline(make_action(this, "Outline the mask", Qt::Key_5, "Draw a line around each person", true)),
      dim_background(make_action(this, "Dim the background", Qt::Key_6, "Darken all but the people", true)),
      blur_background(make_action(this, "Blur the background", Qt::Key_7, "Blur all but the people", true)),
      blur_faces(make_action(this, "Blur faces", Qt::Key_V,
                             "Blur all but the bodies of those who are found, here and in all that is saved", true)),
      plain_background(make_action(this, "Plain background", QKeySequence("Shift+V"),
                                   "Show only what is drawn, here and in all that is saved", true)),
      zoom_in(make_action(this, "Zoom in", Qt::Key_Plus, "Zoom every pane in")),
      zoom_out(make_action(this, "Zoom out", Qt::Key_Minus, "Zoom every pane out")),
      zoom_reset(make_action(this, "Fit", Qt::Key_0, "Show the whole frame")),
      next_person(make_action(this, "Select next person", Qt::Key_P, "Select the next person, or nobody")),
      next_joint(make_action(this, "Isolate next joint", Qt::Key_J, "Show only the next joint's heatmap, or all")),
      flexion(make_toggle(this, "Flexion", QKeySequence("Shift+A"),
                          "Show angles as clinical flexion, where straight is 0°", settings.flexion)),
      picture_angles(make_toggle(this, "Picture angles", QKeySequence("Shift+P"),
                                 "Measure angles in the plane of the picture, and not on a body in space",
                                 settings.picture_angles)),
      body(make_toggle(this, "Body in space", QKeySequence("Shift+B"), "Show the body that is fitted to a video",
                       settings.study_body)),
      give_height(
          make_action(this, "Scale from a height…", QKeySequence("Shift+H"), "Get metres from how tall the person is")),
      drop_scale(make_action(this, "No scale", QKeySequence("Shift+N"), "Measure in pixels")),
      draw_line(make_action(this, "Scale from a line…", QKeySequence("Shift+L"),
                            "Get metres by dragging along something of known length", true)),
      smooth(make_toggle(this, "Smooth", Qt::Key_F, "Smooth the joints over time", settings.smooth)),
      heatmap_grid(
          make_toggle(this, "Heatmap grid", Qt::Key_G, "Show a heatmap for each joint", settings.heatmap_grid)),
      latency(make_toggle(this, "Latency", Qt::Key_L, "Show the latency chart and figures", settings.latency_panels)),
      more_figures(make_toggle(this, "More figures", QKeySequence("Ctrl+L"),
                               "Also show p99, the dropped frames and the time to paint", settings.more_figures)),
      light_theme(make_toggle(this, "Light theme", Qt::Key_T, "Switch between dark and light", settings.light_theme)),
      follow(make_action(this, "Follow", QKeySequence("Shift+Z"),
                         "Zoom every pane in on the selected person, and follow them", true)),
      settings_(settings) {
  bind_workspaces();
  for (QAction* toggle : {skeleton, heatmap, boxes, angles, mirror, flexion, body, clean_picture, smooth, heatmap_grid,
                          latency, more_figures, follow})
    connect(toggle, &QAction::toggled, this, &ViewState::changed);
  connect(light_theme, &QAction::toggled, this, &ViewState::changed, Qt::QueuedConnection);  // The theme is set first.
  for (const auto& [toggle, part] : part_switches())
    connect(toggle, &QAction::toggled, this, &ViewState::parts_changed);
  bind_mask_styles();
  bind_privacy();
  for (const auto signal : {&ViewState::workspace_changed, &ViewState::parts_changed, &ViewState::privacy_changed})
    connect(this, signal, this, &ViewState::changed);
  connect(zoom_in, &QAction::triggered, this, [this] { zoom_by(1.4); });
  connect(zoom_out, &QAction::triggered, this, [this] { zoom_by(1 / 1.4); });
  connect(zoom_reset, &QAction::triggered, this, [this] { zoom_by(0); });
}

std::array<std::pair<QAction*, bool*>, 3> ViewState::workspace_switches() const {
  if (workspace_ == Workspace::study)
    return {{{heatmap, &settings_.study_heatmap}, {boxes, &settings_.study_boxes}, {angles, &settings_.study_angles}}};
  return {{{heatmap, &settings_.heatmap}, {boxes, &settings_.boxes}, {angles, &settings_.angles}}};
}

void ViewState::bind_workspaces() {
  auto* group = new QActionGroup(this);
  for (QAction* action : {to_lanes, to_study, to_present}) group->addAction(action);
  to_lanes->setChecked(true);
  connect(to_lanes, &QAction::triggered, this, [this] { set_workspace(Workspace::lanes); });
  connect(to_study, &QAction::triggered, this, [this] { set_workspace(Workspace::study); });
  connect(to_present, &QAction::triggered, this, [this] {
    if (workspace_ == Workspace::present) return stop_presenting();
    set_workspace(Workspace::present);
  });
  connect(clean_picture, &QAction::triggered, this, [this] { set_workspace(Workspace::present); });
  for (size_t i = 0; const auto& [toggle, setting] : workspace_switches()) {
    toggle->setChecked(*setting);
    connect(toggle, &QAction::toggled, this,
            [this, index = i++](bool on) { *workspace_switches()[index].second = on; });
  }
}

void ViewState::set_workspace(Workspace workspace) {
  if (workspace == workspace_) return;
  before_presenting_ = std::exchange(workspace_, workspace);
  std::array{to_lanes, to_study, to_present}[static_cast<size_t>(workspace)]->setChecked(true);
  for (const auto& [toggle, setting] : workspace_switches()) toggle->setChecked(*setting);
  emit workspace_changed();
}

void ViewState::stop_presenting() {
  if (workspace_ == Workspace::present) set_workspace(before_presenting_);
}

bool ViewState::shows_one_lane() const {
  return workspace_ == Workspace::study || (workspace_ == Workspace::present && settings_.clean_picture);
}

void ViewState::bind_mask_styles() {
  auto* group = new QActionGroup(this);
  const auto bind = [&](QAction* action, MaskStyle style) {
    group->addAction(action)->setChecked(settings_.mask_style == style);
    connect(action, &QAction::toggled, this, [this, style](bool on) {
      if (on) settings_.mask_style = style;
      emit changed();
    });
    connect(action, &QAction::triggered, this, [this] { mask->setChecked(true); });
  };
  bind(mask_outline, MaskStyle::outline);
  bind(dim_background, MaskStyle::dim);
  bind(blur_background, MaskStyle::blur);
}

void ViewState::bind_privacy() {
  auto* group = new QActionGroup(this);
  group->setExclusionPolicy(QActionGroup::ExclusionPolicy::ExclusiveOptional);
  group->addAction(blur_faces)->setChecked(settings_.privacy == Privacy::faces);
  group->addAction(plain_background)->setChecked(settings_.privacy == Privacy::plain);
  // Both actions are read, so that privacy is never off for a moment while one takes the other's place.
  const auto update = [this] {
    settings_.privacy = Privacy::off;
    if (blur_faces->isChecked()) settings_.privacy = Privacy::faces;
    if (plain_background->isChecked()) settings_.privacy = Privacy::plain;
    emit privacy_changed();
  };
  for (QAction* action : group->actions()) connect(action, &QAction::toggled, this, update);
}

Overlay ViewState::overlay() const {
  Overlay overlay = overlay_;
  overlay.skeleton = settings_.skeleton;
  overlay.heatmap = heatmap->isChecked();
  overlay.boxes = boxes->isChecked();
  overlay.angles = angles->isChecked();
  overlay.mirror = settings_.mirror;
  overlay.flexion = settings_.flexion;
  overlay.confidence = static_cast<float>(settings_.confidence_percent) / 100;
  overlay.hidden = Parts{true, true, true, true}.without(settings_.parts);
  overlay.mask = settings_.mask_style;
  overlay.privacy = settings_.privacy;
  return overlay;
}

std::array<std::pair<QAction*, bool Parts::*>, 4> ViewState::part_switches() const {
  return {{{hands, &Parts::hands}, {face, &Parts::face}, {world, &Parts::world}, {mask, &Parts::mask}}};
}

void ViewState::add_parts(const Parts& parts) {
  for (const auto& [toggle, part] : part_switches()) {
    if (parts.*part) toggle->setChecked(true);
  }
}

void ViewState::offer_parts(const Parts& parts) {
  for (const auto& [toggle, part] : part_switches()) toggle->setVisible(parts.*part);
  for (QAction* style : {mask_outline, dim_background, blur_background}) style->setVisible(parts.mask);
}

QTransform ViewState::transform(cv::Size frame, const QRectF& area) const {
  const QSizeF fitted = QSizeF(frame.width, frame.height).scaled(area.size(), Qt::KeepAspectRatio);
  if (const Box& focus = steady_.view(); follow->isChecked() && !focus.empty()) {
    const double whole = fitted.width() / frame.width;
    const double scale =
        std::clamp(std::min(area.width() / focus.width, area.height() / focus.height), whole, most_zoom * whole);
    QPointF shift = (QPointF(frame.width, frame.height) / 2 - to_qt(centre_of(focus))) * scale;
    if (settings_.mirror) shift.rx() *= -1;
    // The picture's edge comes into the pane only if it is too small to fill that.
    QRectF zoomed({}, QSizeF(frame.width, frame.height) * scale);
    const QSizeF reach = (zoomed.size() - area.size()).expandedTo({0, 0}) / 2;
    zoomed.moveCenter(area.center() + QPointF(std::clamp(shift.x(), -reach.width(), reach.width()),
                                              std::clamp(shift.y(), -reach.height(), reach.height())));
    return fit(frame, zoomed, settings_.mirror);
  }
  QRectF zoomed({}, fitted * zoom_);
  zoomed.moveCenter(area.center() + QPointF(pan_.x() * fitted.width(), pan_.y() * fitted.height()));
  return fit(frame, zoomed, settings_.mirror);
}

void ViewState::set_confidence(int percent) {
  settings_.confidence_percent = percent;
  emit changed();
}

void ViewState::toggle_joint(const std::string& joint) {
  overlay_.joint = joint == overlay_.joint ? "" : joint;
  if (!overlay_.joint.empty()) heatmap->setChecked(true);
  emit changed();
}

void ViewState::select_person(std::optional<int> selected) {
  overlay_.selected = selected;
  emit changed();
}

void ViewState::set_names(Names names) {
  overlay_.names = std::move(names);
  emit changed();
}

void ViewState::follow_joint(const std::string& joint) {
  if (joint.empty() != overlay_.trail.empty()) overlay_.chart.reset();
  overlay_.trail = joint;
  set_workspace(Workspace::study);
  emit changed();
}

void ViewState::choose_chart(std::optional<size_t> chart) {
  overlay_.chart = chart;
  emit changed();
}

void ViewState::finish_line(const QLineF& line) {
  draw_line->setChecked(false);
  emit line_drawn(line);
}

void ViewState::keep_in_view(const std::vector<const Result*>& results) {
  if (!follow->isChecked()) {
    steady_ = {};
    return;
  }
  for (const Result* result : results) {
    const Detection* person = person_in_focus(result, overlay_.selected);
    if (person != nullptr && (!overlay_.selected || person->id == overlay_.selected))
      return steady_.follow(*person,
                            result->frame.still ? static_cast<double>(result->frame.index) : result->frame.time);
  }
  // The selected person is gone, as everybody is after a seek or a loop, so the nearest takes their place.
  if (results.empty() || results[0] == nullptr) return;
  if (const Detection* heir = best_iou_match(results[0]->people, steady_.view(), -1))
    steady_.follow(*heir, results[0]->frame.time);
}

void ViewState::zoom_by(double factor, QPointF anchor) {
  follow->setChecked(false);
  const double before = std::exchange(zoom_, std::clamp(zoom_ * factor, 1.0, most_zoom));
  pan_by((pan_ - anchor) * (zoom_ / before - 1));
}

void ViewState::pan_by(QPointF shift) {
  const double reach = (zoom_ - 1) / 2;
  pan_ = {std::clamp(pan_.x() + shift.x(), -reach, reach), std::clamp(pan_.y() + shift.y(), -reach, reach)};
  emit changed();
}

}  // namespace posescope
