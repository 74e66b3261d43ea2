// Ferry's C ABI. Made by `./dev header` from src/ffi; do not edit.
//
// Unless a function says otherwise:
// - It returns FERRY_OK or an error, whose text `ferry_last_error` gives. When it returns, neither
//   MPI nor a peer can touch its buffers any more; where that cannot be had, it aborts the job.
// - The caller owns all that it passes in, and Ferry keeps none of it. A pointer is valid for its
//   count, and may be null if that is 0. Counts are in elements.
// - All ranks call a collective in the same order, with the same root, operation and size. A bad
//   argument fails on its own rank, before the others know of the call.
// - A C++ exception from a sink or from MPI's error handler passes through to the caller.

#ifndef FERRY_H
#define FERRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ferry/detail/mpi.h>

// Framed messages and collectives use a duplicate that belongs to Ferry. The first such handle
// for a communicator is made collectively.
#define FERRY_PRIVATE 1

// The last copy of the handle frees the MPI communicator.
#define FERRY_OWNED 2

// The caller's word that no two threads call Ferry on this communicator at once. Under
// `MPI_THREAD_MULTIPLE`, a cycle of waits is reported only with it.
#define FERRY_SERIAL_CALLS 4

// An integer scalar zero and an empty sequence match each other. Both sides need it.
#define FERRY_ZERO_IS_EMPTY 8

// Buffers may be on a GPU: collectives go to MPI if any rank's MPI supports that.
#define FERRY_DEVICE_BUFFERS 16

// The caller's word that the counts and offsets of `_v` calls fit `int` on every rank. By MPI,
// those calls then skip the all-reduce that compares the counts.
#define FERRY_INT_COUNTS 32

// A record that Ferry only moves, or combines by a callback.
#define FERRY_OPAQUE 0

#define FERRY_SIGNED 1

#define FERRY_UNSIGNED 2

#define FERRY_FLOAT 3

#define FERRY_COMPLEX 4

#define FERRY_BOOL 5

// Made by `ferry_mpi_type`.
#define FERRY_MPI_DATATYPE 6

// Integer sums and products wrap.
#define FERRY_SUM 0

#define FERRY_PRODUCT 1

// For floats, the minimum and maximum are NaN if any value is, and put -0 below +0.
#define FERRY_MIN 2

#define FERRY_MAX 3

#define FERRY_AND 4

#define FERRY_OR 5

#define FERRY_XOR 6

#define FERRY_BIT_AND 7

#define FERRY_BIT_OR 8

#define FERRY_BIT_XOR 9

// The caller's `combine`, which must be associative but need not commute.
#define FERRY_CALLBACK 10

// Made by `ferry_mpi_op`.
#define FERRY_MPI_OP 11

#define FERRY_SCALAR 0

#define FERRY_SEQUENCE 1

#define FERRY_MATRIX 2

// Only reported, for what `ferry_send_list` sent. `rows` is the number of sequences.
#define FERRY_LIST 3

// What a call returns. The numbers never change their meaning.
typedef enum ferry_status {
  FERRY_OK = 0,
  // A null pointer, a bad count, rank, type or tag, or buffers that overlap.
  FERRY_ERR_ARGUMENT = 1,
  // MPI is not running, the communicator was freed, or an earlier failure left it unusable.
  FERRY_ERR_STATE = 2,
  // MPI returned an error.
  FERRY_ERR_MPI = 3,
  // A message is not of the expected shape or type, or ranks disagree on a collective.
  FERRY_ERR_MISMATCH = 4,
  // The buffer is too small for the message.
  FERRY_ERR_TOO_SMALL = 5,
  FERRY_ERR_MEMORY = 6,
  // A `FERRY_*` variable has a bad value.
  FERRY_ERR_SETTING = 7,
  // The call was proved never to end.
  FERRY_ERR_DEADLOCK = 8,
  // The call waited longer than `FERRY_TIMEOUT`.
  FERRY_ERR_TIMEOUT = 9,
  // `ferry_check_drained` found a message.
  FERRY_ERR_UNRECEIVED = 10,
  // A request is null, unknown, registered twice or leaked.
  FERRY_ERR_REQUEST = 11,
  // A sink returned false.
  FERRY_ERR_REFUSED = 12,
} ferry_status;

// A handle to a communicator. Ferry's state is kept on the communicator, so handles are cheap.
typedef struct ferry_comm ferry_comm;

// A plan for exchanging ghost values. One thread at a time may use it.
typedef struct ferry_halo ferry_halo;

// An element type, such as `{FERRY_FLOAT, sizeof(double), 0}`.
typedef struct ferry_type {
  uint32_t kind;
  // In bytes.
  uint32_t size;
  // The `MPI_Datatype` as an integer for `FERRY_MPI_DATATYPE`, and else 0.
  size_t handle;
} ferry_type;

// `count` elements at `data`.
typedef struct ferry_part {
  void *data;
  int64_t count;
} ferry_part;

// Like `ferry_sink`, for several parts. `place` is called once, with every `count` set, and sets
// every `data`.
typedef struct ferry_parts_sink {
  bool (*place)(void *context, struct ferry_part *parts, int64_t count);
  void *context;
} ferry_parts_sink;

// A framed message, or the room for one.
//
// A scalar ignores the three sizes, and a sequence has `rows` elements. A matrix is column-major,
// with its columns `stride` elements apart; what lies between them is neither read nor written.
typedef struct ferry_view {
  void *data;
  struct ferry_type type;
  uint32_t shape;
  int64_t rows;
  int64_t cols;
  int64_t stride;
} ferry_view;

