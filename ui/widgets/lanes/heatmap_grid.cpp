#include "widgets/lanes/heatmap_grid.h"

#include <QMouseEvent>

#include "pose/sampling.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr double tile_gap = 6, caption_height = 14;
constexpr double least_cell = 56;  // In a smaller one a peak is a speck, so the grid scrolls instead.

/// Returns the crop as a network gets it, turned and painted over, but dimmed so that the heat stands out.
QImage picture_of(const cv::Mat& image, const Crop& crop) {
  constexpr float dim = 0.5F;
  const QSize size =
      QSizeF(crop.size.width, crop.size.height).scaled(128, 128, Qt::KeepAspectRatio).toSize().expandedTo({1, 1});
  const Tensor pixels = Tensor::zeros(DType::f32, {size.height(), size.width(), 3});
  sample(image, crop, {.scale = {dim, dim, dim}, .offset = {}}, pixels);
  QImage picture(size, QImage::Format_RGB888);
  cv::Mat bytes(size.height(), size.width(), CV_8UC3, picture.bits(), picture.bytesPerLine());
  cv::Mat(bytes.size(), CV_32FC3, pixels.floats()).convertTo(bytes, CV_8U);
  return picture.convertToFormat(QImage::Format_RGB32);
}

bool can_be_drawn(const Detection& person) {
  return std::isfinite(person.score) && drawable(person.box.tl()) && drawable(person.box.br()) &&
         drawable(person.crop.centre);
}

}  // namespace

HeatmapGrid::HeatmapGrid(ViewState& state) : state_(state) {
  setAccessibleName("Heatmaps of each joint, in every lane");
  setToolTip(
      "Each lane's heatmap over the crop that its network took, with its peak.\nClick a joint to show it alone (J)");
  setMinimumSize(200, 120);
  connect(scroll_, &QScrollBar::valueChanged, this, qOverload<>(&QWidget::update));
  connect(&state, &ViewState::changed, this, [this] {
    if (selected_ != state_.overlay().selected || privacy_ != state_.privacy()) prepare();
    update();
  });
}

void HeatmapGrid::present(const std::vector<LaneView>& lanes) {
  if (std::ranges::equal(lanes, lanes_, {}, &LaneView::result, &Column::result)) return;
  lanes_.clear();
  for (const LaneView& lane : lanes) lanes_.push_back({lane.result});
  prepare();
}

void HeatmapGrid::prepare() {
  if (!isVisible()) return;
  selected_ = state_.overlay().selected;
  privacy_ = state_.privacy();
  id_.reset();
  for (const Column& lane : lanes_) {
    const Detection* person = person_in_focus(lane.result.get(), selected_);
    if (person != nullptr && (!id_ || person->id == selected_)) id_ = person->id;
  }
  for (Column& lane : lanes_) {
    lane = {lane.result};
    if (!lane.result) continue;
    const cv::Mat image = private_picture(*lane.result, privacy_);
    const ScoreMap& scores = lane.result->scores;
    if (scores.heat.maps) lane.of_scores = {scores.crop, picture_of(image, scores.crop)};
    const Detection* person = person_in_focus(lane.result.get(), id_);
    if (person == nullptr || person->id != id_ || !can_be_drawn(*person)) continue;
    // A one-stage model's crop is the whole frame, in which a joint would be a speck.
    const float side = 1.2F * std::max(size_of(*person), 1.0F);
    const Crop crop = person->heatmaps.maps ? person->crop : Crop{centre_of(person->box), {side, side}};
    lane.person = person;
    lane.of_person = {crop, picture_of(image, crop)};
  }
  list_tiles();
  lay_out();
  update();
}

/// The joints that most lanes have come first.
void HeatmapGrid::list_tiles() {
  tiles_.clear();
  std::map<std::string, int> lanes_with;
  for (const Column& lane : lanes_) {
    if (lane.person == nullptr) continue;
    for (const std::string& joint : lane.person->skeleton->joints) {
      if (lanes_with[joint]++ == 0) tiles_.push_back(joint);
    }
  }
  std::ranges::stable_sort(tiles_, std::greater(), [&](const std::string& joint) { return lanes_with.at(joint); });
  const auto has_scores = [](const Column& lane) { return !lane.of_scores.picture.isNull(); };
  if (std::ranges::any_of(lanes_, has_scores)) tiles_.insert(tiles_.begin(), "");
}

void HeatmapGrid::lay_out() {
  const int tiles = std::max(1, static_cast<int>(tiles_.size()));
  const auto lanes = static_cast<double>(std::max<size_t>(lanes_.size(), 1));
  const auto height_of = [&](int in_a_row, double side) {
    const int rows = (tiles + in_a_row - 1) / in_a_row;
    return rows * (side + caption_height + tile_gap) - tile_gap;
  };
  const auto side_for = [&](int in_a_row) {
    return std::floor(((room().width() + tile_gap) / in_a_row - tile_gap) / lanes);
  };
  tiles_a_row_ = 1;
  while (height_of(tiles_a_row_, side_for(tiles_a_row_)) > room().height() && side_for(tiles_a_row_ + 1) >= least_cell)
    ++tiles_a_row_;
  cell_side_ = side_for(tiles_a_row_);
  scroll_->setRange(0, std::max(0, qCeil(height_of(tiles_a_row_, cell_side_) - room().height())));
  scroll_->setPageStep(qFloor(room().height()));
  scroll_->setSingleStep(20);
  scroll_->setGeometry(width() - 9, qRound(room().top()), 8, qRound(room().height()));
  scroll_->setVisible(scroll_->maximum() > 0);
}

