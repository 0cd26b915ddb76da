#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "sqoop2/model.h"

/// The server does whatever could crash, hang or grow in a process of its own, `ladle server task`. Their only tie is a
/// socket, so that no secret is in an argument or a variable, and each notices at once when the other dies.
namespace ladle::server {

/// Lines of JSON over a socket, which it owns. One thread may send while another receives.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// What the other end is no longer there to take is dropped.
  void send(const sqoop2::Json& message) const;
  /// Nothing if none came within `wait`, or if the other end has closed.
  std::optional<sqoop2::Json> receive(std::chrono::milliseconds wait);
  bool is_closed() const { return closed_; }

 private:
  int socket_;
  std::string received_;
  bool closed_ = false;
};

/// The server's side. Destroying it kills a process that is still there.
class TaskProcess {
 public:
  TaskProcess();
  TaskProcess(const TaskProcess&) = delete;
  TaskProcess& operator=(const TaskProcess&) = delete;
  ~TaskProcess();

  Channel& channel() { return channel_; }
  /// With the processes that it started.
  void kill() const;
  /// Returns how it ended, to complete "the process ...".
  std::string wait();

 private:
  pid_t id_ = 0;
  Channel channel_;
};

}  // namespace ladle::server
