#include "measure/labelled_picture.h"

#include <QPainter>

#include "pose/skeleton.h"
#include "render/painter.h"

namespace posescope::app {
namespace {

void paint_labels(QPainter& painter, const LabelledPicture& labels, const QTransform& view, const QColor& colour) {
  const auto skeleton = usual_skeleton(coco_count);
  for (const LabelledPerson& label : labels.people) {
    if (label.counts) {
      paint_skeleton(painter, {.box = label.box, .keypoints = label.keypoints, .skeleton = skeleton}, view, 1, colour,
                     0.7);
    }
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(translucent(colour, 170), 1, label.counts ? Qt::SolidLine : Qt::DashLine));
    painter.drawRect(view.mapRect(to_qt(label.box)));
  }
}

}  // namespace

QImage labelled_picture(const cv::Mat& image, const LabelledPicture& labels, const std::vector<ChartPoint>& lanes,
                        const std::vector<std::vector<Pose>>& poses) {
  const QColor green(0x4ade80);
  const QSize pane = QSize(image.cols, image.rows).scaled(960, 960, Qt::KeepAspectRatio).expandedTo({480, 120});
  const int count = static_cast<int>(lanes.size()), columns = count == 4 ? 2 : std::min(count, 3), caption = 48;
  QImage canvas(columns * pane.width(), (count + columns - 1) / columns * (pane.height() + caption),
                QImage::Format_RGB32);
  canvas.fill(0x161b26);
  QPainter painter(&canvas);
  painter.setRenderHint(QPainter::Antialiasing);
  FramePainter frames;
  for (int i = 0; i < count; ++i) {
    const QRect area({i % columns * pane.width(), i / columns * (pane.height() + caption) + caption}, pane);
    const QRectF line(area.left() + 10, area.top() - caption + 5, area.width() - 20, 20);
    paint_text(painter, line, lanes[i].model + " · " + lanes[i].where, typeface(14, true), Qt::white);
    paint_text(painter, line.translated(0, 19), "The labels are green. A dashed box is not scored.", typeface(12),
               green);
    const QTransform view = fit(image.size(), area, false);
    painter.setClipRect(area);
    frames.paint(painter, image, view, area);
    // Every joint is drawn, since all are scored whether or not they are seen.
    for (const Pose& pose : poses[i]) paint_skeleton(painter, pose, view, 0);
    paint_labels(painter, labels, view, green);
    painter.setClipping(false);
  }
  return canvas;
}

}  // namespace posescope::app
