#pragma once

#include <QTimer>

#include "live/session.h"
#include "offline/track_table.h"
#include "state/view_state.h"

namespace posescope {

/// A document is the user's work on the video that plays: the session's analysis of it, and the corrections to that.
/// For a camera or stream it keeps the recent past. Whatever would replace the analysis goes through the document,
/// which asks first if that would drop corrections.
class Document : public QObject {
  Q_OBJECT

 public:
  Document(Session& session, ViewState& state);

  /// This is asked before unsaved corrections are given up, and returns false to cancel the change.
  std::function<bool()> confirm_dropping = [] { return true; };

  Session& session() const { return session_; }
  /// Takes the session's news, and starts anew if it has another analysis or source.
  void sync(const SessionView& view);

  const TrackTable& tracks() const { return tracks_; }
  const Analysis::Status& status() const { return status_; }
  /// Returns the analysis of a video, or null.
  const std::shared_ptr<Analysis>& analysis() const { return analysis_; }
  bool has_analysis() const { return analysis_ != nullptr; }
  bool busy() const { return analysis_ && !status_.ended; }
  /// Returns the frame that the first lane shows, numbered as in the clip.
  const Frame& now() const { return now_; }
  /// Returns the id of whoever is selected, or else of whoever is seen longest, if there is anybody.
  std::optional<int> person() const;

  // The corrections stay until what replaces them works: a source or a model that fails to load changes nothing.
  bool open(const SourceSpec& source, OpenOptions options = {});
  void change_lane(size_t index, const LaneSpec& spec);
  void change_lanes(const std::function<void(LaneSpec&)>& change);
  void remove_lane(size_t index);
  bool may_drop_work();

  void correct(Correction correction);
  void undo();
  void redo();
  bool has_unsaved_corrections() const { return tracks_.corrections() != saved_; }
  void mark_saved(const std::vector<Correction>& corrections) { saved_ = corrections; }

 signals:
  void changed();
  void said(const QString& message);

 private:
  void start(const SessionView& view, std::shared_ptr<Analysis> analysis);
  void take_news();
  void remember_live(const SessionView& view);
  void corrected();
  bool may_change_lane(size_t index);

  Session& session_;
  ViewState& state_;
  int64_t source_number_ = 0;
  std::shared_ptr<Analysis> analysis_;
  Analysis::Status status_;
  TrackTable tracks_;
  Frame now_;
  bool smooth_ = true;
  bool outlasts_its_lane_ = false;  // The session holds the analysis for its corrections, though the lane is gone.
  std::vector<Correction> saved_;
  std::shared_ptr<const Result> remembered_;
  QTimer news_;
};

}  // namespace posescope
