#pragma once

#include <bitset>
#include <boost/pfr/core.hpp>
#include <cstring>
#include <optional>
#include <ranges>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/properties.h"
#include "core/secret.h"
#include "storage/file_system.h"

/// Values as bytes, on their way between a job and its tasks on other machines. Both ends are the same build of the
/// program, so a struct is just its fields in order. They are found by reflection: one that is added travels too.
namespace ladle {

class ParcelWriter {
 public:
  std::string take() { return std::move(bytes_); }

  void put(const std::string& text);
  void put(const Secret& secret) { put(secret.reveal()); }
  void put(const Properties& properties) { put(properties.entries()); }
  /// Throws a usage Error for a place on this machine.
  void put(const Location& location);
  void put(const std::stop_token& /*stop*/) {}

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class A, class B>
  void put(const std::pair<A, B>& pair) {
    put(pair.first);
    put(pair.second);
  }

  template <size_t kSize>
  void put(const std::bitset<kSize>& bits) {
    put(bits.to_ullong());
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else {
      boost::pfr::for_each_field(value, [this](const auto& field) { this->put(field); });
    }
  }

 private:
  std::string bytes_;
};

class ParcelReader {
 public:
  /// Locations are reached with the `site`'s properties. Both must outlive the reader.
  ParcelReader(std::string_view bytes, const Properties& site) : rest_(bytes), site_(site) {}

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  std::string_view take(size_t count);

  void get(std::string& text) { text = take(next<size_t>()); }
  void get(Secret& secret) { secret = Secret(next<std::string>()); }
  void get(Properties& properties);
  void get(Location& location);
  void get(std::stop_token& /*stop*/) {}

  template <class T>
  void get(std::optional<T>& value) {
    if (next<bool>()) value = next<T>();
  }

  template <class A, class B>
  void get(std::pair<A, B>& pair) {
    get(pair.first);
    get(pair.second);
  }

  template <size_t kSize>
  void get(std::bitset<kSize>& bits) {
    bits = next<unsigned long long>();
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      std::memcpy(&value, take(sizeof value).begin(), sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      value.clear();
      for (auto left = next<size_t>(); left > 0; --left) {
        if constexpr (requires { typename T::mapped_type; }) {
          value.insert(next<std::pair<typename T::key_type, typename T::mapped_type>>());
        } else {
          value.insert(value.end(), next<typename T::value_type>());
        }
      }
    } else {
      boost::pfr::for_each_field(value, [this](auto& field) { this->get(field); });
    }
  }

  std::string_view rest_;
  const Properties& site_;
};

template <class T>
std::string pack(const T& value) {
  ParcelWriter writer;
  writer.put(value);
  return writer.take();
}

/// Throws an internal Error if the bytes end too soon.
template <class T>
T unpack(std::string_view bytes, const Properties& site = {}) {
  return ParcelReader(bytes, site).next<T>();
}

}  // namespace ladle
