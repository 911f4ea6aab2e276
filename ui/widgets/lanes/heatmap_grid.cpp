#include "widgets/lanes/heatmap_grid.h"

#include <QHelpEvent>
#include <QToolTip>

#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr double gap = 4;

/// Small cells are too narrow for names, so only their tooltips give them.
double caption_height(int joints, QSize panel) { return panel.width() * panel.height() < 2400 * joints ? 0 : 13; }

/// Returns why this person's heatmaps can't be shown, or an empty text if they can.
QString why_no_heatmaps(const Detection* person) {
  if (person == nullptr) return "Nobody in view";
  if (person->heatmaps.maps && std::isfinite(person->score)) return {};
  if (person->crop_convention.empty()) return "Result files hold no heatmaps";
  if (!person->heatmaps.maps) return "This model has no heatmaps";
  return "The heatmaps hold NaN";
}

QString short_name(const std::string& joint) {
  return qt(joint)
      .replace("left", "L")
      .replace("right", "R")
      .replace('_', ' ')
      .replace("foot index", "toe")
      .replace("inner", "in")
      .replace("outer", "out")
      .replace("shoulder", "shldr");
}

}  // namespace

HeatmapGrid::HeatmapGrid(ViewState& state) : state_(state) {
  setAccessibleName("Heatmaps, one a joint");
  setMinimumSize(160, 120);
  connect(&state, &ViewState::changed, this, qOverload<>(&QWidget::update));
}

void HeatmapGrid::present(std::shared_ptr<const Result> result) {
  if (result == result_) return;
  result_ = std::move(result);
  update();
}

QRectF HeatmapGrid::cell(int joint, int joints) const {
  const QRectF room = QRectF(rect()).adjusted(10, 34, -10 + gap, -8 + gap);
  const double caption = caption_height(joints, size());
  const auto rows = [&](int columns) { return (joints + columns - 1) / columns; };
  const auto side = [&](int columns) {
    return std::min(room.width() / columns, room.height() / rows(columns) - caption);
  };
  int columns = 1;
  for (int more = 2; more <= joints; ++more) columns = side(more) > side(columns) ? more : columns;
  const QSizeF pitch(std::floor(room.width() / columns),
                     std::floor(std::min(room.height() / rows(columns), room.width() / columns + caption)));
  const int row = joint / columns, column = joint % columns;
  return {room.topLeft() + QPointF(column * pitch.width(), row * pitch.height()), pitch - QSizeF(gap, gap)};
}

int HeatmapGrid::joint_at(QPointF point) const {
  const int joints = person() != nullptr ? static_cast<int>(person()->keypoints.size()) : 0;
  for (int joint = 0; joint < joints; ++joint) {
    if (cell(joint, joints).contains(point)) return joint;
  }
  return -1;
}

void HeatmapGrid::mousePressEvent(QMouseEvent* event) {
  if (const int joint = joint_at(event->position()); joint >= 0) state_.toggle_joint(person()->skeleton->joints[joint]);
}

bool HeatmapGrid::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const int joint = joint_at(help->pos());
  QToolTip::showText(help->globalPos(), joint < 0 ? ""
                                                  : plain_tip(QString("%1, score %2\nClick to show it alone (J)")
                                                                  .arg(qt(person()->skeleton->joints[joint]))
                                                                  .arg(person()->keypoints[joint].score, 0, 'f', 2)));
  return true;
}

void HeatmapGrid::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  const Detection* shown = person();
  const QRectF room = paint_panel(painter, rect(), "Heatmaps",
                                  shown != nullptr && shown->id ? QString("person #%1").arg(*shown->id) : "");
  if (const QString reason = why_no_heatmaps(shown); !reason.isEmpty())
    return paint_text(painter, room, reason, typeface(12), theme().muted, Qt::AlignHCenter);
  const Overlay overlay = state_.overlay();
  const int joints = static_cast<int>(shown->keypoints.size());
  // Every cell shows the square around the person, with their faint outline to tell where the glow is.
  const Box& box = shown->box;
  const double scale = 1000 / (1.15 * std::max({box.width, box.height, 1.0F}));
  const QTransform to_square = QTransform::fromTranslate(500, 500)
                                   .scale(scale, scale)
                                   .translate(-box.x - box.width / 2, -box.y - box.height / 2);
  QList<QLineF> bones;
  for (const auto& [a, b] : shown->skeleton->edges) {
    const Keypoint &from = shown->keypoints[a], &to = shown->keypoints[b];
    if (std::min(from.score, to.score) >= overlay.confidence)
      bones << to_square.map(QLineF(from.at.x, from.at.y, to.at.x, to.at.y));
  }
  const QFont font = typeface(9);
  const double caption = caption_height(joints, size());
  for (int joint = 0; joint < joints; ++joint) {
    const std::string& name = shown->skeleton->joints[joint];
    const QRectF area = cell(joint, joints);
    const QRectF picture = area.adjusted(2, 2, -2, -std::max(caption, 2.0));
    const QTransform view = fit(cv::Size(1000, 1000), picture, overlay.mirror);
    painter.fillRect(area, QColor(0x0a0c14));
    painter.setClipRect(area);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(QColor(0x4a5468), 0));
    for (const QLineF& bone : bones) painter.drawLine(view.map(bone));
    paint_cells(painter, heat_image(shown->heatmaps, joint), *shown, to_square * view);
    painter.setClipping(false);
    const bool seen = shown->keypoints[joint].score >= overlay.confidence;
    if (caption > 0) {
      paint_text(painter, {area.left(), area.bottom() - caption, area.width(), caption}, short_name(name), font,
                 seen ? side_colour(shown->skeleton->side(joint)) : QColor(0x6b7489), Qt::AlignHCenter);
    }
    if (name != overlay.joint) continue;
    painter.setPen(QPen(theme().accent, 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(area);
  }
}

}  // namespace posescope
