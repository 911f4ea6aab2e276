#pragma once

#include <QWidget>

namespace posescope {

/// Shows a bar for each row of a table, in order.
class ErrorChart : public QWidget {
  Q_OBJECT

 public:
  struct Bars {
    QString title, unit;
    std::vector<double> values;
    bool logarithmic = false;
    int marked = -1;
    QColor mark_colour{};
  };

  ErrorChart();
  void present(Bars bars);
  void select(int bar);

 signals:
  void picked(int bar);

 private:
  QRectF plot() const { return QRectF(rect()).adjusted(50, 38, -14, -12); }
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
  void mouseMoveEvent(QMouseEvent* event) override;

  Bars bars_;
  int selected_ = -1;
};

}  // namespace posescope
