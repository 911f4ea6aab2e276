#pragma once

#include <QSplitter>
#include <functional>
#include <map>

namespace posescope {

/// A divider holds panels whose sizes can be dragged. The main one takes what the others leave, and each of those has
/// its usual size until the user chooses another.
class Divider : public QSplitter {
  Q_OBJECT

 public:
  Divider(Qt::Orientation orientation, const QString& name, QWidget* main);

  /// The name is stored with the user's choice.
  void add(int place, QWidget* panel, const QString& name, std::function<int()> usual_size);

  /// Lays the panels out again, after one is shown or hidden, or its usual size has changed.
  void arrange();

  /// Returns the size that a panel gets, with its handle, or 0 if it is hidden.
  int room_taken_by(QWidget* panel) const;

  /// These are the sizes that the user chose, by the panels' names, as shares of the whole.
  QVariantMap chosen;

 private:
  struct Panel {
    QString name;
    std::function<int()> usual_size;
  };

  int length() const { return orientation() == Qt::Horizontal ? width() : height(); }
  void resizeEvent(QResizeEvent* event) override;

  QWidget* main_;
  std::map<QWidget*, Panel> panels_;
  QList<int> arranged_;
};

}  // namespace posescope
