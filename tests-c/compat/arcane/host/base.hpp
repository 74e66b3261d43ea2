// Stand-ins for the parts of arccore's base, collections and trace that the adapter uses.
#ifndef FERRY_TESTS_ARCANE_HOST_BASE_HPP
#define FERRY_TESTS_ARCANE_HOST_BASE_HPP

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#define ARCCORE_THROW(Type, ...) throw Type(__func__, ::Arcane::String::format(__VA_ARGS__))
#define ARCCORE_FATAL(...) ARCCORE_THROW(::Arcane::FatalErrorException, __VA_ARGS__)

namespace Arcane {

using Int32 = std::int32_t;
using Int64 = std::int64_t;
using Byte = unsigned char;

class String {
 public:
  String(const char* text) : text_(text != nullptr ? text : "") {}
  String(std::string text) : text_(std::move(text)) {}

  const char* localstr() const { return text_.c_str(); }
  friend bool operator==(const String& a, const char* b) { return a.text_ == b; }
  friend String operator+(const String& a, const String& b) { return a.text_ + b.text_; }
  friend std::ostream& operator<<(std::ostream& out, const String& s) { return out << s.text_; }

  /// Fills `{0}`, `{1}` and so on, which must come in order.
  template <class... Values>
  static String format(const std::string& pattern, const Values&... values) {
    std::ostringstream text;
    std::size_t done = 0;
    [[maybe_unused]] const auto fill = [&](const auto& value) {
      const std::size_t open = pattern.find('{', done);
      text << pattern.substr(done, open - done) << value;
      done = open + 3;
    };
    (fill(values), ...);
    return text.str() + pattern.substr(done);
  }

 private:
  std::string text_;
};

class Exception : public std::exception {
 public:
  explicit Exception(const String& /*where*/, String message = "") : message_(std::move(message)) {}
  const String& message() const { return message_; }
  const String& additionalInfo() const { return info_; }
  void setAdditionalInfo(const String& info) { info_ = info; }
  const char* what() const noexcept override { return message_.localstr(); }

 private:
  String message_;
  String info_ = "";
};

struct FatalErrorException : Exception {
  using Exception::Exception;
};
struct NotImplementedException : Exception {
  using Exception::Exception;
};
struct TimeoutException : Exception {
  using Exception::Exception;
};

inline bool check_mode = false;
inline bool arccoreIsCheck() { return check_mode; }
inline void arccoreSetCheck(bool on) { check_mode = on; }

struct StackTrace {
  static String toString() { return "no frames"; }
};
struct IStackTraceService {
  static StackTrace stackTrace() { return {}; }
};

namespace Platform {
inline String getEnvironmentVariable(const String& name) { return std::getenv(name.localstr()); }
inline IStackTraceService* getStackTraceService() { return nullptr; }
inline String getStackTrace() { return StackTrace::toString(); }
}  // namespace Platform

template <class T>
struct Ref : std::shared_ptr<T> {
  using std::shared_ptr<T>::shared_ptr;
  bool isNull() const { return this->get() == nullptr; }
};

template <class T>
Ref<T> makeRef(T* object) {
  return Ref<T>(object);
}

template <class T>
class ArrayView {
 public:
  ArrayView() = default;
  ArrayView(Int32 size, T* data) : size_(size), data_(data) {}
  Int32 size() const { return size_; }
  T& operator[](Int32 index) const { return data_[index]; }

 private:
  Int32 size_ = 0;
  T* data_ = nullptr;
};

template <class T>
struct UniqueArray : std::vector<T> {
  Int64 largeSize() const { return static_cast<Int64>(this->size()); }
};

struct ITraceMng {};
inline ITraceMng* arccoreCreateDefaultTraceMng() { return new ITraceMng; }

/// One line of the log.
class TraceMessage {
 public:
  explicit TraceMessage(std::ostream& out) : out_(out) {}
  TraceMessage(const TraceMessage&) = delete;
  TraceMessage& operator=(const TraceMessage&) = delete;
  ~TraceMessage() { out_ << '\n'; }

  template <class T>
  const TraceMessage& operator<<(const T& value) const {
    out_ << value;
    return *this;
  }

 private:
  std::ostream& out_;
};

class TraceAccessor {
 public:
  explicit TraceAccessor(ITraceMng* /*manager*/) {}
  virtual ~TraceAccessor() = default;
  static TraceMessage info() { return TraceMessage(std::cout); }
  static TraceMessage warning() { return TraceMessage(std::cout); }
  static TraceMessage error() { return TraceMessage(std::cerr); }
};

}  // namespace Arcane

#endif
