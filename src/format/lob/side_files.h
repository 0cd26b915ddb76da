#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "format/lob/lob_file.h"
#include "types/array.h"

/// Moves the values of columns with `is_lob` between batches and the LobFiles beside a directory's data files.
namespace ladle::lob {

inline constexpr std::string_view kFolder = "_lob";

/// For one task.
class Spiller {
 public:
  using Create = std::function<std::unique_ptr<OutputFile>(const std::string& name)>;

  /// `create` makes a file below the directory. It is called when the first object is too large, with a name that no
  /// other run gives, so that references stay valid when files are appended to a directory.
  Spiller(Schema stored, int64_t inline_limit, int task, Create create);

  /// `batch` with references in place of the objects above the limit.
  Batch spill(Batch batch);
  /// Returns the bytes written.
  int64_t close() { return writer_ ? writer_->close() : 0; }

  /// Treats every binary column as one of large objects, with this limit at most. Returns the columns as they then are.
  const Schema& spill_any_above(int64_t longest);

 private:
  Reference add(std::string_view object);

  Schema stored_;
  std::vector<int64_t> limits_;
  int task_;
  Create create_;
  std::optional<LobFileWriter> writer_;
};

/// For one thread's reading of the files in one directory.
class Resolver {
 public:
  Resolver(Schema stored, Location directory) : stored_(std::move(stored)), directory_(std::move(directory)) {}

  /// Hands `batch` on with the objects in place of their references, in as many pieces as keep each small. `handler`
  /// also gets the row of `batch` that each piece starts at.
  void resolve(const Batch& batch, const std::function<void(Batch, int64_t first_row)>& handler);

 private:
  std::string path_of(const std::string& name) const;
  bool is_there(const std::string& name) const;
  LobFileReader& open(const std::string& name);
  Array with_objects(const Column& column, const Array& values);

  Schema stored_;
  Location directory_;
  std::string open_name_;
  std::optional<LobFileReader> reader_;
};

}  // namespace ladle::lob
