// BELFEM's table of MPI datatypes. The shim includes it for BELFEM's callers, but needs none of it.
#pragma once
