#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ladle::db::mysql {

/// A set of the transactions in a binary log: for each source, some numbers.
class BinlogPosition {
 public:
  enum class Form : uint8_t {
    kGtids,    // MySQL's. A source is a UUID, with a colon and a tag if it has one.
    kDomains,  // MariaDB's. A source is a domain, which has all numbers up to its last.
    kFile,     // The one source is the server's UUID, which has every byte up to an offset.
  };

  /// These three take the server's own texts, and all four throw a data Error for any other.
  static BinlogPosition of_gtids(std::string_view executed);
  static BinlogPosition of_domains(std::string_view last_gtids);
  static BinlogPosition of_file(const std::string& server, std::string_view file, uint64_t offset);
  static BinlogPosition of_text(std::string_view text);
  std::string text() const;

  Form form() const { return form_; }
  /// What a dump takes: a set in MySQL's encoding, or MariaDB's list.
  std::string encoded_gtids() const;
  std::string last_gtids() const;
  /// For kFile.
  const std::string& server() const { return sources_.begin()->first; }
  std::string file() const;
  uint64_t offset() const;

  void add(const std::string& source, uint64_t number);
  bool covers(const BinlogPosition& other) const;
  /// Both are for two of one form.
  void unite(const BinlogPosition& other);
  void intersect(const BinlogPosition& other);

 private:
  struct Numbers {
    /// In order, and apart. Both ends belong to each.
    std::vector<std::pair<uint64_t, uint64_t>> ranges;
    /// Of the last: the id of its server under kDomains, and the start of its file's name under kFile.
    std::string note;

    void add(uint64_t first, uint64_t last);
    uint64_t last() const { return ranges.empty() ? 0 : ranges.back().second; }
  };

  Form form_ = Form::kGtids;
  std::map<std::string, Numbers> sources_;
};

}  // namespace ladle::db::mysql
