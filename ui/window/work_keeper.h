#pragma once

#include "window/exporter.h"

namespace posescope {

/// Holds the questions that keep the user's work from being lost, and that bring it back.
class WorkKeeper : public QObject {
  Q_OBJECT

 public:
  /// With `remember`, it keeps a journal of unsaved corrections, and notes where each video's work was saved.
  WorkKeeper(Document& document, Exporter& exporter, bool remember, QWidget* window);

  /// Offers to locate the source of results that could not be opened without it.
  void present(const PlayerStatus& player);
  bool may_close();

 signals:
  void said(const QString& message);

 private:
  /// A choice is a button's label, and what it does.
  using Choice = std::pair<QString, std::function<void()>>;

  bool ask_to_save();
  void offer(const QString& text, const std::vector<Choice>& choices, const QString& refusal);
  void keep_journal();
  void keep_misfits(const std::vector<Correction>& misfits);
  void offer_unsaved_work();
  void offer_saved_work();

  Document& document_;
  Exporter& exporter_;
  QWidget* window_;
  Journal journal_;
  std::unique_ptr<Journal> abandoned_;
  int64_t answered_attempt_ = 0, offered_source_ = 0;
};

}  // namespace posescope
