/* The C ABI of Ferry. */
#ifndef FERRY_H
#define FERRY_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ferry/detail/mpi.h>
#ifdef __cplusplus
extern "C" {
#endif

typedef enum ferry_status {
  FERRY_OK = 0, FERRY_ERR_ARGUMENT = 1, FERRY_ERR_STATE = 2, FERRY_ERR_MPI = 3,
  FERRY_ERR_MISMATCH = 4, FERRY_ERR_TOO_SMALL = 5, FERRY_ERR_MEMORY = 6, FERRY_ERR_SETTING = 7,
  FERRY_ERR_DEADLOCK = 8, FERRY_ERR_TIMEOUT = 9, FERRY_ERR_UNRECEIVED = 10, FERRY_ERR_REQUEST = 11,
  FERRY_ERR_REFUSED = 12 /* a sink returned false */
} ferry_status;
/* Text of this thread's last error. */
const char *ferry_last_error(void);
const char *ferry_version(void);
/* MPI_Abort on MPI_COMM_WORLD if MPI is live, then abort(). */
void ferry_abort(int code);
/* Huge-page advice for a large buffer that has not been touched yet. */
void ferry_prepare_buffer(void *data, size_t bytes);

/* Element types and operations */
#define FERRY_OPAQUE 0
#define FERRY_SIGNED 1
#define FERRY_UNSIGNED 2
#define FERRY_FLOAT 3
#define FERRY_COMPLEX 4
#define FERRY_BOOL 5
#define FERRY_MPI_DATATYPE 6
typedef struct ferry_type { uint32_t kind; uint32_t size; uintptr_t handle; } ferry_type;
#define FERRY_SUM 0
#define FERRY_PRODUCT 1
#define FERRY_MIN 2
#define FERRY_MAX 3
#define FERRY_AND 4
#define FERRY_OR 5
#define FERRY_XOR 6
#define FERRY_BIT_AND 7
#define FERRY_BIT_OR 8
#define FERRY_BIT_XOR 9
#define FERRY_CALLBACK 10 /* right[i] = left[i] op right[i]; left is from the lower ranks */
#define FERRY_MPI_OP 11
typedef void (*ferry_combine)(void *context, const void *left, void *right, int64_t count);
typedef struct ferry_op { uint32_t kind; ferry_combine combine; void *context; } ferry_op;

/* Handles. Options: */
#define FERRY_PRIVATE 1u        /* collective: opens the private duplicate for framed messages */
#define FERRY_OWNED 2u          /* the last copy of the handle frees the MPI communicator */
#define FERRY_SERIAL_CALLS 4u   /* no two threads call Ferry on this communicator at once */
#define FERRY_ZERO_IS_EMPTY 8u  /* an integer scalar zero and an empty sequence match */
#define FERRY_DEVICE_BUFFERS 16u /* collectives go to MPI if any rank's MPI supports GPUs */
#define FERRY_INT_COUNTS 32u    /* _v counts and offsets fit int on every rank: no agreement */
typedef struct ferry_comm ferry_comm;
ferry_status ferry_comm_world(uint32_t options, ferry_comm **out);
ferry_status ferry_comm_copy(const ferry_comm *comm, ferry_comm **out); /* local, shares */
void ferry_comm_release(ferry_comm *comm); /* local; null and after MPI_Finalize are fine */
int ferry_comm_rank(const ferry_comm *comm);
int ferry_comm_size(const ferry_comm *comm);
/* These three give an owning handle with the parent's options; *out is null for a rank left out. */
ferry_status ferry_comm_duplicate(const ferry_comm *comm, ferry_comm **out);
ferry_status ferry_comm_split(const ferry_comm *comm, int colour /* < 0: none */, int key, ferry_comm **out);
ferry_status ferry_comm_subgroup(const ferry_comm *comm, const int *ranks, int count, ferry_comm **out);
/* Local. tags[p] is the tag for framed messages to and from rank p, on the caller's communicator. */
ferry_status ferry_comm_lend_tags(const ferry_comm *comm, const int *tags);
/* Collective: set up the lane now. */
ferry_status ferry_comm_set_up(const ferry_comm *comm);
typedef struct ferry_lane_info {
  int neighbours;      /* other ranks that this one reaches by the lane */
  bool collectives;    /* collectives use the lane */
  bool direct_copies;  /* large data moves in one copy */
  size_t shared_bytes; /* this rank's shared memory for this communicator */
  const char *reason;  /* static text: what is off and why; empty if nothing is */
} ferry_lane_info;
ferry_status ferry_comm_lane(const ferry_comm *comm, ferry_lane_info *out);

/* Framed messages */
#define FERRY_SCALAR 0
#define FERRY_SEQUENCE 1
#define FERRY_MATRIX 2
#define FERRY_LIST 3 /* only reported by ferry_peek */
/* Scalar: rows, cols, stride ignored. Sequence: rows elements. Matrix: column-major, columns `stride` elements apart. */
typedef struct ferry_view { void *data; ferry_type type; uint32_t shape; int64_t rows, cols, stride; } ferry_view;
/* Called once shape and type have matched, with view->rows and cols set: sets data (and stride). False refuses. */
typedef struct ferry_sink { bool (*place)(void *context, int source, ferry_view *view); void *context; } ferry_sink;
typedef struct ferry_part { void *data; int64_t count; } ferry_part;
/* Called once, with every count set: sets each part's data. */
typedef struct ferry_parts_sink { bool (*place)(void *context, ferry_part *parts, int64_t count); void *context; } ferry_parts_sink;
ferry_status ferry_send(const ferry_comm *comm, const ferry_view *message, int to); /* self is allowed */
ferry_status ferry_peek(const ferry_comm *comm, ferry_view *next, int from);
/* `room` gives type and shape. With a null sink it also gives data and capacity. rows and cols return what came. */
ferry_status ferry_receive(const ferry_comm *comm, ferry_view *room, const ferry_sink *sink, int from);
/* These five skip the own rank. Arrays have one entry a rank; offsets one more. */
ferry_status ferry_share(const ferry_comm *comm, const ferry_view *message);
ferry_status ferry_distribute(const ferry_comm *comm, const ferry_view *messages);
ferry_status ferry_collect(const ferry_comm *comm, ferry_view *rooms, const ferry_sink *sink);
ferry_status ferry_distribute_ranges(const ferry_comm *comm, const void *data, const int64_t *offsets, ferry_type type);
ferry_status ferry_collect_ranges(const ferry_comm *comm, void *data, const int64_t *offsets, ferry_type type);
/* A list of sequences: strings, vectors of vectors. */
ferry_status ferry_send_list(const ferry_comm *comm, const ferry_part *parts, int64_t count, ferry_type type, int to);
ferry_status ferry_receive_list(const ferry_comm *comm, const ferry_parts_sink *sink, ferry_type type, int from);
/* Collective, exact, consumes nothing. FERRY_ERR_UNRECEIVED on all ranks if any has an unreceived message.
   *source is the lowest sender of one addressed to this rank, with its shape in *first, or -1. */
ferry_status ferry_check_drained(const ferry_comm *comm, int *source, ferry_view *first);

/* Collectives. In place: in == out for reductions; the own block at its very place for the others. */
ferry_status ferry_barrier(const ferry_comm *comm);
ferry_status ferry_broadcast(const ferry_comm *comm, void *data, int64_t count, ferry_type type, int root);
ferry_status ferry_reduce(const ferry_comm *comm, const void *in, void *out, int64_t count, ferry_type type, ferry_op op, int root);
ferry_status ferry_all_reduce(const ferry_comm *comm, const void *in, void *out, int64_t count, ferry_type type, ferry_op op);
ferry_status ferry_scan(const ferry_comm *comm, const void *in, void *out, int64_t count, ferry_type type, ferry_op op);
/* Rank 0's out is unchanged. */
ferry_status ferry_exclusive_scan(const ferry_comm *comm, const void *in, void *out, int64_t count, ferry_type type, ferry_op op);
/* count is that of one block. */
ferry_status ferry_gather(const ferry_comm *comm, const void *in, void *out, int64_t count, ferry_type type, int root);
ferry_status ferry_scatter(const ferry_comm *comm, const void *in, void *out, int64_t count, ferry_type type, int root);
ferry_status ferry_all_gather(const ferry_comm *comm, const void *in, void *out, int64_t count, ferry_type type);
ferry_status ferry_all_to_all(const ferry_comm *comm, const void *in, void *out, int64_t count, ferry_type type);
/* Counts and offsets are in elements. Null offsets mean packed in rank order. */
ferry_status ferry_gather_v(const ferry_comm *comm, const void *in, int64_t count, void *out, const int64_t *counts, const int64_t *offsets, ferry_type type, int root);
ferry_status ferry_scatter_v(const ferry_comm *comm, const void *in, const int64_t *counts, const int64_t *offsets, void *out, int64_t count, ferry_type type, int root);
ferry_status ferry_all_gather_v(const ferry_comm *comm, const void *in, int64_t count, void *out, const int64_t *counts, const int64_t *offsets, ferry_type type);
ferry_status ferry_all_to_all_v(const ferry_comm *comm, const void *in, const int64_t *in_counts, const int64_t *in_offsets, void *out, const int64_t *out_counts, const int64_t *out_offsets, ferry_type type);
/* The receiver does not know the sizes. Parts sinks get one part a rank (scatter: one part). */
ferry_status ferry_broadcast_any(const ferry_comm *comm, ferry_view *view, const ferry_sink *sink, int root); /* the root sends *view; others as ferry_receive */
ferry_status ferry_broadcast_list(const ferry_comm *comm, const ferry_part *parts, int64_t count, const ferry_parts_sink *sink, ferry_type type, int root);
ferry_status ferry_gather_any(const ferry_comm *comm, const void *in, int64_t count, const ferry_parts_sink *sink, ferry_type type, int root);
ferry_status ferry_scatter_any(const ferry_comm *comm, const ferry_part *parts, const ferry_parts_sink *sink, ferry_type type, int root);
ferry_status ferry_all_gather_any(const ferry_comm *comm, const void *in, int64_t count, const ferry_parts_sink *sink, ferry_type type);
ferry_status ferry_all_to_all_any(const ferry_comm *comm, const ferry_part *parts, const ferry_parts_sink *sink, ferry_type type);
/* Each rank gives only its own count. The root's data holds all shares in rank order and is not written. */
ferry_status ferry_scatter_requested(const ferry_comm *comm, void *data, int64_t count, ferry_type type, int root);

#if defined(FERRY_HAS_MPI)
/* Local unless FERRY_PRIVATE. Pass FERRY_MPI_FAMILY as `family`. */
ferry_status ferry_comm_wrap(uint32_t family, MPI_Comm comm, uint32_t options, ferry_comm **out);
MPI_Comm ferry_comm_mpi(const ferry_comm *comm);
/* Gives up ownership: releases the handle, and the caller frees the communicator. */
MPI_Comm ferry_comm_detach(ferry_comm *comm);
/* Any datatype or operation, for every collective. Predefined ones run on Ferry's kernels. */
ferry_type ferry_mpi_type(MPI_Datatype datatype);
ferry_op ferry_mpi_op(MPI_Op op);

/* Plain messages. Statuses may be null. */
ferry_status ferry_plain_send(const ferry_comm *comm, const void *data, int64_t count, ferry_type type, int to, int tag);
ferry_status ferry_plain_receive(const ferry_comm *comm, void *data, int64_t count, ferry_type type, int from, int tag, MPI_Status *status);
ferry_status ferry_plain_receive_any(const ferry_comm *comm, const ferry_sink *sink, ferry_type type, int from, int tag, MPI_Status *status);
ferry_status ferry_plain_start_send(const ferry_comm *comm, const void *data, int64_t count, ferry_type type, int to, int tag, bool synchronous, MPI_Request *request);
ferry_status ferry_plain_start_receive(const ferry_comm *comm, void *data, int64_t count, ferry_type type, int from, int tag, MPI_Request *request);
ferry_status ferry_start_broadcast(const ferry_comm *comm, void *data, int64_t count, ferry_type type, int root, MPI_Request *request);
/* comm may be null: it only selects the request registry. */
ferry_status ferry_wait_all(const ferry_comm *comm, MPI_Request *requests, int64_t count, MPI_Status *statuses);
ferry_status ferry_wait_any(const ferry_comm *comm, MPI_Request *requests, int64_t count, int *index, MPI_Status *status);
#endif

#ifdef __cplusplus
}
#endif
#endif
