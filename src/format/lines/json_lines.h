#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/compressed_stream.h"
#include "types/array.h"
#include "types/loss.h"

namespace ladle::lines {

/// Takes a file of JSON objects, one on each line, apart into columns. Blank lines are passed over. For one thread.
class JsonLines {
 public:
  /// Throws a data Error for a file that is plainly of another kind. `path` is for messages.
  JsonLines(ByteSource& source, std::string path);
  ~JsonLines();

  /// Before `next`: whether there is any line, and the members of the first.
  bool is_empty() const;
  std::vector<std::string> first_names();

  /// `column_of` is asked once for each name that the file has, and gives nothing for a member to leave out.
  void expect(Schema columns, std::function<std::optional<size_t>(const std::string& name)> column_of);

  /// Values come as their text, lists and objects as JSON, and a kBinary column as the bytes of its Base64. A member
  /// that is missing is NULL. A malformed line is a row with a Loss::kInvalid misfit.
  std::optional<Batch> next(LossLog& losses);

  struct Line {
    int64_t number;
    /// Without its line feed.
    std::string_view text;
  };
  /// Those of the latest batch, until the next.
  std::span<const Line> lines() const;

  /// What a column's values have been written as, so far.
  struct Forms {
    bool strings = false;
    bool others = false;
  };
  Forms forms_of(size_t column) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ladle::lines
