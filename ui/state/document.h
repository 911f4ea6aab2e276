#pragma once

#include <QTimer>

#include "live/session.h"
#include "offline/track_table.h"
#include "state/jobs.h"
#include "state/journal.h"
#include "state/view_state.h"

namespace posescope {

/// A document is the user's work on the video that plays: an analysis of it, and the corrections to that. For a camera
/// or stream it keeps the recent past. It asks before it drops corrections.
class Document : public QObject {
  Q_OBJECT

 public:
  Document(Session& session, ViewState& state);

  /// This is asked before unsaved corrections are given up, and returns false to cancel the change.
  std::function<bool()> confirm_dropping = [] { return true; };

  /// This tells whether the user is amid a question or a drag. Ids must not change meanwhile.
  std::function<bool()> is_user_deciding = [] { return false; };

  /// An analysis stops after this many frames.
  int64_t most_frames = INT64_MAX;

  Session& session() const { return session_; }
  /// Takes the session's news, and starts anew if it has another source.
  void sync(const SessionView& view);
  /// Sees that a video has an analysis by the first lane that works, once that has loaded. If the user would rather
  /// keep their corrections, that lane goes back to the analysis's model.
  void analyse();

  /// Takes the last poses of an analysis that has ended, now. Returns the id that this one has turned into, if any.
  std::optional<int> catch_up(std::optional<int> id = {});

  const TrackTable& tracks() const { return tracks_; }
  const Analysis::Status& status() const { return status_; }
  /// Returns the analysis of a video, or null.
  const std::shared_ptr<Analysis>& analysis() const { return analysis_; }
  bool has_analysis() const { return analysis_ != nullptr; }
  /// Tells whether the panes show the analysis. Otherwise their ids are not those of the corrections.
  bool is_shown() const { return analysis_ && shown_; }
  bool busy() const { return analysis_ && !status_.ended; }
  /// Tells whether the people on show have bodies in space, or are about to get them.
  bool has_bodies() const;
  /// Returns the frame that the first lane shows, numbered as in the clip.
  const Frame& now() const { return now_; }
  /// Returns the id of whoever is selected, or else of whoever moves most, if there is anybody.
  std::optional<int> person() const;

  /// Returns false if the user cancels. The corrections stay until the new source has opened.
  bool open(const SourceSpec& source, OpenOptions options = {});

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

  /// Tells whether that file is there, but something else has changed it.
  bool lost_its_file() const { return owns_its_file_ && fs::exists(last_save_.source) && file().empty(); }
  bool is_restoring() const { return !waiting_.empty(); }

  /// Returns the corrections that no file has, and what they apply to.
  UnsavedWork unsaved_work() const;
  /// Opens the source of that work, analyses it as before, and then makes the corrections again.
  void restore(const UnsavedWork& work);

 signals:
  void changed();
  void said(const QString& message);
  /// The document is now of another analysis or source.
  void started();
  /// What `unsaved_work` returns may have changed.
  void work_changed();
  void saved(const QString& path);
  /// Nobody is at the places of the `misfits` in this analysis.
  void restored(const std::vector<posescope::Correction>& misfits);

 private:
  void start(const SessionView& view, std::shared_ptr<Analysis> analysis);
  void start_analysis(const SessionView& view, const LaneSpec& lane, const TrackerOptions& tracking);
  bool may_drop_work() const { return !has_unsaved_corrections() || confirm_dropping(); }
  void take_news();
  void take(const Analysis::Status& status);
  void settle();
  void measure_scale();
  void remember_live(const SessionView& view);
  void corrected();
  void begin_restoring(const SessionView& view);
  void finish_restoring(Analysis::Pass pass);

  Session& session_;
  ViewState& state_;
  int64_t source_number_ = 0;
  std::shared_ptr<Analysis> analysis_;
  Analysis::Status status_;
  TrackTable tracks_;
  Frame now_;
  bool smooth_ = true, owns_its_file_ = false;
  bool shown_ = false, is_ahead_ = false;  // The frame on show may be ahead of the analysis.
  int64_t weighed_lane_ = 0;               // This live lane has been set against the analysis's.
  fs::file_time_type model_written_;
  FrameRange range_;
  std::vector<Correction> saved_;
  UnsavedWork origin_, last_save_;        // These say, without corrections, what was opened and what was last saved.
  std::optional<UnsavedWork> restoring_;  // Its source is being opened.
  std::vector<Correction> waiting_;       // These are restored once the analysis has reached them.
  Analysis::Pass waiting_pass_ = Analysis::Pass::forward;
  std::map<int, int> heirs_;  // The forward pass's ids have turned into these.
  std::shared_ptr<const Result> remembered_;
  QTimer news_;
  Jobs jobs_;
};

}  // namespace posescope
