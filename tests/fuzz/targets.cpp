#include "targets.h"

#include <stdexcept>

#include "core/error.h"
#include "types/convert.h"
#include "types/utf8.h"

namespace ladle::fuzz {

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const auto some : {command_targets(), file_targets(), log_targets(), page_targets(), wire_targets()})
    targets.append_range(some);
  return targets;
}

bool accepts(const Target& target, std::string_view input) {
  try {
    target.parse(input);
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
    return false;
  }
}

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

size_t take_choice(std::string_view& input, size_t choices) {
  if (input.empty()) return 0;
  const auto byte = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return byte % choices;
}

void consume(const Schema& schema, const Batch& batch) {
  require(batch.columns.size() == schema.size(), "a batch has the columns of its schema");
  LossLog losses;
  for (size_t i = 0; i < schema.size(); ++i) {
    const Array& values = batch.columns[i];
    require(values.size() == batch.rows, "each column has a value for each row");
    const Array text = make_printer(schema[i], Zone())(values, {.log = &losses, .column = i});
    for (int64_t row = 0; row < batch.rows && schema[i].kind == Kind::kString; ++row)
      require(is_utf8(text.bytes(row)), "strings are UTF-8");
  }
}

}  // namespace ladle::fuzz
