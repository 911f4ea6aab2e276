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
    QStringList labels{};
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
  /// Each bar has its label under it if they are wide enough. Otherwise the tallest have theirs above.
  bool labels_fit() const { return width() - 64 >= 11 * std::ssize(bars_.values); }
  QRectF plot() const { return QRectF(rect()).adjusted(50, labels_fit() ? 38 : 50, -14, labels_fit() ? -54 : -12); }
  void paint_labels(QPainter& painter, const std::vector<QRectF>& bars) const;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
  void mouseMoveEvent(QMouseEvent* event) override;

  Bars bars_;
  int selected_ = -1;
};

}  // namespace posescope
