#pragma once

#include "option/arguments.h"

/// What a site has set up for all its Sqoop jobs.
namespace ladle {

/// Runs sqoop-env.sh, if there is one, and takes over the variables that it sets. Call it before starting any thread.
void load_sqoop_environment();

/// Gives `arguments` the properties of the site's XML files and of -conf. A file of -conf need not exist if `lenient`.
void add_site_properties(Arguments& arguments, bool lenient);

}  // namespace ladle