// Allocates the room for a message once its size is known.
//
// `place` gets the view with `rows` and `cols` set, and sets `data`, and for a matrix `stride`.
// It returns false to refuse. It must not call Ferry on the same communicator.
typedef struct ferry_sink {
  bool (*place)(void *context, int source, struct ferry_view *view);
  void *context;
} ferry_sink;

// Sets `right[i] = left[i] op right[i]`, where `left` is from the lower ranks. Must not throw.
typedef void (*ferry_combine)(void *context, const void *left, void *right, int64_t count);

// A reduction, such as `{FERRY_SUM, NULL, NULL}`.
typedef struct ferry_op {
  uint32_t kind;
  ferry_combine combine;
  void *context;
} ferry_op;

// What the lane does for a communicator.
typedef struct ferry_lane_info {
  // The other ranks that this one reaches by the lane.
  int neighbours;
  // Whether collectives use it.
  bool collectives;
  // Whether large data moves in one copy.
  bool direct_copies;
  // This rank's shared memory for this communicator.
  size_t shared_bytes;
  // Static text: what is off and why. Empty if nothing is.
  const char *reason;
} ferry_lane_info;

#if defined(FERRY_HAS_MPI)
// Is told of each fault that a request registry finds, on the thread that made the call.
//
// `report` returns true to let the call go on, and false to make it `FERRY_ERR_REQUEST`. It may
// throw. `text` is valid until it returns.
typedef struct ferry_request_handler {
  bool (*report)(void *context, const char *text);
  void *context;
} ferry_request_handler;
#endif

// What this process's calls have done so far, over all its threads. The numbers only grow.
typedef struct ferry_counters {
  // Calls that have returned. Work that Ferry does inside a call counts for that call.
  uint64_t calls;
  // The data that the calls were given, or that receives returned.
  uint64_t bytes;
  // Messages sent. A collective that is left to MPI counts as one.
  uint64_t messages;
  // Rounds of collectives on the lane.
  uint64_t steps;
  // Bytes sent by the lane.
  uint64_t lane_bytes;
  // Bytes given to MPI to send.
  uint64_t mpi_bytes;
  // Time inside the calls.
  uint64_t nanoseconds;
  // The part of that time spent in waiting for other ranks, or inside a blocking MPI call.
  uint64_t waiting_nanoseconds;
} ferry_counters;

// What this process has sent to one rank, apart from collectives that were left to MPI.
typedef struct ferry_traffic {
  uint64_t messages;
  uint64_t bytes;
} ferry_traffic;

// One piece of a parallel loop.
typedef void (*ferry_task)(void *job, int index);

// A parallel loop of the caller's, such as OpenMP's. Only the calling thread communicates.
typedef struct ferry_threads {
  // Calls `task(job, i)` once for each `i` below `tasks`, on any threads, and waits for them all.
  void (*run)(void *context, ferry_task task, void *job, int tasks);
  void *context;
  // The number of threads. Below 2, or without `run`, Ferry uses the calling thread alone.
  int count;
} ferry_threads;

// Whether the record at `left` comes before the one at `right`.
typedef bool (*ferry_less)(void *context, const void *left, const void *right);

// Sets `results[i]`, for each `i` below `count`, to whether the record `i * left_step` bytes after
// `left` comes before the one `i * right_step` bytes after `right`. A step may be 0.
typedef void (*ferry_less_each)(void *context,
                                const void *left,
                                size_t left_step,
                                const void *right,
                                size_t right_step,
                                size_t count,
                                bool *results);

// An order of records. If it is no strict weak order, the result is not sorted but loses nothing.
//
// The callbacks see copies of the records. With lent threads they run on several at once, and
// must not throw.
typedef struct ferry_order {
  ferry_less less;
  // Optional: the same order for many pairs in one call, which is faster.
  ferry_less_each less_each;
  void *context;
  // What the callbacks need, at most 64. With 0, they get what the size allows, up to 16.
  size_t alignment;
} ferry_order;

// `count` elements at `data`, for the rank `to`.
typedef struct ferry_message {
  int to;
  const void *data;
  int64_t count;
} ferry_message;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Puts rank `r`'s `count` elements at block `r` of the root's `output`. Collective.
//
// In all gathers and scatters the caller keeps the buffers, and ranks ignore those that they have
// no use for. To work in place, pass the own block at its very place; other overlap is an error.
enum ferry_status ferry_gather(const struct ferry_comm *comm,
                               const void *input,
                               void *output,
                               int64_t count,
                               struct ferry_type type,
                               int root);

// Gives block `r` of the root's `input` to rank `r`. Collective. See `ferry_gather`.
enum ferry_status ferry_scatter(const struct ferry_comm *comm,
                                const void *input,
                                void *output,
                                int64_t count,
                                struct ferry_type type,
                                int root);

// Like `ferry_gather`, to every rank. Collective.
enum ferry_status ferry_all_gather(const struct ferry_comm *comm,
                                   const void *input,
                                   void *output,
                                   int64_t count,
                                   struct ferry_type type);

// Puts block `q` of rank `r`'s `input` at block `r` of rank `q`'s `output`. Collective. The
// caller keeps both. `output` may be `input`, at the cost of a temporary copy.
enum ferry_status ferry_all_to_all(const struct ferry_comm *comm,
                                   const void *input,
                                   void *output,
                                   int64_t count,
                                   struct ferry_type type);

// Like `ferry_gather`, with a count and an offset for each rank. Collective.
//
// In all `_v` calls those are in elements, and null offsets mean packed in rank order.
enum ferry_status ferry_gather_v(const struct ferry_comm *comm,
                                 const void *input,
                                 int64_t count,
                                 void *output,
                                 const int64_t *counts,
                                 const int64_t *offsets,
                                 struct ferry_type type,
                                 int root);

