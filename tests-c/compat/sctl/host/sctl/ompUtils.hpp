// The shim includes this header for SCTL's sake and uses nothing from it.
#pragma once
