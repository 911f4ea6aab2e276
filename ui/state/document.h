#pragma once

#include <QTimer>

#include "live/session.h"
#include "offline/track_table.h"
#include "state/journal.h"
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
  /// Returns the id of whoever is selected, or else of whoever moves most, if there is anybody.
  std::optional<int> person() const;

  // Those that return a bool return false if the user cancels. The corrections stay until what replaces them works, so
  // a source or a model that fails to load changes nothing.
  bool open(const SourceSpec& source, OpenOptions options = {});
  bool change_lane(size_t index, const LaneSpec& spec);
  void change_lanes(const std::function<void(LaneSpec&)>& change);
  void remove_lane(size_t index);
  bool may_drop_work();

  void correct(Correction correction);
  void undo();
  void redo();
  bool has_unsaved_corrections() const { return analysis_ && tracks_.corrections() != saved_; }
  const FrameRange& range() const { return range_; }
  Period period() const { return tracks_.period_of(range_.first, range_.last); }
  /// Notes that the document as it is now has been saved in this file.
  void mark_saved(const fs::path& path);
  /// Notes that the results that are open are the user's own work, which Save may write over.
  void own_its_file() { owns_its_file_ = true; }
  /// Returns the file that Save writes, or "" if there is none yet, or something else has changed it since.
  fs::path file() const;

  /// Returns the corrections that no file has, and what they apply to.
  UnsavedWork unsaved_work() const;
  /// Opens the source of that work, analyses it as before, and then makes the corrections again.
  void restore(const UnsavedWork& work);
  bool is_restoring() const { return restoring_.has_value(); }

 signals:
  void changed();
  void said(const QString& message);
  /// The document is now of another analysis or source.
  void started();
  /// What `unsaved_work` returns may have changed.
  void work_changed();
  void saved(const QString& path);
  void restored();
  /// The user asks to be offered a better model than the built-in one.
  void better_model_wanted();

 private:
  void start(const SessionView& view, std::shared_ptr<Analysis> analysis);
  void take_news();
  void measure_scale();
  void remember_live(const SessionView& view);
  void corrected();
  bool may_change_lane(size_t index);
  void finish_restoring();
  void track_with(const TrackerOptions& tracking);

  Session& session_;
  ViewState& state_;
  int64_t source_number_ = 0;
  std::shared_ptr<Analysis> analysis_;
  Analysis::Status status_;
  TrackTable tracks_;
  Frame now_;
  bool smooth_ = true, owns_its_file_ = false;
  bool outlasts_its_lane_ = false;  // The session holds the analysis for its corrections, though the lane is gone.
  FrameRange range_;
  std::vector<Correction> saved_;
  UnsavedWork origin_, last_save_;  // These say, without corrections, what was opened and what was last saved.
  std::optional<UnsavedWork> restoring_;
  const TrackerOptions usual_tracking_;
  std::shared_ptr<const Result> remembered_;
  QTimer news_;
};

}  // namespace posescope