// Like `ferry_scatter`, with a count and an offset for each rank. Collective.
enum ferry_status ferry_scatter_v(const struct ferry_comm *comm,
                                  const void *input,
                                  const int64_t *counts,
                                  const int64_t *offsets,
                                  void *output,
                                  int64_t count,
                                  struct ferry_type type,
                                  int root);

// Like `ferry_all_gather`, with a count and an offset for each rank. Collective.
enum ferry_status ferry_all_gather_v(const struct ferry_comm *comm,
                                     const void *input,
                                     int64_t count,
                                     void *output,
                                     const int64_t *counts,
                                     const int64_t *offsets,
                                     struct ferry_type type);

// Like `ferry_all_to_all`, with a count and an offset for each rank on both sides. Collective.
// Only the own block may be in place.
enum ferry_status ferry_all_to_all_v(const struct ferry_comm *comm,
                                     const void *input,
                                     const int64_t *input_counts,
                                     const int64_t *input_offsets,
                                     void *output,
                                     const int64_t *output_counts,
                                     const int64_t *output_offsets,
                                     struct ferry_type type);

// Like `ferry_gather`, where the root does not know the counts. Collective. Its `sink` gets one
// part for each rank.
enum ferry_status ferry_gather_any(const struct ferry_comm *comm,
                                   const void *input,
                                   int64_t count,
                                   const struct ferry_parts_sink *sink,
                                   struct ferry_type type,
                                   int root);

// Gives the root's `parts[r]` to rank `r`, whose `sink` gets that one part. Collective.
enum ferry_status ferry_scatter_any(const struct ferry_comm *comm,
                                    const struct ferry_part *parts,
                                    const struct ferry_parts_sink *sink,
                                    struct ferry_type type,
                                    int root);

// Like `ferry_gather_any`, to every rank. Collective.
enum ferry_status ferry_all_gather_any(const struct ferry_comm *comm,
                                       const void *input,
                                       int64_t count,
                                       const struct ferry_parts_sink *sink,
                                       struct ferry_type type);

// Gives `parts[r]` to each rank `r`, whose `sink` gets one part for each rank. Collective.
enum ferry_status ferry_all_to_all_any(const struct ferry_comm *comm,
                                       const struct ferry_part *parts,
                                       const struct ferry_parts_sink *sink,
                                       struct ferry_type type);

// A scatter in which each rank gives only its own `count`. Collective.
//
// The root's `data` holds all shares in rank order and is only read; the others receive into
// theirs. A negative count is an error on every rank.
enum ferry_status ferry_scatter_requested(const struct ferry_comm *comm,
                                          void *data,
                                          int64_t count,
                                          struct ferry_type type,
                                          int root);

// Returns when all ranks have called it. Collective. Unreceived messages stay queued.
enum ferry_status ferry_barrier(const struct ferry_comm *comm);

// Copies the root's `count` elements to `data` on every rank. Collective. The root's are only read.
enum ferry_status ferry_broadcast(const struct ferry_comm *comm,
                                  void *data,
                                  int64_t count,
                                  struct ferry_type type,
                                  int root);

// Broadcasts a scalar, sequence or matrix whose size only the root knows. Collective.
//
// The root sends `*view` and ignores `sink`. For the others both are as in `ferry_receive`.
enum ferry_status ferry_broadcast_any(const struct ferry_comm *comm,
                                      struct ferry_view *view,
                                      const struct ferry_sink *sink,
                                      int root);

// Broadcasts the root's `count` sequences into the memory that `sink` gives. Collective. The root
// ignores `sink`, and the others `parts` and `count`.
enum ferry_status ferry_broadcast_list(const struct ferry_comm *comm,
                                       const struct ferry_part *parts,
                                       int64_t count,
                                       const struct ferry_parts_sink *sink,
                                       struct ferry_type type,
                                       int root);

// Combines all ranks' `count` elements, in rank order, into the root's `output`. Collective.
//
// `output` may be `input`; other ranks ignore it. The caller keeps both.
enum ferry_status ferry_reduce(const struct ferry_comm *comm,
                               const void *input,
                               void *output,
                               int64_t count,
                               struct ferry_type type,
                               struct ferry_op op,
                               int root);

// Like `ferry_reduce`, and every rank gets the same bits. Collective.
enum ferry_status ferry_all_reduce(const struct ferry_comm *comm,
                                   const void *input,
                                   void *output,
                                   int64_t count,
                                   struct ferry_type type,
                                   struct ferry_op op);

// Like `ferry_reduce`, and rank `r` gets the result for ranks 0 to `r`. Collective.
enum ferry_status ferry_scan(const struct ferry_comm *comm,
                             const void *input,
                             void *output,
                             int64_t count,
                             struct ferry_type type,
                             struct ferry_op op);

// Like `ferry_scan`, for ranks 0 to `r - 1`. Collective. Rank 0's `output` is unchanged.
enum ferry_status ferry_exclusive_scan(const struct ferry_comm *comm,
                                       const void *input,
                                       void *output,
                                       int64_t count,
                                       struct ferry_type type,
                                       struct ferry_op op);

// A handle to `MPI_COMM_WORLD`, or to the one process of a build without MPI.
//
// Local unless `options` has `FERRY_PRIVATE`. The caller releases `*out`, which is null on error.
enum ferry_status ferry_comm_world(uint32_t options, struct ferry_comm **out);

