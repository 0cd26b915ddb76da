#pragma once

#include <memory>
#include <string>

#include "engine/source.h"

namespace ladle {

/// For --resume: a source that keeps a copy of each range that it has finished in $LADLE_HOME, and gives those of an
/// earlier run in place of reading them again. It is for one task in this process.
class ResumingSource : public Source {
 public:
  /// `source` must outlive it, and have ranges that last. `job` is the same text in each run, and in no other job's.
  static std::unique_ptr<ResumingSource> over(Source& source, const std::string& job);

  /// After the reading: a sentence about the rows of an earlier moment, or nothing if there were none.
  virtual std::string remark() const = 0;
  /// The next run will read everything.
  virtual void forget() = 0;
};

}  // namespace ladle
