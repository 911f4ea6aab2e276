#pragma once

#include <QTimer>

#include "live/jobs.h"
#include "live/session.h"
#include "offline/track_table.h"
#include "state/view_state.h"

namespace posescope {

/// Keeps an analysis of the video that plays, by its first lane, and puts its people in place of the live ones. For a
/// camera or stream it keeps the recent past.
class Document : public QObject {
  Q_OBJECT

 public:
  /// Holds all that it takes to save the results, even once another source plays.
  struct Work {
    SessionView view;
    std::shared_ptr<const Analysis> analysis;
    std::vector<Correction> corrections;
  };

  Document(Session& session, ViewState& state);

  /// Starts anew if the source, the first lane or the smoothing has changed.
  void sync(const SessionView& live);

  /// Returns the view with the ids of the analysis. Unless `live_poses` are wanted, the first lane also gets its poses.
  SessionView shown(SessionView view, bool live_poses = false);

  const TrackTable& tracks() const { return tracks_; }
  const Analysis::Status& status() const { return status_; }
  bool has_analysis() const { return analysis_ != nullptr; }
  bool busy() const { return analysis_ && !status_.ended; }

  /// Returns the frame that the first lane shows, numbered as in the clip.
  const Frame& now() const { return now_; }

  /// Returns the id of whoever is selected, or else of whoever is seen longest, if there is anybody.
  std::optional<int> person() const;

  void correct(Correction correction);
  void undo();
  void redo();

  Work work() const { return {view_, analysis_, tracks_.corrections()}; }
  bool has_unsaved_corrections() const { return tracks_.corrections() != saved_; }
  void mark_saved(const Work& work);

 signals:
  void changed();
  void said(const QString& message);

  /// These corrections no longer apply, and were not saved.
  void left_unsaved(const posescope::Document::Work& work);

 private:
  struct Subject {
    int64_t source_number = 0;
    std::optional<LaneSpec> lane;
    bool smooth = false;

    bool operator==(const Subject&) const = default;
  };
  struct Adopted {
    std::shared_ptr<const Result> live, with_ids, with_poses;
    bool analysed = false;
  };

  void start(const SessionView& view, bool keep_corrections);
  void take_news();
  void remember_live(const std::shared_ptr<const Result>& result);
  Adopted adopt(const std::shared_ptr<const Result>& live, bool main);
  void corrected();

  Session& session_;
  ViewState& state_;
  Subject subject_;
  SessionView view_;
  std::shared_ptr<Analysis> analysis_;
  Analysis::Status status_;
  TrackTable tracks_;
  Frame now_;
  std::vector<Correction> saved_;
  std::array<Adopted, most_lanes> adopted_;
  std::shared_ptr<const Result> remembered_;
  QTimer news_;
  CancelToken job_;
  Jobs jobs_;
};

}  // namespace posescope
