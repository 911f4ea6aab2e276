#pragma once

#include <functional>
#include <vector>

#include "base/output_file.h"

namespace posescope {

/// An output set is many files in a folder that make one result. They wait in the folder PREFIXpartial until the job
/// ends whole, so that they are never taken for a whole result or mixed with an older one. If their folder doesn't
/// exist yet, they wait beside it, in FOLDER.PREFIXpartial.
class OutputSet {
 public:
  /// Says what becomes of older files that the new result has no successor for.
  enum class Stale {
    removed,
    set_aside,  // They go to PREFIXprevious, since only their names suggest that they are ours.
  };

  /// Lists the files of an older result. It is asked at the end, since another job may write one meanwhile.
  using ListOlder = std::function<std::vector<fs::path>()>;

  OutputSet(fs::path folder, std::string prefix, ListOlder list_older, Stale stale);
  OutputSet(const OutputSet&) = delete;
  OutputSet& operator=(const OutputSet&) = delete;
  ~OutputSet();

  /// Returns where to write the file of this name.
  fs::path place(const fs::path& file) const { return waiting_ / file.filename(); }

  /// Returns a line that says where things are, if any are not under their own names.
  std::string commit(Ending ending);

 private:
  fs::path folder_, waiting_;
  std::string prefix_;
  ListOlder list_older_;
  Stale stale_;
};

}  // namespace posescope
