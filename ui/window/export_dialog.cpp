#include "window/export_dialog.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QPushButton>

#include "render/curves.h"
#include "render/picture_formats.h"
#include "widgets/common/theme.h"
#include "window/message_box.h"

namespace posescope {
namespace {

/// These are the formats in the order of the list, with a line on each. An empty name is a separator.
constexpr std::array<std::pair<const char*, const char*>, 15> offered_formats{
    {{"angles", "For a spreadsheet: eleven joint angles, with a row for each frame and person."},
     {"csv", "For a spreadsheet: the place and score of each joint, in each frame."},
     {"motion", "For a spreadsheet: each joint's position and speed, in metres if there is a scale."},
     {"summary", "For a spreadsheet: ranges of motion, repetitions and jumps, with a row for each person."},
     {"", ""},
     {"figure", "The curves, their table and the repetitions: a PDF, or else a .png or .jpg."},
     {"mp4", "The video, with what the window draws on it."},
     {"curves", "The video, with one curve running under it."},
     {"png", "The last frame with what is drawn on it, or every frame if the name has %04d."},
     {"", ""},
     {"jsonl", "All the results, for posescope or a program of your own."},
     {"bvh", "One person's body in space, as a moving skeleton that Blender imports."},
     {"coco", "Keypoints in the JSON that COCO's tools score."},
     {"deeplabcut", "The CSV that DeepLabCut writes for several animals."},
     {"openpose", "A JSON file for each frame, as Pose2Sim reads them."}}};

}  // namespace

fs::path suggested_path(const SourceSpec& source, const std::string& suffix, const std::string& extension,
                        const fs::path& folder) {
  fs::path place = source.lasting_path().empty() ? fs::current_path() / source.path.filename() : source.lasting_path();
  if (!place.has_filename()) place = place.parent_path();
  std::string stem = place.stem().string();
  std::erase(stem, '%');  // In a picture's name, this could stand for the frame's number.
  return unused_name((folder.empty() ? place.parent_path() : folder) / (stem + suffix), extension);
}

std::string export_suffix(const Format& format) {
  return format.extensions[0] == "." + format.name ? "-poses" : "-" + format.name;
}

ExportDialog::ExportDialog(const Document& document, Options options, QWidget* window)
    : QDialog(window), document_(document), options_(std::move(options)), formats_(all_formats({})) {
  setWindowTitle(is_batch() ? QString("Export %1 files").arg(options_.sources.size()) : "Export");
  form_->setContentsMargins(20, 18, 20, 16);
  form_->setSpacing(10);
  form_->setSizeConstraint(QLayout::SetFixedSize);
  form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  for (const auto& [label, box] : {std::pair{"What", what_}, {"Who", who_}, {"Range", range_}, {"Lanes", lanes_}}) {
    box->setObjectName(label);
    form_->addRow(label, box);
  }
  explanation_->setObjectName("muted");
  explanation_->setMinimumWidth(540);
  form_->insertRow(1, "", explanation_);
  auto* browsing = new QPushButton("Choose…");
  browsing->setAutoDefault(false);
  auto* place = new QHBoxLayout;
  place->addWidget(path_, 1);
  place->addWidget(browsing);
  path_->setObjectName("Path");
  path_->setAccessibleName("Where to save");
  if (is_batch()) path_->setPlaceholderText("Beside each file");
  form_->addRow(is_batch() ? "Folder" : "File", place);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton("Export", QDialogButtonBox::AcceptRole)->setDefault(true);
  form_->addRow(buttons);

  list_people();
  list_ranges();
  list_formats();
  const auto follow_format = [this] {
    explanation_->setText(what_->currentData(Qt::ToolTipRole).toString());
    list_lanes();
    suggest_path();
  };
  follow_format();
  connect(what_, &QComboBox::currentIndexChanged, this, follow_format);
  connect(who_, &QComboBox::currentIndexChanged, this, &ExportDialog::suggest_path);
  connect(browsing, &QPushButton::clicked, this, &ExportDialog::browse);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

const Format& ExportDialog::format() const {
  return format_of({"", what_->currentData().toString().toStdString()}, formats_);
}

void ExportDialog::list_formats() {
  const bool has_motion = is_batch() || document_.has_analysis();
  for (const auto& [name, explanation] : offered_formats) {
    if (*name == 0) {
      what_->insertSeparator(what_->count());
    } else if (const Format offered = format_of({"", name}, formats_); has_motion || !offered.measures_motion()) {
      what_->addItem(qt(offered.title), name);
      what_->setItemData(what_->count() - 1, explanation, Qt::ToolTipRole);
    }
  }
  what_->setMaxVisibleItems(what_->count());
  what_->setCurrentIndex(std::max(0, what_->findData(qt(options_.format))));
}

void ExportDialog::list_people() {
  who_->addItem("Everybody");
  for (const auto& [id, samples] : document_.tracks().motion()) {
    if (is_batch() || !document_.has_analysis()) break;
    who_->addItem(QString("%1 · %2 to %3")
                      .arg(qt(title_of(id, document_.tracks().names())), clock_text(samples.front().time, 1),
                           clock_text(samples.back().time, 1)),
                  id);
    if (id == options_.selected) who_->setCurrentIndex(who_->count() - 1);
  }
  form_->setRowVisible(who_, who_->count() > 1);
}

void ExportDialog::list_ranges() {
  const FrameRange& range = document_.range();
  const TrackTable& tracks = document_.tracks();
  if (!is_batch() && range != FrameRange())
    range_->addItem(QString("From In to Out · %1 to %2")
                        .arg(clock_text(tracks.time_of(range.first), 1),
                             clock_text(std::min(document_.period().end, tracks.length()), 1)),
                    true);
  range_->addItem("The whole clip", false);
  form_->setRowVisible(range_, !is_batch() && document_.has_analysis());
}

/// A table of several lanes has each person several times, which is seldom what a spreadsheet's user expects.
void ExportDialog::list_lanes() {
  const Format& chosen = format();
  lanes_->clear();
  for (const LaneSpec& lane : options_.lanes) {
    lanes_->addItem(lane_title(lane), lanes_->count());
    if (chosen.measures_motion() && !is_batch()) break;  // What is measured is the analysis, which is the first lane's.
  }
  if (!chosen.one_lane && options_.lanes.size() > 1) {
    lanes_->addItem(chosen.draws ? "All, side by side" : "All");
    const bool is_table = chosen.extensions[0] == ".csv";
    if (!is_table && !options_.shows_one_lane) lanes_->setCurrentIndex(lanes_->count() - 1);
  }
  lanes_->setEnabled(lanes_->count() > 1);
}

fs::path ExportDialog::suggestion() const {
  const QVariant id = who_->currentData();
  return suggested_path(options_.sources[0],
                        (id.isValid() ? fmt::format("-person{}", id.toInt()) : "") + export_suffix(format()),
                        format().extensions[0]);
}

/// A name that the user has given stays, and only takes the new format's extension.
void ExportDialog::suggest_path() {
  if (is_batch()) return;
  if (!path_->isModified()) return path_->setText(qt(suggestion()));
  fs::path path = path_->text().toStdString();
  const auto has_extension = [&](const Format& one) { return one.has_extension_of(path); };
  if (!has_extension(format()) && std::ranges::any_of(formats_, has_extension))
    path_->setText(qt(path.replace_extension(format().extensions[0])));
  path_->setModified(true);
}

void ExportDialog::browse() {
  const QString path = is_batch() ? QFileDialog::getExistingDirectory(this, "Export to", path_->text())
                                  : QFileDialog::getSaveFileName(this, "Export to", qt(choice().output.path), {},
                                                                 nullptr, QFileDialog::DontConfirmOverwrite);
  if (path.isEmpty()) return;
  path_->setText(path);
  path_->setModified(true);
}

ExportChoice ExportDialog::choice() const {
  QString typed = path_->text().trimmed();
  if (typed == "~" || typed.startsWith("~/")) typed.replace(0, 1, QDir::homePath());
  fs::path path = typed.toStdString();
  if (!path.empty()) path = suggestion().parent_path() / path;  // A relative name starts beside the source.
  if (!is_batch()) {
    const std::vector<std::string>& extensions = format().extensions;
    std::error_code ignored;
    if (path.empty()) path = suggestion();
    if (fs::is_directory(path, ignored) && !extensions[0].empty()) path /= suggestion().filename();
    if (!format().has_extension_of(path)) path += extensions[0];
  }
  ExportChoice chosen{{path, format().name}};
  if (who_->currentData().isValid()) chosen.person = who_->currentData().toInt();
  if (range_->currentData().toBool()) chosen.range = document_.range();
  if (lanes_->currentData().isValid()) chosen.only_lane = lanes_->currentData().toInt();
  return chosen;
}

void ExportDialog::accept() {
  const fs::path path = choice().output.path, folder = is_batch() ? path : path.parent_path();
  std::error_code ignored;
  if (!folder.empty() && !fs::is_directory(folder, ignored))
    return message_box(this, "Export", "There is no folder " + qt(folder) + ".", QMessageBox::Ok)->open();
  if (!is_batch() && fs::exists(path, ignored) &&
      message_box(this, "Export", qt(path) + " exists. Replace it?", QMessageBox::Yes | QMessageBox::No)->exec() !=
          QMessageBox::Yes)
    return;
  QDialog::accept();
}

}  // namespace posescope
