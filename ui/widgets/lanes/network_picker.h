#pragma once

#include "models/families.h"
#include "widgets/common/picker.h"

namespace posescope {

/// Picks a model or a detector: from a list that shows their accuracy and size, from a file, or the same with other
/// settings.
class NetworkPicker : public Picker {
  Q_OBJECT

 public:
  /// With `by_hub_name` it picks a model, and any name on the hub can be typed in. A detector can be automatic instead.
  NetworkPicker(const QString& purpose, std::function<std::vector<ListedModel>()> list, bool by_hub_name);

  /// Shows the item `chosen`, which stands for the network `running`. That has no settings until it has loaded.
  void present(const QString& title, const ModelSpec& chosen, const ModelSpec& running,
               const std::vector<InputSetting>& settings);

 signals:
  void picked(const posescope::ModelSpec& spec);

 private:
  void list_items();
  void pick(int item);

  /// Returns the spec with the settings that the user enters, or an empty one if they cancel.
  ModelSpec ask_for_settings();

  std::function<std::vector<ListedModel>()> list_;
  bool by_hub_name_;
  QString title_;
  ModelSpec chosen_, running_;
  std::vector<InputSetting> settings_;
};

}  // namespace posescope
