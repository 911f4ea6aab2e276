#pragma once

#include "window/exporter.h"

namespace posescope {

/// Holds the questions that keep the user's work from being lost.
class WorkKeeper : public QObject {
 public:
  WorkKeeper(Document& document, Exporter& exporter, QWidget* window);

  bool may_close();

 private:
  bool ask_to_save();

  Document& document_;
  Exporter& exporter_;
  QWidget* window_;
};

}  // namespace posescope
