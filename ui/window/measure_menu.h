#pragma once

#include <QMenu>

#include "state/document.h"

namespace posescope {

/// Sets the scale, and says how angles are shown.
class MeasureMenu : public QMenu {
  Q_OBJECT

 public:
  MeasureMenu(Document& document, ViewState& state, QWidget* parent);

 signals:
  void said(const QString& message);

 private:
  /// Returns nothing if the user cancels.
  std::optional<double> ask_for_metres(const QString& question, double usual, double least, double most);
  void scale_by_height();
  void scale_by_line(const QLineF& line);
  void set_scale(const std::function<std::optional<Scale>()>& make);
  void present();

  Document& document_;
  ViewState& state_;
};

}  // namespace posescope
