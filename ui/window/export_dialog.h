#pragma once

#include <QComboBox>
#include <QDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

#include "state/document.h"

namespace posescope {

/// Holds what the user wants exported.
struct ExportChoice {
  Output output;                // For several sources, the path is their folder, or "" for beside each.
  std::optional<int> person{};  // Without one, everybody is exported.
  FrameRange range{};
  std::optional<size_t> only_lane{};
};

/// Suggests a path in this folder, or else beside the source, and never a name that is taken.
fs::path suggested_path(const SourceSpec& source, const std::string& suffix, const std::string& extension,
                        const fs::path& folder = {});

/// Returns what follows the source's name in that of an export, such as "-angles".
std::string export_suffix(const Format& format);

/// Asks what to export, for whom, over which range, of which lanes, and where to.
class ExportDialog : public QDialog {
  Q_OBJECT

 public:
  struct Options {
    std::vector<SourceSpec> sources;  // With several, the document has no part in the export.
    std::vector<LaneSpec> lanes;
    std::string format;  // This one is offered first.
    std::optional<int> selected{};
    bool shows_one_lane = false;
  };

  ExportDialog(const Document& document, Options options, QWidget* window);

  ExportChoice choice() const;

  /// Asks before a file is replaced.
  void accept() override;

 private:
  bool is_batch() const { return options_.sources.size() > 1; }
  const Format& format() const;
  fs::path suggestion() const;
  void list_formats();
  void list_people();
  void list_ranges();
  void list_lanes();
  void suggest_path();
  void browse();

  const Document& document_;
  const Options options_;
  const std::vector<Format> formats_;
  QFormLayout* form_ = new QFormLayout(this);
  QComboBox *what_ = new QComboBox, *who_ = new QComboBox, *range_ = new QComboBox, *lanes_ = new QComboBox;
  QLabel* explanation_ = new QLabel;
  QLineEdit* path_ = new QLineEdit;
};

}  // namespace posescope
