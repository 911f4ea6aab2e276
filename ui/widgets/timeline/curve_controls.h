#pragma once

#include <QToolButton>

#include "state/document.h"
#include "widgets/common/picker.h"

namespace posescope {

/// Chooses what the curves show: angles and which of them to count, or a joint's path and its scale.
class CurveControls : public QWidget {
 public:
  CurveControls(Document& document, ViewState& state, QWidget* parent);

 private:
  void list_joints();
  void present();

  Document& document_;
  ViewState& state_;
  Picker *follow_, *count_, *scale_;
  QToolButton* flexion_;
};

}  // namespace posescope
