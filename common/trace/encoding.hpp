#pragma once

// A trace file is kMagic, a version byte, then records: a tag byte, the record's index in its
// table, and its fields. Integers are LEB128; strings and lists start with their length.

#include <stdexcept>
#include <string_view>

#include "trace/fields.hpp"

namespace overlap::format {

inline constexpr std::string_view kMagic = "OVERLAP-TRACE\n";
inline constexpr char kVersion = 1;

template <class T>
inline constexpr bool kIsList = false;
template <class T>
inline constexpr bool kIsList<std::vector<T>> = true;

/// Integers are stored plus one, so that kNone and kNever take one byte.
template <class T>
void encode(std::string& out, const T& value) {
  if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
    out += static_cast<char>(value);
  } else if constexpr (std::is_integral_v<T>) {
    auto rest = static_cast<std::make_unsigned_t<T>>(value) + 1U;
    for (; rest >= 0x80; rest >>= 7) out += static_cast<char>(rest | 0x80);
    out += static_cast<char>(rest);
  } else if constexpr (std::is_same_v<T, std::string>) {
    encode(out, value.size());
    out += value;
  } else if constexpr (kIsList<T>) {
    encode(out, value.size());
    for (const auto& element : value) encode(out, element);
  } else {
    std::apply([&](const auto&... field) { (encode(out, field), ...); }, fields(value));
  }
}

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  unsigned char byte() { return static_cast<unsigned char>(take(1)[0]); }

  template <class T>
  void decode(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = byte() != 0;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(byte());
      if (value > last_value(value)) throw std::runtime_error("a record is of an unknown kind");
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(integer() - 1);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take(integer() - 1);
    } else if constexpr (kIsList<T>) {
      // Grown as it is read, so that a false length costs no memory.
      value.clear();
      for (auto left = integer() - 1; left > 0; --left) decode(value.emplace_back());
    } else {
      std::apply([this](auto&... field) { (this->decode(field), ...); }, fields(value));
    }
  }

 private:
  std::string_view take(std::uint64_t bytes) {
    if (bytes > rest_.size()) throw std::runtime_error("it ends inside a record");
    const auto taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  std::uint64_t integer() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = byte();
      value |= (part & 0x7f) << shift;
      if (part < 0x80) return value;
    }
    throw std::runtime_error("a number is too long");
  }

  std::string_view rest_;
};

/// The tag of the part of a Trace that holds a Record.
template <class Record, std::size_t position = 0>
constexpr unsigned char tag_of() {
  using Parts = decltype(fields(std::declval<Trace&>()));
  using Part = std::remove_reference_t<std::tuple_element_t<position, Parts>>;
  if constexpr (std::is_same_v<Part, Record> || std::is_same_v<Part, std::vector<Record>>) {
    return position + 1;
  } else {
    return tag_of<Record, position + 1>();
  }
}

template <class Record>
void encode_record(std::string& out, Index index, const Record& record) {
  out += static_cast<char>(tag_of<Record>());
  encode(out, index);
  encode(out, record);
}

}  // namespace overlap::format
