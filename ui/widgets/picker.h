#pragma once

#include <QComboBox>

namespace posescope {

/// A flat combo box, as wide as its present text. Each item's data is a name.
class Picker : public QComboBox {
 public:
  Picker(const QString& purpose, bool bold);

  void add(const QString& title, const std::string& name, const QString& tip, bool enabled = true);

  /// Adds the item first if there is none of this name.
  void select(const QString& title, const std::string& name);

  std::string name_at(int index) const { return itemData(index).toString().toStdString(); }

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override { return {56, sizeHint().height()}; }

 private:
  void paintEvent(QPaintEvent* event) override;
  void showPopup() override;

  bool bold_;
};

}  // namespace posescope
