#include "core/log.h"

#include <fmt/chrono.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <chrono>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "core/log_layout.h"
#include "core/secret.h"
#include "core/strings.h"

namespace ladle::log {
namespace {

constexpr std::string_view kOurLogger = "ladle.Ladle";

struct State {
  State() { logger.set_pattern("%v"); }
  spdlog::logger logger{"ladle", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  Style style = Style::kPlain;
  bool json = false;
};

State& state() {
  static State instance;
  return instance;
}

// Servers break their messages over lines, and names may hold anything, terminal escapes included.
std::string one_line(std::string_view message) {
  std::string line;
  for (const char c : trim(message)) {
    if (static_cast<unsigned char>(c) >= ' ') {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line;
}

void write_json(spdlog::level::level_enum level, std::string_view logger, std::string_view message) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const nlohmann::ordered_json line{{"time", fmt::format("{:%FT%T}Z", now)},
                                    {"level", spdlog::level::to_string_view(level).data()},
                                    {"logger", logger},
                                    {"message", trim(message)}};
  state().logger.log(level, "{}", line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void write(spdlog::level::level_enum level, std::string_view sqoop_level, std::string_view logger,
           std::string_view plain_prefix, std::string_view message) {
  if (is_json()) {
    write_json(level, logger, message);
  } else if (style() == Style::kSqoop) {
    state().logger.log(level, "{} {}: {}", sqoop_level, logger, one_line(message));
  } else {
    state().logger.log(level, "{}{}", plain_prefix, one_line(message));
  }
}

}  // namespace

void configure(Style style, bool verbose) {
  state().style = style;
  state().logger.set_pattern(style == Style::kSqoop && !is_json() ? "%C/%m/%d %H:%M:%S %v" : "%v");
  state().logger.set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}

Style style() { return state().style; }

void use_json() {
  state().json = true;
  state().logger.set_pattern("%v");
}

void use_standard_output() {
  state().logger.sinks() = {std::make_shared<spdlog::sinks::stdout_sink_mt>()};
  configure(style(), state().logger.should_log(spdlog::level::debug));
}

bool is_json() { return state().json; }

void error(std::string_view logger, std::string_view message) {
  write(spdlog::level::err, "ERROR", logger, "ladle: error: ", redact(message));
}

void warning(std::string_view message) {
  write(spdlog::level::warn, "WARN", kOurLogger, "ladle: warning: ", redact(message));
}

void note(std::string_view message) { write(spdlog::level::info, "INFO", kOurLogger, "", redact(message)); }

void debug(std::string_view message) {
  if (state().logger.should_log(spdlog::level::debug)) {
    write(spdlog::level::debug, "DEBUG", kOurLogger, "ladle: debug: ", redact(message));
  }
}

void sqoop_line(std::string_view logger, std::string_view message) {
  if (style() != Style::kSqoop) return;
  is_json() ? write_json(spdlog::level::info, logger, message) : state().logger.info("INFO {}: {}", logger, message);
}

void or_warn(std::string_view consequence, const std::function<void()>& step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    warning(fmt::format("{} {}", error.what(), consequence));
  }
}

}  // namespace ladle::log
