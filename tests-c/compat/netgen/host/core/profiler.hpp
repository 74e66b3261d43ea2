// The shim includes this header for netgen's callers, and uses nothing of it.
