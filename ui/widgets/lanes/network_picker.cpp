#include "widgets/lanes/network_picker.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>

#include "models/advice.h"
#include "widgets/common/form_dialog.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

const std::string from_file = "?file", from_hub = "?hub", other_settings = "?settings";

}  // namespace

NetworkPicker::NetworkPicker(const QString& purpose, std::function<std::vector<ListedModel>()> list, bool by_hub_name)
    : Picker(purpose, by_hub_name), list_(std::move(list)), by_hub_name_(by_hub_name) {
  refresh = [this] { list_items(); };
  list_items();
  connect(this, &QComboBox::activated, this, &NetworkPicker::pick);
}

/// What is on this machine comes first, and the rest lies under its family.
void NetworkPicker::list_items() {
  clear();
  if (!by_hub_name_) add({"Automatic: each model's own", ""});
  std::vector<ListedModel> models = list_();
  std::stable_partition(models.begin(), models.end(), std::mem_fn(&ListedModel::here));
  for (const ListedModel& listed : models) {
    add({qt(model_title(ModelSpec::of(listed.name, {}))), listed.name, qt(listed.name + "\n" + listed.state),
         qt(stats_of(listed)), listed.here ? "" : qt("Download " + listed.family)});
  }
  add_separator();
  if (by_hub_name_) add({"Another name on Hugging Face…", from_hub});
  add({"From a file…", from_file, by_hub_name_ ? qt("Open " + join_families(&Family::files, ", or ")) : ""});
  if (!settings_.empty())
    add({"Input settings…", other_settings, "How a network file wants its pixels, and what its outputs mean"});
  if (!chosen_.empty()) select(qt(model_title(chosen_)), chosen_.text);
}

void NetworkPicker::present(const QString& title, const ModelSpec& chosen, const ModelSpec& running,
                            const std::vector<InputSetting>& settings) {
  if (title != title_ || chosen != chosen_) {
    select(qt(model_title(chosen)), chosen.text);
    set_label(title);
  }
  title_ = title;
  chosen_ = chosen;
  running_ = running;
  settings_ = settings;
}

void NetworkPicker::pick(int item) {
  const std::string entry = name_at(item);
  select(qt(model_title(chosen_)), chosen_.text);
  ModelSpec spec;
  if (entry == from_hub) {
    const QString name = QInputDialog::getText(this, "Model", qt("A name like " + example_hub_name() + ":"));
    spec = ModelSpec(name.trimmed().toStdString());
  } else if (entry == from_file) {
    const QString filters = qt("Networks (" + join_families(&Family::file_pattern, " ") + ");;All files (*)");
    spec = ModelSpec(QFileDialog::getOpenFileName(this, objectName(), {}, filters).toStdString());
  } else if (entry == other_settings) {
    spec = ask_for_settings();
  } else {
    spec = ModelSpec(entry);
  }
  const bool cancelled = spec.empty() && !entry.empty();
  if (!cancelled) emit picked(spec);
}

ModelSpec NetworkPicker::ask_for_settings() {
  const std::vector<InputSetting> before = settings_;  // The settings may change while the dialog is open.
  const std::string name = running_.name;
  ModelSettings settings = running_.settings;
  FormDialog dialog("Input settings", this);
  std::vector<std::function<QString()>> values;
  for (const InputSetting& setting : before) {
    QWidget* field = nullptr;
    if (setting.choices.empty()) {
      auto* line = new QLineEdit(qt(setting.value));
      values.emplace_back([line] { return line->text(); });
      field = line;
    } else {
      auto* list = new QComboBox;
      for (const std::string& choice : setting.choices) list->addItem(qt(choice));
      if (list->findText(qt(setting.value)) < 0) list->addItem(qt(setting.value));
      list->setCurrentText(qt(setting.value));
      values.emplace_back([list] { return list->currentText(); });
      field = list;
    }
    field->setObjectName(qt(setting.key));
    auto* help = new QLabel(qt(setting.help));
    help->setObjectName("muted");
    dialog.form->addRow(qt(setting.key + (setting.assumed ? " (assumed)" : "")), field);
    dialog.form->addRow("", help);
  }
  if (!dialog.ask()) return {};
  for (size_t i = 0; i < before.size(); ++i) {
    const std::string value = values[i]().trimmed().toStdString();
    if (value != before[i].value) settings[before[i].key] = value;
    if (value.empty()) settings.erase(before[i].key);
  }
  return ModelSpec::of(name, settings);
}

}  // namespace posescope
