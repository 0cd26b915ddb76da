#pragma once

#include <array>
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
#include <variant>
#include <vector>

#include "core/properties.h"
#include "core/secret.h"
#include "storage/file_system.h"

/// Values as bytes, on their way between a job and its tasks. Both ends are the same build of the program, so a struct
/// is just its fields in order. They are found by reflection: one that is added travels too.
namespace ladle {

struct Packed {
  std::string bytes;
  /// The bytes refer to these by their number, since only a runner knows how another process reaches them.
  std::vector<Location> locations;
};

class Packer {
 public:
  Packed take() { return std::move(packed_); }

  void put(const std::string& text);
  void put(const Secret& secret) { put(secret.reveal()); }
  void put(const Properties& properties) { put(properties.entries()); }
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

  template <class... Types>
  void put(const std::variant<Types...>& value) {
    put(value.index());
    std::visit([this](const auto& held) { this->put(held); }, value);
  }

  template <size_t kSize>
  void put(const std::bitset<kSize>& bits) {
    put(bits.to_ullong());
  }

  template <class T, size_t kSize>
  void put(const std::array<T, kSize>& items) {
    for (const T& item : items) put(item);
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      packed_.bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else {
      boost::pfr::for_each_field(value, [this](const auto& field) { this->put(field); });
    }
  }

 private:
  Packed packed_;
};

class Unpacker {
 public:
  /// `packed` must outlive it.
  explicit Unpacker(const Packed& packed) : rest_(packed.bytes), locations_(packed.locations) {}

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

  template <class... Types>
  void get(std::variant<Types...>& value) {
    const auto index = next<size_t>();
    size_t each = 0;
    ((each++ == index ? void(value = next<Types>()) : void()), ...);
  }

  template <size_t kSize>
  void get(std::bitset<kSize>& bits) {
    bits = next<unsigned long long>();
  }

  template <class T, size_t kSize>
  void get(std::array<T, kSize>& items) {
    for (T& item : items) get(item);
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
  const std::vector<Location>& locations_;
};

template <class T>
Packed pack(const T& value) {
  Packer packer;
  packer.put(value);
  return packer.take();
}

/// Throws an internal Error if the bytes end too soon.
template <class T>
T unpack(const Packed& packed) {
  return Unpacker(packed).next<T>();
}

}  // namespace ladle