#if defined(FERRY_HAS_MPI)
// A handle to `comm`, which stays the caller's unless `options` has `FERRY_OWNED`.
//
// Local unless `options` has `FERRY_PRIVATE`. Pass `FERRY_MPI_FAMILY` as `family`. The caller
// releases `*out`, which is null on error.
enum ferry_status ferry_comm_wrap(uint32_t family,
                                  MPI_Comm comm,
                                  uint32_t options,
                                  struct ferry_comm **out);
#endif

#if defined(FERRY_HAS_MPI)
// Like `ferry_comm_wrap` with no options, for a caller that has nowhere to keep a handle. Local,
// and nearly free for the same communicator as last time.
//
// Ferry owns `*out`, which is valid until this thread calls this function again or ends.
enum ferry_status ferry_comm_borrow(uint32_t family, MPI_Comm comm, const struct ferry_comm **out);
#endif

// Another handle, which shares any ownership. Local. The caller releases `*out`.
enum ferry_status ferry_comm_copy(const struct ferry_comm *comm, struct ferry_comm **out);

// Releases a handle. It never waits, and is fine with null, a freed communicator, or after
// `MPI_Finalize`.
void ferry_comm_release(struct ferry_comm *comm);

#if defined(FERRY_HAS_MPI)
// Releases a handle, and leaves freeing its communicator to the caller. Local.
MPI_Comm ferry_comm_detach(struct ferry_comm *comm);
#endif

#if defined(FERRY_HAS_MPI)
// The handle's communicator, or `MPI_COMM_NULL` for null. Local. Ownership does not change.
MPI_Comm ferry_comm_mpi(const struct ferry_comm *comm);
#endif

// This process's rank, or -1 for null. Local.
int ferry_comm_rank(const struct ferry_comm *comm);

// The number of ranks, or -1 for null. Local.
int ferry_comm_size(const struct ferry_comm *comm);

// A duplicate. Collective. `*out` owns it and has `comm`'s options; the caller releases it.
enum ferry_status ferry_comm_duplicate(const struct ferry_comm *comm, struct ferry_comm **out);

// A communicator for each colour, ordered by `key` and then by rank. Collective.
//
// `*out` is as from `ferry_comm_duplicate`, or null where `colour` is negative.
enum ferry_status ferry_comm_split(const struct ferry_comm *comm,
                                   int colour,
                                   int key,
                                   struct ferry_comm **out);

// A communicator of the listed ranks, in that order. Collective over those alone.
//
// `*out` is as from `ferry_comm_duplicate`, or null on a rank that is not listed.
enum ferry_status ferry_comm_subgroup(const struct ferry_comm *comm,
                                      const int *ranks,
                                      int count,
                                      struct ferry_comm **out);

// Lets framed messages use the caller's own communicator, for a host that has no collective
// start-up. Local. Ferry copies `tags`.
//
// `tags[p]` is for messages to and from rank `p`, which gives the same tag for this rank. The
// caller sends nothing else on it between the two, and receives with no wildcard tag.
enum ferry_status ferry_comm_lend_tags(const struct ferry_comm *comm, const int *tags);

// Sets the lane up now. Collective.
//
// Otherwise that happens at the first collective on `MPI_COMM_WORLD`, and elsewhere at the 32nd
// or a large one.
enum ferry_status ferry_comm_set_up(const struct ferry_comm *comm);

// Fills the caller's `*out` with what the lane does for this communicator. Local.
enum ferry_status ferry_comm_lane(const struct ferry_comm *comm, struct ferry_lane_info *out);

// Sends one framed message. Not collective; `to` may be this rank.
//
// On return the caller may reuse the data, and the message needs no further call by this rank.
// Two ranks may both send first, at any size.
enum ferry_status ferry_send(const struct ferry_comm *comm,
                             const struct ferry_view *message,
                             int to);

// Waits for the next message from `from`, and describes it in the caller's `*next` without
// receiving it. Not collective.
enum ferry_status ferry_peek(const struct ferry_comm *comm, struct ferry_view *next, int from);

// Receives the next message from `from`. Not collective.
//
// `room` gives the type and shape. With a null `sink` it also gives the caller's buffer and its
// capacity. Its `rows` and `cols` return what came. A message that does not fit or is refused
// stays the next one, and nothing is written.
enum ferry_status ferry_receive(const struct ferry_comm *comm,
                                struct ferry_view *room,
                                const struct ferry_sink *sink,
                                int from);

// Sends `message` to every other rank, side by side. Not collective: they receive as from
// `ferry_send`. The caller keeps the data.
enum ferry_status ferry_share(const struct ferry_comm *comm, const struct ferry_view *message);

// Sends `messages[p]` to every other rank `p`, side by side. Not collective. The caller keeps the
// data. If one message is bad, none is sent.
enum ferry_status ferry_distribute(const struct ferry_comm *comm,
                                   const struct ferry_view *messages);

// Receives one message from every other rank `p` into `rooms[p]`, as `ferry_receive` does, in the
// order in which they come. Not collective.
//
// Messages that do not fit stay in place, and the first one's error is returned when the others
// have been received.
enum ferry_status ferry_collect(const struct ferry_comm *comm,
                                struct ferry_view *rooms,
                                const struct ferry_sink *sink);

// Sends the elements from `offsets[p]` to `offsets[p + 1]` to every other rank `p`, as a sequence.
// Not collective. The caller keeps the data.
enum ferry_status ferry_distribute_ranges(const struct ferry_comm *comm,
                                          const void *data,
                                          const int64_t *offsets,
                                          struct ferry_type type);

