// Stand-ins for arccore's requests, ranks, tags and statistics.
#ifndef FERRY_TESTS_ARCANE_HOST_MESSAGE_PASSING_HPP
#define FERRY_TESTS_ARCANE_HOST_MESSAGE_PASSING_HPP

#include <mpi.h>

#include <optional>

#include "host/base.hpp"

namespace Arcane::MessagePassing {

constexpr Int32 A_NULL_RANK = -1;
constexpr Int32 A_ANY_SOURCE_RANK = -2;
constexpr Int32 A_PROC_NULL_RANK = -3;

enum eBlockingType { Blocking, NonBlocking };

template <class Unit>
class Number {
 public:
  explicit Number(Int32 value = -1) : value_(value) {}
  Int32 value() const { return value_; }
  bool isNull() const { return value_ == -1; }

 private:
  Int32 value_;
};
using MessageRank = Number<struct RankUnit>;
using MessageTag = Number<struct TagUnit>;

class MessageSourceInfo {
 public:
  MessageSourceInfo() = default;
  MessageSourceInfo(MessageRank rank, MessageTag tag, Int64 size)
      : rank_(rank), tag_(tag), size_(size) {}
  MessageRank rank() const { return rank_; }
  MessageTag tag() const { return tag_; }
  Int64 size() const { return size_; }
  bool isValid() const { return !rank_.isNull() && !tag_.isNull(); }

 private:
  MessageRank rank_;
  MessageTag tag_;
  Int64 size_ = 0;
};

class MessageId {
 public:
  MessageId() = default;
  MessageId(MessageSourceInfo source, MPI_Message handle) : source_(source), handle_(handle) {}
  explicit operator MPI_Message() const { return handle_.value(); }
  bool isValid() const { return handle_.has_value(); }
  MessageSourceInfo sourceInfo() const { return source_; }

 private:
  MessageSourceInfo source_;
  std::optional<MPI_Message> handle_;
};

class PointToPointMessageInfo {
 public:
  PointToPointMessageInfo() = default;
  PointToPointMessageInfo(MessageRank rank, MessageTag tag, eBlockingType blocking)
      : rank_(rank), tag_(tag), blocking_(blocking == Blocking), valid_(true), rank_tag_(true) {}
  explicit PointToPointMessageInfo(const MessageId& message) : valid_(message.isValid()) {}
  MessageRank destinationRank() const { return rank_; }
  MessageTag tag() const { return tag_; }
  bool isBlocking() const { return blocking_; }
  bool isValid() const { return valid_; }
  bool isRankTag() const { return rank_tag_; }

 private:
  MessageRank rank_;
  MessageTag tag_;
  bool blocking_ = true;
  bool valid_ = false;
  bool rank_tag_ = false;
};

class SubRequestCompletionInfo {
 public:
  SubRequestCompletionInfo(MessageRank rank, MessageTag tag) : rank_(rank), tag_(tag) {}
  MessageRank sourceRank() const { return rank_; }
  MessageTag sourceTag() const { return tag_; }

 private:
  MessageRank rank_;
  MessageTag tag_;
};

class Request;

struct ISubRequest {
  virtual ~ISubRequest() = default;
  virtual Request executeOnCompletion(const SubRequestCompletionInfo&) = 0;
};

struct IRequestCreator {
  virtual ~IRequestCreator() = default;
};

/// As in standalone arccore, MPI_REQUEST_NULL counts as valid, and an invalid request holds 0.
class Request {
 public:
  Request() = default;
  Request(int code, IRequestCreator* creator, MPI_Request handle)
      : code_(code), creator_(creator), handle_(handle) {}
  operator MPI_Request() const { return handle_.value_or(MPI_Request{}); }
  int returnValue() const { return code_; }
  IRequestCreator* creator() const { return creator_; }
  bool isValid() const { return handle_.has_value(); }
  Ref<ISubRequest> subRequest() const { return sub_request_; }
  bool hasSubRequest() const { return !sub_request_.isNull(); }
  void setSubRequest(Ref<ISubRequest> sub_request) { sub_request_ = std::move(sub_request); }

  void reset() {
    handle_.reset();
    sub_request_.reset();
  }

 private:
  int code_ = 0;
  IRequestCreator* creator_ = nullptr;
  std::optional<MPI_Request> handle_;
  Ref<ISubRequest> sub_request_;
};

struct IStat {
  virtual ~IStat() = default;
  virtual void add(const String& name, double seconds, Int64 size) = 0;
  virtual void enable(bool on) = 0;
};
struct Stat : IStat {};

struct IProfiler {
  virtual ~IProfiler() = default;
};

}  // namespace Arcane::MessagePassing

#endif
