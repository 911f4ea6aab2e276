#pragma once

#include <QFrame>
#include <QLabel>
#include <QPushButton>

#include "models/advice.h"
#include "state/document.h"
#include "state/jobs.h"

namespace posescope {

/// This bar offers a better model than the built-in one, and then makes that the default. Nothing changes until the
/// model has been downloaded and proved.
class ModelOffer : public QFrame {
  Q_OBJECT

 public:
  /// With `by_itself`, it opens once without being asked, as soon as the machine's speed is known.
  ModelOffer(LiveLanes& lanes, const ViewState& state, bool by_itself);

  void present(const SessionView& view, bool presenting);

 signals:
  void said(const QString& message);

 private:
  void open();
  void accept();
  void dismiss();
  void switch_lanes(const ModelSpec& model);
  void show_text(const QString& text, const QString& accepting, const QString& refusing);

  LiveLanes& lanes_;
  bool by_itself_, open_ = false, downloading_ = false;
  double flops_a_second_ = 0;  // The built-in model runs at this speed here.
  ModelSpec offered_;
  QLabel* text_ = new QLabel;
  QPushButton *accept_ = new QPushButton, *refuse_ = new QPushButton;
  Jobs jobs_;
};

}  // namespace posescope