// Receives a sequence from every other rank `p` at `offsets[p]` in the caller's `data`. It may end
// before `offsets[p + 1]`. Not collective; errors are as in `ferry_collect`.
enum ferry_status ferry_collect_ranges(const struct ferry_comm *comm,
                                       void *data,
                                       const int64_t *offsets,
                                       struct ferry_type type);

// Sends `count` sequences as one message, for `ferry_receive_list`. Not collective. The caller
// keeps the data. No other thread may send to `to` meanwhile.
enum ferry_status ferry_send_list(const struct ferry_comm *comm,
                                  const struct ferry_part *parts,
                                  int64_t count,
                                  struct ferry_type type,
                                  int to);

// Receives a list into the memory that `sink` gives. Not collective. A list that is refused stays
// the next message. No other thread may receive from `from` meanwhile.
enum ferry_status ferry_receive_list(const struct ferry_comm *comm,
                                     const struct ferry_parts_sink *sink,
                                     struct ferry_type type,
                                     int from);

// Checks that every framed message sent so far has been received. Collective; consumes nothing.
//
// Otherwise all ranks get `FERRY_ERR_UNRECEIVED`. `*source` is the lowest rank with a message that
// this one has not received, described in `*first`, or -1. Both may be null.
enum ferry_status ferry_check_drained(const struct ferry_comm *comm,
                                      int *source,
                                      struct ferry_view *first);

// Makes a plan from the global indices that this rank owns, and the ghosts that it needs.
// Collective. The caller releases `*out`, which is null after an error, and may outlive `comm`.
//
// Indices come in any order, with any gaps. A ghost may repeat, or be the rank's own. If a ghost
// has no owner, or an index has two, every rank gets the same `FERRY_ERR_ARGUMENT`.
enum ferry_status ferry_halo_create(const struct ferry_comm *comm,
                                    const int64_t *owned,
                                    int64_t owned_count,
                                    const int64_t *ghosts,
                                    int64_t ghost_count,
                                    struct ferry_halo **out);

// Frees a plan, after ending an exchange that has begun. Otherwise local. Null is fine, and so is
// a call after `MPI_Finalize`.
void ferry_halo_release(struct ferry_halo *halo);

// Copies each owner's values to its ghosts. Collective over the plan, with the same `block` and
// `type`, but it waits only for the neighbours.
//
// Each array is in host memory, and has `block` elements for each index of its list.
enum ferry_status ferry_halo_update(struct ferry_halo *halo,
                                    const void *owned,
                                    void *ghosts,
                                    int64_t block,
                                    struct ferry_type type);

// Sets each owned value to `value op ghost` for each of its ghosts, in rank order. Otherwise like
// `ferry_halo_update`.
enum ferry_status ferry_halo_accumulate(struct ferry_halo *halo,
                                        const void *ghosts,
                                        void *owned,
                                        int64_t block,
                                        struct ferry_type type,
                                        struct ferry_op op);

// Begins `ferry_halo_update`. Ferry keeps both arrays until `ferry_halo_end`. Meanwhile the caller
// may read `owned`, and must not touch `ghosts`.
enum ferry_status ferry_halo_begin_update(struct ferry_halo *halo,
                                          const void *owned,
                                          void *ghosts,
                                          int64_t block,
                                          struct ferry_type type);

// Begins `ferry_halo_accumulate`. Ferry keeps both arrays, `type` and `op` until `ferry_halo_end`.
// Meanwhile the caller may read `ghosts`, and read and write `owned`.
enum ferry_status ferry_halo_begin_accumulate(struct ferry_halo *halo,
                                              const void *ghosts,
                                              void *owned,
                                              int64_t block,
                                              struct ferry_type type,
                                              struct ferry_op op);

// Ends the exchange that has begun. It waits only for the neighbours. If the exchange fails, the
// plan can only be released.
enum ferry_status ferry_halo_end(struct ferry_halo *halo);

