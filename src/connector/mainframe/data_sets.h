#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "storage/ftp/client.h"

namespace ladle::mainframe {

enum class Organization : uint8_t { kPartitioned, kSequential, kGenerations };

struct Spec {
  ftp::Server server;
  std::string data_set;
  Organization organization = Organization::kPartitioned;
  std::vector<std::string> commands;
  bool is_binary = false;
  /// Of the text that the server sends; empty for UTF-8.
  std::string encoding;
};

/// The files that a data set stands for: its members, itself, or its last generation. Thread-safe.
class DataSets {
 public:
  /// Throws a usage Error if there are none.
  DataSets(const Spec& spec, int connections, const std::stop_token& stop);

  const std::vector<std::string>& names() const { return names_; }
  /// As z/OS spells it, such as SALES.DAILY(MONDAY).
  std::string full_name(const std::string& name) const;

  /// Returns once the server has confirmed that it sent all of it.
  void fetch(const std::string& name, const std::function<void(std::string_view)>& receive,
             const std::stop_token& stop);

 private:
  void perform(std::string_view action, const std::string& subject, ftp::Request request);
  /// Logs the server's first reply to each of the user's commands.
  void overhear(std::string_view command, std::string_view reply);
  void list(const std::stop_token& stop);

  const Spec& spec_;
  /// What the server takes for a folder.
  std::string prefix_;
  ftp::Client client_;
  bool has_members_ = false;
  std::vector<std::string> names_;
  std::mutex mutex_;
  std::set<std::string> answered_;
};

}  // namespace ladle::mainframe
