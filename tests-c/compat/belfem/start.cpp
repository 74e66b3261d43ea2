// Starts the host before the first test. The barrier lets Ferry set up the lane.
#include <gtest/gtest.h>

#include "commtools.hpp"

belfem::Communicator gComm;

namespace {

class Host : public testing::Environment {
  void SetUp() override {
    gComm.init();
    belfem::comm_barrier();
  }
};

const testing::Environment* const host = testing::AddGlobalTestEnvironment(new Host);

}  // namespace
