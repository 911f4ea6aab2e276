#pragma once

#include <QComboBox>
#include <functional>

namespace posescope {

/// `Picker` is a flat combo box, as wide as its present text. Each item's data is a name.
class Picker : public QComboBox {
 public:
  Picker(const QString& purpose, bool bold);

  void add(const QString& title, const std::string& name, const QString& tip, bool enabled = true);

  /// The details are shown at the item's right in the open list.
  void set_details(const std::string& name, const QString& details, const QString& tip);

  /// This is called before the list opens.
  std::function<void()> refresh;

  /// Adds the item first if there is none of this name.
  void select(const QString& title, const std::string& name);

  /// Sets what the closed picker shows, in place of its item's title.
  void set_label(const QString& label);

  std::string name_at(int index) const { return itemData(index).toString().toStdString(); }

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override { return {56, sizeHint().height()}; }

 private:
  void paintEvent(QPaintEvent* event) override;
  void showPopup() override;

  QString label() const { return label_.isEmpty() ? currentText() : label_; }

  bool bold_;
  QString label_;
};

}  // namespace posescope
