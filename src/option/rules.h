#pragma once

#include <initializer_list>
#include <string_view>

#include "option/arguments.h"

namespace ladle {

/// Throws a usage Error unless the options keep to what their declarations exclude, need and allow.
void check_declared_rules(const Arguments& arguments);

/// These throw a usage Error too. `purpose` completes "... is required for", and `why` "--OPTION cannot be used".
void require_option(const Arguments& arguments, std::string_view purpose,
                    std::initializer_list<std::string_view> alternatives);
void refuse_options(const Arguments& arguments, std::initializer_list<std::string_view> options, std::string_view why);
void refuse_together(const Arguments& arguments, std::string_view option, std::string_view other);

}  // namespace ladle
