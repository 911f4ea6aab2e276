#include "widgets/compare/difference_view.h"

#include <QMouseEvent>

#include "widgets/common/theme.h"

namespace posescope {
namespace {

/// Returns blue below zero and red above, for a share from -1 to 1.
QColor signed_colour(float share) {
  QColor colour = share < 0 ? QColor(0x3b9dff) : QColor(0xff5a47);
  colour.setAlphaF(std::isnan(share) ? 1 : std::min(1.0F, std::abs(share)));
  return colour;
}

/// Tells whether each cell of their heatmaps stands for the same joint at the same place.
bool same_cells(const Detection& a, const Detection& b) {
  return a.heatmaps.maps && b.heatmaps.maps && a.heatmaps.maps.shape == b.heatmaps.maps.shape &&
         a.heatmaps.span == b.heatmaps.span && a.crop == b.crop && a.skeleton->joints == b.skeleton->joints;
}

}  // namespace

DifferenceView::DifferenceView(ViewState& state) : FrameView(state) {
  setMouseTracking(true);
  setMinimumSize(160, 90);
  setAccessibleName("Difference between two lanes");
  connect(&state, &ViewState::changed, this, &DifferenceView::measure);
}

void DifferenceView::compare(const std::shared_ptr<const Result>& first, std::shared_ptr<const Result> second,
                             const Notice& notice) {
  present(first, notice);
  if (first == first_ && second == second_) return;
  first_ = first;
  second_ = std::move(second);
  measure();
}

void DifferenceView::point_out(std::optional<int> id) {
  id_ = id;
  update();
}

void DifferenceView::measure() {
  maps_.clear();
  range_ = 0;
  update();
  if (!first_ || !second_) return;
  for (const Detection& a : first_->people) {
    const Detection* b = find_same_person(second_->people, a);
    if (b == nullptr || !same_cells(a, *b)) continue;
    const Shape& shape = a.heatmaps.maps.shape;
    const cv::Size size(static_cast<int>(shape[2]), static_cast<int>(shape[1]));
    const int only = a.skeleton->find(state_.overlay().joint);
    Map& map = maps_.emplace_back(Map{&a, b, cv::Mat1f::zeros(size), cv::Mat1i(size, std::max(only, 0))});
    for (int joint = std::max(only, 0); joint < (only < 0 ? shape[0] : only + 1); ++joint) {
      for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
          const float difference = b->heatmaps.probability(b->heatmaps.raw(joint, y, x)) -
                                   a.heatmaps.probability(a.heatmaps.raw(joint, y, x));
          if (std::abs(difference) <= std::abs(map.difference(y, x))) continue;
          map.difference(y, x) = difference;
          map.joint(y, x) = joint;
          range_ = std::max(range_, std::abs(difference));
        }
      }
    }
  }
}

QString DifferenceView::reading_at(QPointF point) const {
  const QPointF pixel = transform().inverted().map(point);
  for (const Map& map : maps_) {
    const Point unit = map.a->crop.from_frame(cv::Point2d(pixel.x(), pixel.y()));
    const cv::Point cell = Point(unit.x * map.a->heatmaps.span.x, unit.y * map.a->heatmaps.span.y);
    if (!cv::Rect({}, map.joint.size()).contains(cell)) continue;
    const int joint = map.joint(cell);
    const auto value = [&](const Detection* person) {
      return person->heatmaps.probability(person->heatmaps.raw(joint, cell.y, cell.x));
    };
    return QString("%1:  A %2   B %3   B − A %4")
        .arg(qt(map.a->skeleton->joints[joint]))
        .arg(value(map.a), 0, 'f', 5)
        .arg(value(map.b), 0, 'f', 5)
        .arg(map.difference(cell), 0, 'e', 2);
  }
  return {};
}

void DifferenceView::mouseMoveEvent(QMouseEvent* event) {
  FrameView::mouseMoveEvent(event);
  cursor_ = event->position();
  update();
}

void DifferenceView::paint_overlay(QPainter& painter, const Result& result, const QTransform& view) {
  if (!first_ || !second_) return;
  painter.setClipRect(picture_area(result.frame, view, rect()).toRect());
  painter.fillRect(rect(), QColor(4, 6, 10, 165));
  for (const Map& map : maps_) {
    QImage cells(map.joint.cols, map.joint.rows, QImage::Format_ARGB32_Premultiplied);
    for (int y = 0; y < cells.height(); ++y) {
      for (int x = 0; x < cells.width(); ++x)
        cells.setPixelColor(x, y, signed_colour(map.difference(y, x) / std::max(range_, 1e-30F)));
    }
    paint_cells(painter, cells, *map.a, view);
  }
  painter.setRenderHint(QPainter::Antialiasing);
  // The second skeleton is thinner, so that both show where they agree.
  // Two lanes' own colours may be too alike, or too like the heatmaps' blue.
  const std::array<QColor, 2> inks{Qt::white, QColor(0xb5e655)};
  std::optional<QRectF> pointed_out;
  for (const size_t side : {0, 1}) {
    for (Detection person : (side == 0 ? first_ : second_)->people) {
      person.keypoints = person.measured();
      if (person.id == id_ && !pointed_out) pointed_out = view.mapRect(to_qt(person.box)).adjusted(-10, -12, 10, 10);
      painter.setOpacity(person.id == id_ ? 1 : 0.35);
      if (state_.skeleton->isChecked())
        paint_skeleton(painter, person, view, state_.overlay().confidence, inks[side], side == 0 ? 0.7 : 0.3);
    }
  }
  painter.setOpacity(1);
  if (pointed_out) {
    painter.setPen(QPen(QColor(255, 255, 255, 110), 1));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(*pointed_out, 4, 4);
    paint_label_over(painter, *pointed_out, picture_area(result.frame, view, rect()),
                     QString("#%1").arg(id_.value_or(0)));
  }
  painter.setClipping(false);
  paint_scale(painter);
  paint_label(painter, {width() - 62.0, height() - 30.0}, "A", 1.15, inks[0]);
  paint_label(painter, {width() - 34.0, height() - 30.0}, "B", 1.15, inks[1]);
  if (const QString reading = cursor_ ? reading_at(*cursor_) : ""; !reading.isEmpty())
    paint_label(painter, {12, 12}, reading, 1.15);
}

void DifferenceView::paint_scale(QPainter& painter) const {
  if (maps_.empty()) return;
  const QRectF bar(20, height() - 24, 260, 8), labels(bar.left(), bar.top() - 20, bar.width(), 18);
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(8, 10, 16, 220));
  painter.drawRoundedRect((bar | labels).adjusted(-8, -4, 8, 8), 6, 6);
  QLinearGradient gradient(bar.topLeft(), bar.topRight());
  for (const float share : {-1.0F, 0.0F, 1.0F}) gradient.setColorAt((share + 1) / 2, signed_colour(share));
  painter.fillRect(bar, gradient);
  const QString range = QString::number(range_, 'e', 1);
  paint_text(painter, labels, "−" + range, typeface(11), Qt::white);
  paint_text(painter, labels, "heatmap B − A", typeface(11, true), Qt::white, Qt::AlignHCenter);
  paint_text(painter, labels, "+" + range, typeface(11), Qt::white, Qt::AlignRight);
}

}  // namespace posescope
