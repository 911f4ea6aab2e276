#include "widgets/lanes/network_picker.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QStandardItemModel>

#include "models/advice.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

const std::string from_file = "?file", from_hub = "?hub", other_settings = "?settings";

}  // namespace

NetworkPicker::NetworkPicker(const QString& purpose, std::function<std::vector<ListedModel>()> list, bool by_hub_name)
    : Picker(purpose, by_hub_name) {
  for (const ListedModel& listed : list()) add(qt(model_title(listed.name)), listed.name, {});
  if (by_hub_name) add("Another name on Hugging Face…", from_hub, {});
  add("From a file…", from_file, by_hub_name ? qt("Open " + join_families(&Family::files, ", or ")) : "");
  add("Input settings…", other_settings, "How an ONNX network wants its pixels");
  refresh = [this, list = std::move(list)] {
    for (const ListedModel& listed : list())
      set_details(listed.name, qt(stats_of(listed) + (listed.here ? " · here" : " · to download")),
                  qt(listed.name + "\n" + listed.state));
  };
  connect(this, &QComboBox::activated, this, &NetworkPicker::pick);
}

void NetworkPicker::present(const QString& title, const std::string& name, const std::string& running,
                            const std::vector<InputSetting>& settings) {
  if (title != title_ || name != name_) {
    select(qt(model_title(name)), name);
    set_label(title);
  }
  std::tie(title_, name_, running_, settings_) = std::tie(title, name, running, settings);
  static_cast<QStandardItemModel*>(model())->item(findData(qt(other_settings)))->setEnabled(!settings.empty());
}

void NetworkPicker::pick(int item) {
  const std::string chosen = name_at(item);
  select(qt(model_title(name_)), name_);
  std::string name = chosen;
  if (chosen == from_hub)
    name = QInputDialog::getText(this, "Model", qt("A name like " + example_hub_name() + ":")).trimmed().toStdString();
  if (chosen == from_file) {
    const QString filters = qt("Networks (" + join_families(&Family::file_pattern, " ") + ");;All files (*)");
    name = QFileDialog::getOpenFileName(this, objectName(), {}, filters).toStdString();
  }
  if (chosen == other_settings) name = ask_for_settings();
  if (!name.empty() || chosen.empty()) emit picked(name);
}

std::string NetworkPicker::ask_for_settings() {
  const std::vector<InputSetting> before = settings_;  // they may change while the dialog is open
  auto [name, settings] = split_settings(running_);
  QDialog dialog(this);
  dialog.setWindowTitle("Input settings");
  auto* form = new QFormLayout(&dialog);
  form->setContentsMargins(18, 16, 18, 14);
  std::vector<QLineEdit*> fields;
  for (const InputSetting& setting : before) {
    QLineEdit* field = fields.emplace_back(new QLineEdit(qt(setting.value)));
    field->setObjectName(qt(setting.key));
    auto* help = new QLabel(qt(setting.help));
    help->setObjectName("muted");
    form->addRow(qt(setting.key + (setting.assumed ? " (assumed)" : "")), field);
    form->addRow("", help);
  }
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  form->addRow(buttons);
  connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  if (dialog.exec() != QDialog::Accepted) return "";
  for (size_t i = 0; i < before.size(); ++i) {
    const std::string value = fields[i]->text().trimmed().toStdString();
    if (value != before[i].value) settings[before[i].key] = value;
    if (value.empty()) settings.erase(before[i].key);
  }
  return with_settings(name, settings);
}

}  // namespace posescope
