#pragma once

#include <string>
#include <vector>

namespace ladle::cli {

/// The words in the contents of an options file: one to a line. `path` is for messages, which never repeat a line.
std::vector<std::string> parse_options_file(std::string_view contents, const std::string& path);

/// `words` with each `--options-file FILE` replaced by the file's words.
std::vector<std::string> expand_options_files(const std::vector<std::string>& words);

/// Words that each end in a NUL, from a program that must keep them off the command line.
std::vector<std::string> words_on_standard_input();

}  // namespace ladle::cli
