#include "widgets/lanes/pane_area.h"

namespace posescope {
namespace {

constexpr int pane_gap = 8;
// At the first width a pane's pickers can still be told apart, and at the second they are whole on two lines.
constexpr int narrowest_pane = 180, roomy_pane = 300;

}  // namespace

PaneArea::PaneArea(Document& document, ViewState& state) : document_(document), state_(state) {
  setMinimumSize(narrowest_pane, 160);
}

void PaneArea::present(const SessionView& view) {
  shown_.clear();
  for (; panes_.size() > view.lanes.size(); panes_.pop_back()) delete panes_.back();
  while (panes_.size() < view.lanes.size()) panes_.push_back(new LanePane(document_, state_, panes_.size(), this));
  for (size_t lane = 0; LanePane * pane : panes_) {
    const bool is_main = &view.lanes[lane++] == &view.main_lane(), shows = is_main || !state_.shows_one_lane();
    pane->setVisible(shows);
    pane->present_frame(view);
    if (shows) shown_.push_back(pane);
  }
  if (view.frame) frame_ = QSizeF(view.frame->size().width, view.frame->size().height);
  arrange();
}

int PaneArea::width_for(int height) const {
  if (shown_.empty()) return 0;
  return in_columns(static_cast<int>(shown_.size()), QSizeF(QWIDGETSIZE_MAX, height)).width;
}

PaneArea::Arrangement PaneArea::in_columns(int columns, QSizeF room) const {
  const int rows = std::max(1, (static_cast<int>(shown_.size()) + columns - 1) / columns);
  const QSizeF cell(std::floor((room.width() + pane_gap) / columns) - pane_gap,
                    std::floor((room.height() + pane_gap) / rows) - pane_gap);
  // All panes get the same heading, so that their pictures line up.
  const auto fits = [&](const LanePane* pane) { return pane->one_line_width() <= cell.width(); };
  PaneStyle style{std::ranges::all_of(shown_, fits) ? PaneStyle::Heading::one_line : PaneStyle::Heading::two_lines};
  if (state_.workspace() == Workspace::study)
    style = {PaneStyle::Heading::study};
  else if (state_.shows_one_lane())
    style = {PaneStyle::Heading::none};
  else if (state_.workspace() == Workspace::present)
    style = {PaneStyle::Heading::presentation, std::min(cell.height() / 480, cell.width() / 460)};
  const auto picture_with = [&](const PaneStyle& around) {
    return frame_.scaled(cell.width(), std::max(cell.height() - around.header() - around.footer(), 1.0),
                         Qt::KeepAspectRatio);
  };
  constexpr double worthwhile = 1.08;
  const PaneStyle compact{PaneStyle::Heading::compact};
  if (state_.workspace() == Workspace::lanes && cell.width() >= roomy_pane &&
      picture_with(compact).width() > worthwhile * picture_with(style).width())
    style = compact;
  int pane_width = std::max(qCeil(picture_with(style).width()), roomy_pane);
  for (const LanePane* pane : shown_) {
    if (state_.workspace() == Workspace::lanes) pane_width = std::max(pane_width, pane->one_line_width());
  }
  return {columns, rows, cell, picture_with(style), style, columns * (pane_width + pane_gap) - pane_gap};
}

PaneArea::Arrangement PaneArea::best_in(QSizeF room) const {
  Arrangement best = in_columns(1, room);
  for (int columns = 2; columns <= std::ssize(shown_); ++columns) {
    const Arrangement other = in_columns(columns, room);
    if (other.cell.width() >= narrowest_pane && other.picture.width() > best.picture.width()) best = other;
  }
  return best;
}

void PaneArea::arrange() {
  if (shown_.empty()) return;
  const Arrangement best = best_in(size());
  // While presenting, the times stay close to their picture.
  QSizeF cell = best.cell;
  if (best.style.heading == PaneStyle::Heading::presentation)
    cell = {std::min(cell.width(), std::max(best.picture.width(), 460 * best.style.zoom)),
            best.picture.height() + best.style.header() + best.style.footer()};
  const QSizeF pitch = cell + QSizeF(pane_gap, pane_gap);
  const QPointF corner((width() + pane_gap - best.columns * pitch.width()) / 2,
                       (height() + pane_gap - best.rows * pitch.height()) / 2);
  for (int i = 0; LanePane * pane : shown_) {
    const int row = i / best.columns, column = i++ % best.columns;
    pane->setGeometry({(corner + QPointF(column * pitch.width(), row * pitch.height())).toPoint(), cell.toSize()});
    pane->set_style(best.style);
  }
}

}  // namespace posescope
