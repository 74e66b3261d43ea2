// The adapter's life, its switches and its profiler.
#ifndef FERRY_COMPAT_ARCANE_ADAPTER_IPP
#define FERRY_COMPAT_ARCANE_ADAPTER_IPP

#include <ferry/compat/arcane/state.ipp>
#include <string>

#include "arccore/base/IStackTraceService.h"
#include "arccore/message_passing_mpi/StandaloneMpiMessagePassingMng.h"
#include "arccore/message_passing_mpi/internal/MpiMachineShMemWinBaseInternalCreator.h"
#include "arccore/message_passing_mpi/internal/MpiRequest.h"

namespace Arcane::MessagePassing::Mpi {

MpiAdapter::MpiAdapter(ITraceMng* msg, IStat* stat, MPI_Comm comm, MpiLock* mpi_lock,
                       IMpiProfiling* mpi_prof)
    : TraceAccessor(msg),
      m_stat(stat),
      m_mpi_lock(mpi_lock),
      m_mpi_prof(mpi_prof),
      m_communicator(comm),
      m_is_trace(OnFerry::is_switched_on("ARCCORE_TRACE_MPI")),
      m_empty_request1(MPI_REQUEST_NULL),
      m_empty_request2(MPI_REQUEST_NULL) {
  const String null_is_any =
      Platform::getEnvironmentVariable("ARCCORE_ALLOW_NULL_RANK_FOR_MPI_ANY_SOURCE");
  if (null_is_any == "0" || null_is_any == "FALSE") {
    m_is_allow_null_rank_for_any_source = false;
  }
  m_request_set = new RequestSet(*this);
  m_comm_rank = ferry_comm_rank(m_request_set->route.comm());
  m_comm_size = ferry_comm_size(m_request_set->route.comm());
}

MpiAdapter::~MpiAdapter() { delete m_request_set; }

void MpiAdapter::destroy() {
  std::int64_t leaked = 0;
  if (ferry_requests_leaked(m_request_set->route.comm(), &leaked) != FERRY_OK) {
    const std::string list = ferry_last_error();
    warning() << "Pending mpi requests size=" << leaked << ": " << list;
    m_request_set->fail_if_fatal(list.c_str());
  }
  delete this;
}

Request MpiAdapter::buildRequest(int ret, MPI_Request request) {
  return MpiRequest(ret, this, request);
}

int MpiAdapter::toMPISize(Int64 count) { return OnFerry::narrow(count); }

void MpiAdapter::setRequestErrorAreFatal(bool v) { m_request_set->errors_are_fatal = v; }
bool MpiAdapter::isRequestErrorAreFatal() const { return m_request_set->errors_are_fatal; }
void MpiAdapter::setPrintRequestError(bool v) { m_request_set->prints_errors = v; }
bool MpiAdapter::isPrintRequestError() const { return m_request_set->prints_errors; }
void MpiAdapter::setCheckRequest(bool v) { m_request_set->set_checked(v); }
bool MpiAdapter::isCheckRequest() const { return m_request_set->is_checked(); }

void MpiAdapter::enableDebugRequest(bool enable_debug_request) {
  m_stat->enable(enable_debug_request);
}

void MpiAdapter::setMpiProfiling(IMpiProfiling* mpi_profiling) {
  m_mpi_prof = mpi_profiling != nullptr ? mpi_profiling : &m_request_set->default_profiler;
  m_request_set->route.set_profiler(m_mpi_prof);
}

void MpiAdapter::setProfiler(IProfiler* profiler) {
  auto* mpi_profiling = dynamic_cast<IMpiProfiling*>(profiler);
  if (profiler != nullptr && mpi_profiling == nullptr) {
    ARCCORE_FATAL("The profiler of an MpiAdapter must be an IMpiProfiling");
  }
  setMpiProfiling(mpi_profiling);
}

IMpiProfiling* MpiAdapter::getMpiProfiling() const { return m_mpi_prof; }
IProfiler* MpiAdapter::profiler() const { return m_mpi_prof; }

MpiMessagePassingMng* MpiAdapter::commSplit(bool keep) {
  ferry_comm* part = nullptr;
  OnFerry::check(ferry_comm_split(m_request_set->route.comm(), keep ? 0 : -1, m_comm_rank, &part));
  return keep ? StandaloneMpiMessagePassingMng::create(ferry_comm_detach(part), true) : nullptr;
}

void MpiAdapter::initializeWindowCreator(MPI_Comm comm_machine) {
  if (m_window_creator.isNull()) {
    const OnFerry::Route machine(comm_machine);
    m_window_creator = makeRef(new MpiMachineShMemWinBaseInternalCreator(
        comm_machine, ferry_comm_rank(machine.comm()), ferry_comm_size(machine.comm()),
        m_communicator, m_comm_size));
  }
}

MpiMachineShMemWinBaseInternalCreator* MpiAdapter::windowCreator() const {
  return m_window_creator.get();
}

void MpiAdapter::_trace(const char* function) {
  IStackTraceService* stacks = Platform::getStackTraceService();
  info() << "MPI_TRACE: " << function
         << (stacks != nullptr ? String("\n") + stacks->stackTrace().toString() : String(""));
}

}  // namespace Arcane::MessagePassing::Mpi

#endif