#if defined(FERRY_HAS_MPI)
// Starts a barrier. Collective.
//
// Each non-blocking collective is one call of MPI's. The caller owns the request, and may end it
// by Ferry or by MPI. Until then it keeps the buffers, and a reduction's datatype, operation and
// context. Counts and offsets are copied. As in MPI, a call without a root is in place on all
// ranks or on none.
enum ferry_status ferry_start_barrier(const struct ferry_comm *comm, MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_broadcast`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_broadcast(const struct ferry_comm *comm,
                                        void *data,
                                        int64_t count,
                                        struct ferry_type type,
                                        int root,
                                        MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_reduce`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_reduce(const struct ferry_comm *comm,
                                     const void *input,
                                     void *output,
                                     int64_t count,
                                     struct ferry_type type,
                                     struct ferry_op op,
                                     int root,
                                     MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_all_reduce`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_all_reduce(const struct ferry_comm *comm,
                                         const void *input,
                                         void *output,
                                         int64_t count,
                                         struct ferry_type type,
                                         struct ferry_op op,
                                         MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_scan`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_scan(const struct ferry_comm *comm,
                                   const void *input,
                                   void *output,
                                   int64_t count,
                                   struct ferry_type type,
                                   struct ferry_op op,
                                   MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_exclusive_scan`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_exclusive_scan(const struct ferry_comm *comm,
                                             const void *input,
                                             void *output,
                                             int64_t count,
                                             struct ferry_type type,
                                             struct ferry_op op,
                                             MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_gather`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_gather(const struct ferry_comm *comm,
                                     const void *input,
                                     void *output,
                                     int64_t count,
                                     struct ferry_type type,
                                     int root,
                                     MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_scatter`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_scatter(const struct ferry_comm *comm,
                                      const void *input,
                                      void *output,
                                      int64_t count,
                                      struct ferry_type type,
                                      int root,
                                      MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_all_gather`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_all_gather(const struct ferry_comm *comm,
                                         const void *input,
                                         void *output,
                                         int64_t count,
                                         struct ferry_type type,
                                         MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_all_to_all`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_all_to_all(const struct ferry_comm *comm,
                                         const void *input,
                                         void *output,
                                         int64_t count,
                                         struct ferry_type type,
                                         MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_gather_v`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_gather_v(const struct ferry_comm *comm,
                                       const void *input,
                                       int64_t count,
                                       void *output,
                                       const int64_t *counts,
                                       const int64_t *offsets,
                                       struct ferry_type type,
                                       int root,
                                       MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_scatter_v`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_scatter_v(const struct ferry_comm *comm,
                                        const void *input,
                                        const int64_t *counts,
                                        const int64_t *offsets,
                                        void *output,
                                        int64_t count,
                                        struct ferry_type type,
                                        int root,
                                        MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_all_gather_v`. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_all_gather_v(const struct ferry_comm *comm,
                                           const void *input,
                                           int64_t count,
                                           void *output,
                                           const int64_t *counts,
                                           const int64_t *offsets,
                                           struct ferry_type type,
                                           MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts `ferry_all_to_all_v`, but never in place. Collective. See `ferry_start_barrier`.
enum ferry_status ferry_start_all_to_all_v(const struct ferry_comm *comm,
                                           const void *input,
                                           const int64_t *input_counts,
                                           const int64_t *input_offsets,
                                           void *output,
                                           const int64_t *output_counts,
                                           const int64_t *output_offsets,
                                           struct ferry_type type,
                                           MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Send` for any count. Not collective. The caller keeps `data`.
//
// Plain calls are ordinary MPI on the handle's communicator, and match raw MPI calls. Ranks and
// tags are MPI's, with `MPI_PROC_NULL` and the wildcards. Every status may be null.
enum ferry_status ferry_plain_send(const struct ferry_comm *comm,
                                   const void *data,
                                   int64_t count,
                                   struct ferry_type type,
                                   int to,
                                   int tag);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Recv` for any count. Not collective. The caller keeps `data`.
enum ferry_status ferry_plain_receive(const struct ferry_comm *comm,
                                      void *data,
                                      int64_t count,
                                      struct ferry_type type,
                                      int from,
                                      int tag,
                                      MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// Receives a message of unknown length into the sequence that `sink` gives. Not collective.
//
// If the sink refuses or throws, the message stays in place. The sink is asked again if another
// thread takes the message first.
enum ferry_status ferry_plain_receive_any(const struct ferry_comm *comm,
                                          const struct ferry_sink *sink,
                                          struct ferry_type type,
                                          int from,
                                          int tag,
                                          MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Sendrecv` for any counts. Not collective. The caller keeps both buffers.
enum ferry_status ferry_plain_send_receive(const struct ferry_comm *comm,
                                           const void *input,
                                           int64_t input_count,
                                           int to,
                                           int send_tag,
                                           void *output,
                                           int64_t output_count,
                                           int from,
                                           int receive_tag,
                                           struct ferry_type type,
                                           MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Isend`, or `MPI_Issend` if `synchronous`, for any count. Local.
//
// For every `start` call, the caller owns the request and may end it by Ferry or by MPI. MPI uses
// the buffers until then. After an error, nothing has started.
enum ferry_status ferry_plain_start_send(const struct ferry_comm *comm,
                                         const void *data,
                                         int64_t count,
                                         struct ferry_type type,
                                         int to,
                                         int tag,
                                         bool synchronous,
                                         MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Irecv` for any count. Local. See `ferry_plain_start_send`.
enum ferry_status ferry_plain_start_receive(const struct ferry_comm *comm,
                                            void *data,
                                            int64_t count,
                                            struct ferry_type type,
                                            int from,
                                            int tag,
                                            MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// Starts one receive or send for each nonzero count: receives first, each in rank order. Local.
//
// Counts and offsets are as for `ferry_all_to_all_v`. `requests` has room for one request for each
// nonzero count, and `started`, which may be null, gets their number. See `ferry_plain_start_send`.
enum ferry_status ferry_plain_start_all_to_all_v(const struct ferry_comm *comm,
                                                 const void *input,
                                                 const int64_t *input_counts,
                                                 const int64_t *input_offsets,
                                                 struct ferry_type input_type,
                                                 void *output,
                                                 const int64_t *output_counts,
                                                 const int64_t *output_offsets,
                                                 struct ferry_type output_type,
                                                 int tag,
                                                 MPI_Request *requests,
                                                 int64_t *started);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Probe` if `blocking`, when `found` may be null; else `MPI_Iprobe`. Not collective.
enum ferry_status ferry_plain_probe(const struct ferry_comm *comm,
                                    int from,
                                    int tag,
                                    bool blocking,
                                    bool *found,
                                    MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Mprobe` or `MPI_Improbe`, as for `ferry_plain_probe`. The caller must receive `message`.
enum ferry_status ferry_plain_match(const struct ferry_comm *comm,
                                    int from,
                                    int tag,
                                    bool blocking,
                                    bool *found,
                                    MPI_Message *message,
                                    MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Mrecv` for any count. Not collective. It uses up `message`; the caller keeps `data`.
enum ferry_status ferry_plain_receive_matched(const struct ferry_comm *comm,
                                              void *data,
                                              int64_t count,
                                              struct ferry_type type,
                                              MPI_Message *message,
                                              MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Imrecv` for any count. Local. It uses up `message`. See `ferry_plain_start_send`.
enum ferry_status ferry_plain_start_receive_matched(const struct ferry_comm *comm,
                                                    void *data,
                                                    int64_t count,
                                                    struct ferry_type type,
                                                    MPI_Message *message,
                                                    MPI_Request *request);
#endif

#if defined(FERRY_HAS_MPI)
// The number of elements in the message that `status` describes. Local.
//
// Returns `FERRY_ERR_MISMATCH` if that is no whole number.
enum ferry_status ferry_plain_count(const MPI_Status *status,
                                    struct ferry_type type,
                                    int64_t *count);
#endif

#if defined(FERRY_HAS_MPI)
// Turns the request registry of this handle and its later copies on or off. Local.
//
// Ferry must then see the start and end of each of its requests. It reports those that are null,
// duplicate, unknown or leaked. `handler` may be null; its context must outlive the checks.
enum ferry_status ferry_requests_check(const struct ferry_comm *comm,
                                       bool on,
                                       const struct ferry_request_handler *handler);
#endif

#if defined(FERRY_HAS_MPI)
// Tells the registry of a send or receive that raw MPI has started. Local.
enum ferry_status ferry_requests_add(const struct ferry_comm *comm,
                                     MPI_Request request,
                                     bool is_send,
                                     int peer,
                                     int tag,
                                     int64_t count,
                                     struct ferry_type type);
#endif

#if defined(FERRY_HAS_MPI)
// Tells the registry that raw MPI ends, or has ended, the request that had this value. Local.
enum ferry_status ferry_requests_remove(const struct ferry_comm *comm, MPI_Request request);
#endif

#if defined(FERRY_HAS_MPI)
// Copies `note` into what the registry will say if the request leaks. Local.
enum ferry_status ferry_requests_annotate(const struct ferry_comm *comm,
                                          MPI_Request request,
                                          const char *note);
#endif

#if defined(FERRY_HAS_MPI)
// Returns `FERRY_ERR_REQUEST` if the registry holds requests; the error's text lists them. Local.
//
// `count` gets their number, and may be null. The communicator may have been freed.
enum ferry_status ferry_requests_leaked(const struct ferry_comm *comm, int64_t *count);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Wait`. Not collective.
//
// All waits and tests take any MPI request, and set those that end to `MPI_REQUEST_NULL`. `comm`
// only selects the request registry, and may be null. So may the statuses.
enum ferry_status ferry_wait(const struct ferry_comm *comm,
                             MPI_Request *request,
                             MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Waitall`. Not collective. See `ferry_wait`.
enum ferry_status ferry_wait_all(const struct ferry_comm *comm,
                                 MPI_Request *requests,
                                 int64_t count,
                                 MPI_Status *statuses);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Waitany`; `index` is `MPI_UNDEFINED` if none is active. Not collective. See `ferry_wait`.
enum ferry_status ferry_wait_any(const struct ferry_comm *comm,
                                 MPI_Request *requests,
                                 int64_t count,
                                 int *index,
                                 MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Waitsome`, but the indices ascend and `finished` is 0 if none is active. Not collective.
// See `ferry_wait`.
enum ferry_status ferry_wait_some(const struct ferry_comm *comm,
                                  MPI_Request *requests,
                                  int64_t count,
                                  int *finished,
                                  int *indices,
                                  MPI_Status *statuses);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Test`. Local. See `ferry_wait`.
enum ferry_status ferry_test(const struct ferry_comm *comm,
                             MPI_Request *request,
                             bool *done,
                             MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Testall`. Local. See `ferry_wait`.
enum ferry_status ferry_test_all(const struct ferry_comm *comm,
                                 MPI_Request *requests,
                                 int64_t count,
                                 bool *done,
                                 MPI_Status *statuses);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Testany`. Local. See `ferry_wait`.
enum ferry_status ferry_test_any(const struct ferry_comm *comm,
                                 MPI_Request *requests,
                                 int64_t count,
                                 int *index,
                                 bool *done,
                                 MPI_Status *status);
#endif

#if defined(FERRY_HAS_MPI)
// Like `ferry_wait_some`, but returns at once. Local.
enum ferry_status ferry_test_some(const struct ferry_comm *comm,
                                  MPI_Request *requests,
                                  int64_t count,
                                  int *finished,
                                  int *indices,
                                  MPI_Status *statuses);
#endif

#if defined(FERRY_HAS_MPI)
// Says whether a wait would return at once. Local. The caller still owns the request.
enum ferry_status ferry_request_peek(MPI_Request request, bool *done);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Cancel`. Local. The caller must still end the request. `comm` is as for `ferry_wait`.
enum ferry_status ferry_request_cancel(const struct ferry_comm *comm, MPI_Request request);
#endif

#if defined(FERRY_HAS_MPI)
// `MPI_Request_free`. Local. The operation goes on, and MPI keeps using its buffer. `comm` is as
// for `ferry_wait`.
enum ferry_status ferry_request_free(const struct ferry_comm *comm, MPI_Request *request);
#endif

// The name of operation number `index`, such as "all_reduce", or null past the last one. Local.
// The text is static. The numbers may change between versions; the names do not.
const char *ferry_operation_name(size_t index);

// Reads the counters of the named operation, or with null those of all together.
//
// Local, and also works after `MPI_Finalize`. Returns `FERRY_ERR_STATE` unless `FERRY_STATS` or
// `FERRY_TRACE` is set.
enum ferry_status ferry_counters_read(const char *operation, struct ferry_counters *out);

// Reads what was sent to a rank of `MPI_COMM_WORLD`, on any communicator. Otherwise as
// `ferry_counters_read`.
enum ferry_status ferry_traffic_read(int world_rank, struct ferry_traffic *out);

// Gives each rank an equal part of the total weight, keeping the global order. Collective.
//
// `weights` has `count` entries, none negative; null means 1 each. If all are 0, rank 0 gets
// everything.
//
// For this call and the six after it: inputs are only read. `sink` is asked once for the output,
// a sequence that the caller owns and that overlaps no input. Any rank's fault is the same error
// on all. A null `comm` means this process alone, and null `threads` the calling thread alone.
enum ferry_status ferry_partition_by_weight(const struct ferry_comm *comm,
                                            const void *input,
                                            int64_t count,
                                            struct ferry_type type,
                                            const int64_t *weights,
                                            const struct ferry_sink *sink,
                                            const struct ferry_threads *threads);

// Gives this rank `wanted` records, keeping the global order. Collective.
//
// A record is as many elements as the total `count` over the total `wanted`, which must divide.
// If either total is 0, the output is the input.
enum ferry_status ferry_partition_by_count(const struct ferry_comm *comm,
                                           const void *input,
                                           int64_t count,
                                           struct ferry_type type,
                                           int64_t wanted,
                                           const struct ferry_sink *sink,
                                           const struct ferry_threads *threads);

// Sends each record to the last rank whose `splitter` is not above it, or else to rank 0.
// Collective.
//
// Each rank's input is sorted. The output is one run from each rank, not merged. `order` is as in
// `ferry_sort`, but the two zeros are equal.
enum ferry_status ferry_partition_by_splitter(const struct ferry_comm *comm,
                                              const void *input,
                                              int64_t count,
                                              struct ferry_type type,
                                              const struct ferry_order *order,
                                              const void *splitter,
                                              const struct ferry_sink *sink,
                                              const struct ferry_threads *threads);

// Sorts all ranks' records. Rank `r` of `p` gets positions `N*r/p` up to `N*(r+1)/p`. Collective.
//
// A null `order` is that of integers, `float` or `double`, with -0 before +0 and NaNs last. Equal
// keys have no set order.
enum ferry_status ferry_sort(const struct ferry_comm *comm,
                             const void *input,
                             int64_t count,
                             struct ferry_type type,
                             const struct ferry_order *order,
                             const struct ferry_sink *sink,
                             const struct ferry_threads *threads);

// Outputs, as `int64_t`, the old global position of each key that a sort would give this rank.
// Collective.
//
// If all ranks pass a `splitter`, the keys divide as in `ferry_partition_by_splitter`; if all pass
// null, evenly.
enum ferry_status ferry_sort_index(const struct ferry_comm *comm,
                                   const void *input,
                                   int64_t count,
                                   struct ferry_type type,
                                   const struct ferry_order *order,
                                   const void *splitter,
                                   const struct ferry_sink *sink,
                                   const struct ferry_threads *threads);

// Makes output record `i` the input record at global position `index[i]`. Collective.
//
// Over all ranks, the index must be a permutation. A record is as many elements as the total
// `count` over the total `index_count`. If either total is 0, the output is the input.
enum ferry_status ferry_scatter_forward(const struct ferry_comm *comm,
                                        const void *input,
                                        int64_t count,
                                        struct ferry_type type,
                                        const int64_t *index,
                                        int64_t index_count,
                                        const struct ferry_sink *sink,
                                        const struct ferry_threads *threads);

// Undoes `ferry_scatter_forward`. The input and the index may be divided differently. Collective.
//
// This rank gets `wanted` records if those add up to all records, and `wanted / k` if they add up
// to `k` times as many. Otherwise, as when all pass 0, the parts are even.
enum ferry_status ferry_scatter_reverse(const struct ferry_comm *comm,
                                        const void *input,
                                        int64_t count,
                                        struct ferry_type type,
                                        const int64_t *index,
                                        int64_t index_count,
                                        int64_t wanted,
                                        const struct ferry_sink *sink,
                                        const struct ferry_threads *threads);

// Sends `count` messages, and receives those that are addressed to this rank. Collective.
//
// There is one message at most for each rank; it may be empty, or for the own rank. `sink` is
// called for each one that comes, in no set order, and its memory is filled by the time the call
// returns. A message that the sink refuses is dropped, and the other ranks do not notice.
enum ferry_status ferry_sparse_exchange(const struct ferry_comm *comm,
                                        const struct ferry_message *messages,
                                        int64_t count,
                                        const struct ferry_sink *sink,
                                        struct ferry_type type);

// The text of this thread's last error. Local. Ferry owns it, until the thread's next error.
const char *ferry_last_error(void);

// The library's version, such as "1.2.3". Local. The text is static.
const char *ferry_version(void);

// Ends the job: `MPI_Abort` on `MPI_COMM_WORLD` if MPI is running, then `abort`. Never returns.
//
// It first lets the launcher read what this rank has written, for 0.1 to 3 seconds.
void ferry_abort(int code);

// Asks for huge pages for a large buffer that has not been touched yet. Local; changes no byte.
//
// Ferry does this itself for what it receives into. Call it where a container zeroes its memory
// before Ferry sees it.
void ferry_prepare_buffer(void *data, size_t bytes);

#if defined(FERRY_HAS_MPI)
// Any MPI datatype, for every call that takes a type. Local. The caller keeps the datatype.
struct ferry_type ferry_mpi_type(MPI_Datatype datatype);
#endif

#if defined(FERRY_HAS_MPI)
// Any MPI operation. Local. Predefined ones on predefined types run on Ferry's own kernels.
struct ferry_op ferry_mpi_op(MPI_Op op);
#endif

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FERRY_H */
