#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ladle {

/// The ways in which a value can fail to fit its destination, and the two in which a whole row can be left out.
/// kInvalid has no lossy form, and so cannot be allowed.
enum class Loss : uint8_t {
  kDelimiters,
  kNullText,
  kTinyint1,
  kZeroDates,
  kPrecision,
  kRange,
  kMissingFields,
  kLateRows,
  kSkippedRows,
  kInvalid
};

inline constexpr std::array<std::string_view, 9> kLossNames = {"delimiters",     "null-text", "tinyint1",
                                                               "zero-dates",     "precision", "range",
                                                               "missing-fields", "late-rows", "skipped-rows"};
inline std::string_view name_of(Loss loss) { return kLossNames.at(std::to_underlying(loss)); }
/// The sentence that names the way to accept a loss, with a space before it. Empty for Loss::kInvalid.
std::string consent_to(Loss loss, std::string_view option = "--allow-loss");

/// A bit for each kind, and then one for the misfits of any kind that are `as_in_sqoop`.
using AllowedLosses = std::bitset<kLossNames.size() + 1>;

inline bool allows(const AllowedLosses& allowed, Loss loss) {
  return loss != Loss::kInvalid && allowed.test(std::to_underlying(loss));
}
inline bool allows_what_sqoop_did(const AllowedLosses& allowed) { return allowed.test(kLossNames.size()); }

/// What `--allow-loss all` stands for. A record that is cut short is more likely damaged than meant so.
inline constexpr AllowedLosses kAllLosses =
    ~AllowedLosses().set(std::to_underlying(Loss::kMissingFields)).set(kLossNames.size());

/// Reads the value of --allow-loss.
AllowedLosses parse_allowed_losses(std::string_view list);

inline constexpr std::string_view kMapToString = "--map-column-java {}=String";
inline constexpr std::string_view kMapToBytes = "--map-column-java {}=org.apache.hadoop.io.BytesWritable";

/// Why a value does not fit. The texts must outlive the job.
struct Misfit {
  Loss loss;
  /// Completes "the value ...". Empty if the fault is the whole record's.
  std::string_view problem;
  /// The options that would keep the value, with {} for the column's name.
  std::string_view remedy = kMapToString;
  /// An option of the user's asks for this very loss, so it is only counted.
  bool requested = false;
  /// Sqoop went on with such a value, and made the same of it.
  bool as_in_sqoop = false;

  constexpr Misfit requested_if(bool asked) const { return {loss, problem, remedy, asked, as_in_sqoop}; }
  constexpr Misfit as_in_sqoop_if(bool did) const { return {loss, problem, remedy, requested, did}; }
};

/// How many values were lost, by column index and kind.
using LossCounts = std::map<std::pair<size_t, Loss>, int64_t>;

/// Collects the misfits that one thread meets. Code that meets one reports it and goes on with the lossy value, so that
/// inner loops never throw; whoever holds the batch, and so knows the row's key, then checks `refused`.
class LossLog {
 public:
  struct Refusal {
    size_t column;
    int64_t row;  // Within the batch.
    Misfit misfit;
    /// If set, whole sentences that say what is wrong, in place of the misfit's problem and remedy.
    std::string detail;
  };

  /// Only the first `columns` are written anywhere, so nothing of the others can be lost.
  explicit LossLog(AllowedLosses allowed = {}, size_t columns = SIZE_MAX) : allowed_(allowed), columns_(columns) {}

  bool allows(const Misfit& misfit) const {
    return ladle::allows(allowed_, misfit.loss) || (misfit.as_in_sqoop && allows_what_sqoop_did(allowed_));
  }
  [[gnu::cold]] void report(size_t column, int64_t row, const Misfit& misfit, std::string detail = {});

  /// The earliest misfit that is neither allowed nor requested.
  std::optional<Refusal> refused() const;
  /// All such misfits, earliest first. The log forgets them.
  std::vector<Refusal> take_refusals();
  const LossCounts& counts() const { return counts_; }

  /// An empty log with the same rules, for code that numbers the columns in another way.
  LossLog apart() const { return LossLog(allowed_); }
  /// Moves all that `other` has into this one. `columns` gives the number here for each of its own.
  void take_from(LossLog& other, std::span<const size_t> columns);
  void add(const LossCounts& counts);

 private:
  AllowedLosses allowed_;
  size_t columns_;
  std::vector<Refusal> refused_;
  LossCounts counts_;
};

/// A LossLog as the code for one column sees it.
struct ColumnLosses {
  LossLog* log;
  size_t column;

  void report(int64_t row, const Misfit& misfit) const { log->report(column, row, misfit); }
  /// Reports a value that has no lossy form but NULL.
  std::nullopt_t drop(int64_t row, const Misfit& misfit) const {
    report(row, misfit);
    return std::nullopt;
  }
};

}  // namespace ladle
