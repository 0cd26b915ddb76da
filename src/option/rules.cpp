#include "option/rules.h"

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "option/values.h"

namespace ladle {

void check_declared_rules(const Arguments& arguments) {
  std::vector<const Option*> present;
  for (const Option& option : arguments.declared()) {
    if (!arguments.value(option)) continue;
    present.push_back(&option);
    for (const std::string& other : split(option.excluded, ' ')) refuse_together(arguments, option.name, other);
  }
  for (const Option* option : present) {
    for (const std::string& other : split(option->needed, ' ')) {
      if (!arguments.has(other)) fail(ErrorKind::kUsage, "--{} needs --{}.", option->name, other);
    }
    const std::vector<std::string> choices = split(option->choices, ' ');
    if (const std::string given = arguments.text(option->name);
        !choices.empty() && !std::ranges::contains(choices, given))
      fail(ErrorKind::kUsage, "--{} takes {}, not '{}'.", option->name, join(choices, " or "), given);
    if (option->is_number()) arguments.integer(option->name);
    if (option->is_mapping()) parse_mapping(arguments.text(option->name), option->name);
  }
}

void require_option(const Arguments& arguments, std::string_view purpose,
                    std::initializer_list<std::string_view> alternatives) {
  std::vector<std::string> names;
  for (const std::string_view option : alternatives) {
    if (!trim(arguments.text(option)).empty()) return;
    names.push_back(fmt::format("--{}", option));
  }
  fail(ErrorKind::kUsage, "{} is required for {}.", join(names, " or "), purpose);
}

void refuse_options(const Arguments& arguments, std::initializer_list<std::string_view> options, std::string_view why) {
  for (const std::string_view option : options) {
    if (arguments.has(option)) fail(ErrorKind::kUsage, "--{} cannot be used {}.", option, why);
  }
}

void refuse_together(const Arguments& arguments, std::string_view option, std::string_view other) {
  if (arguments.has(option) && arguments.has(other))
    fail(ErrorKind::kUsage, "--{} and --{} cannot be used together.", option, other);
}

}  // namespace ladle
