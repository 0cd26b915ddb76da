#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ladle::cli {

/// Prints rows to standard output in aligned columns, a page at a time. No value is cut, so a column grows when a later
/// page needs it to. Control characters are shown as escapes.
class RowTable {
 public:
  struct Heading {
    std::string name;
    bool align_right = false;

    bool operator==(const Heading&) const = default;
  };

  explicit RowTable(std::vector<Heading> headings);

  const std::vector<Heading>& headings() const { return headings_; }

  /// Adds the next value, row by row; nothing is NULL. A value that could be misread as NULL or padding gets quotes.
  void add(std::optional<std::string_view> value);
  /// Prints what is held back, which must be whole rows.
  void flush();

 private:
  struct Cell {
    size_t size;
    size_t width;
  };
  void keep(size_t start, size_t width);
  std::string rule() const;

  std::vector<Heading> headings_;
  std::vector<size_t> widths_;
  std::string page_;
  std::vector<Cell> cells_;
  size_t column_ = 0;
  bool heading_printed_ = false;
};

}  // namespace ladle::cli
