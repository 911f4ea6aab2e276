// This file makes the window's panels, and places them.
#include <QBoxLayout>

#include "window/main_window.h"

namespace posescope {
namespace {

constexpr int curves_width = 480, curves_height = 176;  // The curves need at least this much room.

}  // namespace

void MainWindow::build_layout() {
  side_ = new Divider(Qt::Vertical, "side", grid_ = new HeatmapGrid(state_));
  side_->add(0, world_ = new WorldView(document_, state_), "3d", [this] { return side_->height() * 9 / 20; });
  lanes_page_ = new Divider(Qt::Horizontal, "lanes", pane_area_ = new PaneArea(document_, state_));
  latency_row_ = new Divider(Qt::Horizontal, "latency", table_ = new LatencyTable(state_.more_figures));
  chart_ = new LatencyChart;
  latency_row_->setMinimumHeight(100);

  auto* player = new QWidget;
  auto* column = new QVBoxLayout(player);
  column->setContentsMargins({});
  introduction_ = new QLabel(
      "Each lane runs one model on one processor, and finds its own people. Its number is the time of a whole "
      "frame, and the violet glow is where the model sees joints.");
  introduction_->setObjectName("muted");
  introduction_->setIndent(4);
  introduction_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  column->addWidget(introduction_);
  column->addWidget(lanes_page_, 1);
  column->addWidget(compare_page_ = new ComparePage(session_, state_), 1);
  column->addWidget(transport_ = new Transport(session_.player(), document_, state_));
  capture_->prefer_page(compare_page_);
  curves_ = new CurvesPanel(session_.player(), document_, state_);
  curves_->setParent(this);  // The window owns the curves until they are placed.
  curves_->setMinimumSize(curves_width, curves_height);
  rows_ = new Divider(Qt::Vertical, "rows", player);
  place_figures();

  setCentralWidget(new QWidget);
  auto* margins = new QVBoxLayout(centralWidget());
  margins->addWidget(offer_ = new ModelOffer(session_.lanes(), state_, remember_));
  margins->addWidget(rows_, 1);
  centralWidget()->setFocusPolicy(Qt::ClickFocus);
}

bool MainWindow::shows_body() const {
  return state_.workspace() == Workspace::study && state_.body->isChecked() && document_.has_bodies();
}

/// The curves stand beside the picture or below it, whichever leaves the picture larger.
void MainWindow::place_panels() {
  const bool compares = compare_->isChecked(), in_lanes = state_.workspace() == Workspace::lanes && !compares;
  const bool with_curves = state_.workspace() == Workspace::study;
  const bool with_world = ((in_lanes || with_curves) && state_.world->isChecked()) || shows_body();
  const bool is_bare = state_.workspace() == Workspace::present && state_.shows_one_lane();
  centralWidget()->layout()->setContentsMargins(is_bare ? QMargins() : QMargins(10, 2, 10, 0));
  transport_->setVisible(state_.workspace() != Workspace::present && transport_->is_needed(view_));

  // The name makes each use of the side remember a width of its own.
  const bool with_grid = in_lanes && settings_.heatmap_grid && !view_.replays();
  QString side_name = with_curves ? "study side" : "side";
  if (with_grid) side_name = "grid side";
  if (assign_if_changed(side_name_, side_name)) {
    lanes_page_->add(1, side_, side_name, [this, with_grid] {
      return std::max(236, with_grid ? lanes_page_->width() * 9 / 20 : lanes_page_->width() * 2 / 13);
    });
  }
  side_->setVisible(with_grid || with_world);
  const auto side_width = [this] { return lanes_page_->room_taken_by(side_); };
  const auto height_below = [this] { return std::max(curves_height, rows_->height() * 3 / 10); };
  const int room_above = rows_->height() - transport_->height() - height_below();
  const bool beside = with_curves && rows_->width() - side_width() - curves_width >= pane_area_->width_for(room_above);
  if (beside && curves_->parentWidget() != lanes_page_) {
    lanes_page_->add(2, curves_, "curves", [this, side_width] {
      const int left_over = lanes_page_->width() - pane_area_->width_for(lanes_page_->height()) - 8 - side_width();
      return std::max({curves_width, lanes_page_->width() / 3, left_over});
    });
  }
  if (!beside && curves_->parentWidget() != rows_) rows_->add(1, curves_, "curves", height_below);

  const bool with_figures = in_lanes && settings_.latency_panels && place_figures();
  for (const auto& [panel, shown] :
       std::initializer_list<std::pair<QWidget*, bool>>{{lanes_page_, !compares},
                                                        {compare_page_, compares},
                                                        {introduction_, in_lanes && introduces_},
                                                        {curves_, with_curves},
                                                        {world_, with_world},
                                                        {grid_, with_grid},
                                                        {latency_row_, with_figures}})
    panel->setVisible(shown);
  for (Divider* divider : {rows_, lanes_page_, side_, latency_row_}) divider->arrange();
}

/// The figures stand below the panes or beside them, whichever leaves the pictures larger. Returns false if they must
/// give way to the pictures.
bool MainWindow::place_figures() {
  static constexpr int least_width = 440, least_height = 340, least_picture = 150;
  const auto height_below = [this] {
    return std::max(std::min(rows_->height() / 6, 240), 76 + 22 * std::max(2, static_cast<int>(view_.lanes.size())));
  };
  const auto room = [this] {
    const auto taken = [](const QWidget* row) { return row->isHidden() ? 0 : row->sizeHint().height() + 6; };
    return QSizeF(rows_->width() - lanes_page_->room_taken_by(side_),
                  rows_->height() - taken(transport_) - taken(introduction_));
  };
  const QSizeF alone = pane_area_->best_in(room()).picture;
  const QSizeF above = pane_area_->best_in(room() - QSizeF(0, height_below() + 8)).picture;
  const QSizeF left = pane_area_->best_in(room() - QSizeF(least_width + 8, 0)).picture;
  const bool beside = room().height() >= least_height && left.width() > 1.05 * above.width();
  if (beside && latency_row_->parentWidget() != lanes_page_) {
    latency_row_->setOrientation(Qt::Vertical);
    latency_row_->add(0, chart_, "chart above", [this] { return latency_row_->height() * 2 / 5; });
    lanes_page_->add(2, latency_row_, "latency", [this, room] {
      const int needed = pane_area_->best_in(room() - QSizeF(least_width + 8, 0)).width;
      return std::clamp(qRound(room().width()) - needed - 8, least_width,
                        std::max(least_width, lanes_page_->width() * 2 / 5));
    });
  }
  if (!beside && latency_row_->parentWidget() != rows_) {
    latency_row_->setOrientation(Qt::Horizontal);
    latency_row_->add(0, chart_, "chart", [this] { return latency_row_->width() * 3 / 10; });
    rows_->add(1, latency_row_, "latency", height_below);
  }
  const QSizeF picture = beside ? left : above;
  return std::min(picture.width(), picture.height()) >= least_picture || picture.width() > 0.9 * alone.width();
}

}  // namespace posescope
