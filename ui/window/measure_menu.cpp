#include "window/measure_menu.h"

#include "base/error.h"
#include "window/message_box.h"

namespace posescope {

MeasureMenu::MeasureMenu(Document& document, ViewState& state, QWidget* parent)
    : QMenu("&Measure", parent), document_(document), state_(state) {
  setToolTipsVisible(true);
  addActions({state.give_height, state.draw_line, state.drop_scale});
  addSeparator();
  addActions({state.flexion, state.picture_angles, state.body});
  connect(state.give_height, &QAction::triggered, this, &MeasureMenu::scale_by_height);
  connect(state.drop_scale, &QAction::triggered, this, [this] { document_.correct({Correction::Kind::scale}); });
  connect(state.draw_line, &QAction::triggered, this, [this](bool on) {
    if (on) {
      document_.session().player().set_playing(false);
      state_.set_workspace(Workspace::study);
    }
    emit said(on ? "In the picture, drag along something whose length you know." : "");
  });
  // The question waits until the mouse's release has been dealt with.
  connect(&state, &ViewState::line_drawn, this, &MeasureMenu::scale_by_line, Qt::QueuedConnection);
  connect(&document, &Document::changed, this, &MeasureMenu::present);
  present();
}

void MeasureMenu::present() {
  for (QAction* action : {state_.give_height, state_.draw_line, state_.drop_scale})
    action->setVisible(document_.is_shown());
  state_.give_height->setEnabled(document_.is_shown() && !document_.tracks().motion().empty());
  state_.drop_scale->setEnabled(document_.tracks().measuring().scale.has_value());
}

std::optional<double> MeasureMenu::ask_for_metres(const QString& question, double usual, double least, double most) {
  return ask_for_number(parentWidget(), "Scale", question + "\n" + metres_note, usual, least, most);
}

void MeasureMenu::set_scale(const std::function<std::optional<Scale>()>& make) {
  try {
    const std::optional<Scale> scale = make();
    if (!scale) return;
    document_.correct({.kind = Correction::Kind::scale, .scale = scale});
    emit said("The scale is " + qt(describe_scale(*scale)) + ". Follow a joint to read its path in metres.");
  } catch (const Error& error) {
    message_box(parentWidget(), "Scale", "There is no scale: " + qt(error.what()) + ".", QMessageBox::Ok)->open();
  }
}

void MeasureMenu::scale_by_height() {
  set_scale([this]() -> std::optional<Scale> {
    const std::optional<int> id = document_.person();
    if (!id) return std::nullopt;
    const QString who = qt(title_of(*id, document_.tracks().names()));
    const std::optional<double> metres =
        ask_for_metres("How tall is " + who + " when standing, in metres?", 1.7, 0.3, 3);
    if (!metres) return std::nullopt;
    return measured({.metres = *metres, .person = id}, document_.tracks().motion(), document_.tracks().frame_size());
  });
}

void MeasureMenu::scale_by_line(const QLineF& line) {
  set_scale([&]() -> std::optional<Scale> {
    const std::optional<double> metres = ask_for_metres("How long is that line, in metres?", 1, 0.001, 1000);
    if (!metres) return std::nullopt;
    return line_scale(cv::Point2d(line.x1(), line.y1()), cv::Point2d(line.x2(), line.y2()), *metres);
  });
}

}  // namespace posescope
