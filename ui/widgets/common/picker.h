#pragma once

#include <QComboBox>
#include <functional>

namespace posescope {

/// `Picker` is a flat combo box, as wide as its present text. It opens as a menu, so that items can lie one level down.
class Picker : public QComboBox {
 public:
  Picker(const QString& purpose, bool bold);

  struct Item {
    QString title{};
    std::string name{};  // No two items have the same name.
    QString tip{};
    QString details{};  // These stand at the item's right.
    QString group{};    // The item lies one level down, under this title.
    bool enabled = true;
  };
  void add(const Item& item);
  void add_separator();

  /// This is called before the list opens.
  std::function<void()> refresh;

  /// Adds the item first if there is none of this name.
  void select(const QString& title, const std::string& name);

  /// Sets what the closed picker shows, in place of its item's title.
  void set_label(const QString& label);

  std::string name_at(int index) const { return itemData(index).toString().toStdString(); }

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override { return {56, sizeHint().height()}; }

  void showPopup() override;

 private:
  void paintEvent(QPaintEvent* event) override;

  QString label() const { return label_.isEmpty() ? currentText() : label_; }

  bool bold_;
  QString label_;
};

}  // namespace posescope
