#include "capture/window.h"

namespace ladle::capture {
namespace {

constexpr size_t kWindowMemory = size_t{32} << 20;
// They are held in memory, so they must fill even the largest window before they are too many.
constexpr size_t kBytesPerTransaction = 4 << 10;

}  // namespace

Window::Window(std::span<const Rules* const> rules, bool is_secret)
    : rules_(rules), spool_(kWindowMemory, is_secret), changes_(rules.size()) {
  for (size_t i = 0; i < rules.size(); ++i) {
    if (rules[i] != nullptr) changes_[i] = std::make_unique<Changes>(*rules[i], spool_, writer_, i);
  }
}

void Window::begin(const db::Transaction& transaction) {
  latest_ = transaction;
  number_ = transactions_.size();
}

void Window::take(size_t table, db::Change change, db::Values before, db::Values after) {
  const size_t own = heard_[table];
  if (!changes_[own]) return;
  if (rules_[own]->is_history && number_ == transactions_.size()) {
    transactions_.push_back(latest_);
    bytes_ += kBytesPerTransaction;
  }
  bytes_ += changes_[own]->add(number_, change, before, after);
}

void Window::doubt(size_t table, const std::string& why) {
  if (const auto& changes = changes_[heard_[table]]) changes->doubt(number_, why);
}

}  // namespace ladle::capture