QRectF HeatmapGrid::tile(const std::string& joint) const {
  const auto place = static_cast<int>(std::ranges::find(tiles_, joint) - tiles_.begin());
  const int row = place / tiles_a_row_, column = place % tiles_a_row_;
  const QSizeF size(cell_side_ * static_cast<double>(lanes_.size()), cell_side_ + caption_height);
  return {room().topLeft() +
              QPointF(column * (size.width() + tile_gap), row * (size.height() + tile_gap) - scroll_->value()),
          size};
}

const std::string* HeatmapGrid::tile_at(QPointF point) const {
  const auto found =
      std::ranges::find_if(tiles_, [&](const std::string& joint) { return tile(joint).contains(point); });
  return found != tiles_.end() && room().contains(point) ? &*found : nullptr;
}

void HeatmapGrid::wheelEvent(QWheelEvent* event) { scroll_->setValue(scroll_->value() - event->angleDelta().y() / 2); }

void HeatmapGrid::mousePressEvent(QMouseEvent* event) {
  if (const std::string* joint = tile_at(event->position())) state_.toggle_joint(std::string(*joint));
}

std::optional<float> HeatmapGrid::paint_cell(QPainter& painter, const QRectF& cell, const Column& column,
                                             const std::string& name) const {
  const bool of_scores = name.empty() && !column.of_scores.picture.isNull();
  const Detection* person = column.person;
  const int joint = person != nullptr ? person->skeleton->find(name) : -1;
  if (!of_scores && (person == nullptr || (joint < 0 && !name.empty()))) return std::nullopt;

  const auto& [crop, picture] = of_scores ? column.of_scores : column.of_person;
  const QSizeF size = QSizeF(picture.size()).scaled(cell.size(), Qt::KeepAspectRatio);
  const QTransform from_crop = QTransform::fromTranslate(cell.center().x(), cell.center().y())
                                   .scale(state_.mirror->isChecked() ? -size.width() : size.width(), size.height())
                                   .translate(-0.5, -0.5);
  const QTransform view = crop_transform(crop).inverted() * from_crop;
  painter.save();
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.setTransform(from_crop, true);
  painter.drawImage(QRectF(0, 0, 1, 1), picture);
  painter.restore();
  if (of_scores) {
    paint_score_map(painter, column.result->scores, view);
    return column.result->scores.heat.peak(0);
  }
  if (person->heatmaps.maps)
    paint_cells(painter, joint < 0 ? body_glow(*person) : heat_image(person->heatmaps, joint), *person, view);
  if (joint < 0) return person->score;
  if (person->heatmaps.maps) return person->heatmaps.peak(joint);
  // Such a model gives a place and a score, and no map of the joint.
  const Keypoint& keypoint = person->measured()[joint];
  painter.setPen(QPen(Qt::white, 1.2));
  painter.setBrush(Qt::NoBrush);
  if (cell.contains(view.map(to_qt(keypoint.at)))) painter.drawEllipse(view.map(to_qt(keypoint.at)), 3, 3);
  return keypoint.score;
}

void HeatmapGrid::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  paint_panel(painter, rect(), "Heatmaps", id_ ? QString("person #%1, with each lane's peak").arg(*id_) : "");
  if (tiles_.empty())
    return paint_text(painter, room(), "Nobody in view", typeface(12), theme().muted, Qt::AlignHCenter);
  painter.setClipRect(room().adjusted(-2, -2, 2, 2));
  const std::string isolated = state_.overlay().joint;
  const QFont font = typeface(10), bold = typeface(10, true);
  for (const std::string& joint : tiles_) {
    const QRectF area = tile(joint);
    if (!area.intersects(room())) continue;
    painter.fillRect(area, QColor(0x0a0c14));
    paint_text(painter, {area.left() + 2, area.top(), area.width() - 4, caption_height},
               joint.empty() ? "person" : short_joint_name(joint), font, QColor(0xc5ccda), Qt::AlignHCenter);
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      const QRectF cell(area.left() + cell_side_ * static_cast<double>(lane), area.top() + caption_height, cell_side_,
                        cell_side_);
      const std::optional<float> peak = paint_cell(painter, cell.adjusted(0.5, 0, -0.5, 0), lanes_[lane], joint);
      paint_text(painter, {cell.left() + 3, cell.bottom() - 13, cell.width(), 12},
                 peak ? QString::number(*peak, 'f', 2) : "–", bold, lane_colour(lane));
    }
    if (joint.empty() || joint != isolated) continue;
    painter.setPen(QPen(theme().accent, 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(area);
  }
}

}  // namespace posescope
